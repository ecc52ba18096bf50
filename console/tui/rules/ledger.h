/* The audit of a gapless type, inside the Rules screen. */
#pragma once

#include "console/tui/services/screen.h"

extern const screen ledger_view;

/* As the audit form's `submit`. */
void ledger_open(const json_t *request);
bool ledger_is_open(void);
