/* Every task. Each is in the file that its name suggests. */
#pragma once

#include "daemon/admin/task.h"

typedef json_t *task_work(task *task);
typedef bool task_check(const issuer *issuer, task *task);

task_work list_seeds, list_daemons, list_log;
task_work define_serial, define_rule, define_layout;
task_work audit_series, void_number;
task_work claim_code, explain_code, list_children, import_codes;
task_work raise_seed, reset_seed, raise_node, recover_counters;
task_work take_over, widen_table, export_page, import_page, upgrade_store;
task_work run_doctor;

task_check check_serial_definition, check_audit;

/* define.c: stores and logs a definition, and returns the reply. */
json_t *store_definition(task *task, definition_kind kind, const char *key, json_t *old,
                         json_t *TAKEN body);
