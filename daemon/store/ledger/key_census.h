#pragma once

#include "daemon/store/records/rows.h"

/* Whether the ledger has any entry of the serial type with this key, under any scope. */
bool ledger_has_type(store *store, const char *type_key);
