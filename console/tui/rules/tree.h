/* The Rules screen's view of one type's codes, a parent at a time. */
#pragma once

#include "console/tui/services/screen.h"

void tree_open(const json_t *rule_row);
void tree_close(void);
bool tree_is_open(void);
extern const screen tree_view;
