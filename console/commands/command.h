/* The commands that do more than send an operation, as cli/command_table.c lists them. Each returns
 * an exit status. */
#pragma once

#include "console/base/ask.h"
#include "console/base/print.h"

int run_import_codes(invocation *call);
int run_export_codes(invocation *call);
int run_widen_codes(invocation *call);
int run_import_serials(invocation *call);
int run_reconcile(invocation *call);
int run_take_over(invocation *call);
int run_definitions(invocation *call);
int run_apply(invocation *call);
int run_export(invocation *call);
int run_import(invocation *call);
int run_audit(invocation *call);
int run_status(invocation *call);
int run_check(invocation *call);
int run_doctor(invocation *call);
int run_keygen(invocation *call);
int run_bench(invocation *call);
