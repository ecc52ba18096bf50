/* The audit of a gapless type, inside the screen that has opened it. */
#pragma once

#include "console/tui/services/screen.h"

extern const screen ledger_view;

/* As the audit form's `submit`. */
void ledger_open(const json_t *request);
void ledger_close(void);
bool ledger_is_open(void);
