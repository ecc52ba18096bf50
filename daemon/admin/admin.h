/* Every task. */
#pragma once

#include "daemon/admin/task.h"

typedef json_t *task_work(task *task);
typedef bool task_check(const issuer *issuer, task *task);

task_work list_seeds, list_daemons, list_closings, list_log;
task_work define_serial, define_rule, define_layout, apply_definitions, retire_type, restore_type;
task_work audit_series, void_numbers, unvoid_numbers, restore_number, peek_serial, look_up_serial;
task_work start_serial, continue_serial, import_serials, close_serial, prune_serial;
task_work claim_code, issue_codes, explain_code, list_children, find_codes, export_codes;
task_work label_code, retire_code, restore_code, move_code, import_codes, widen_codes;
task_work raise_seed, reset_seed, raise_node, recover_counters, end_failover;
task_work take_over, widen_table, export_page, begin_scope_export, import_page;
task_work add_scope, retire_scope, restore_scope, erase_scope, show_scope, list_scopes;
task_work list_scope_serials, add_range, list_ranges, watch_ranges, skip_numbers;
task_work run_doctor;

task_check check_serial_definition, check_peek, check_continue, check_start;
task_check check_apply, check_recovery, check_seeds;

#define MARGIN_ADVICE "this must wait for 'pkseed recover --lift'"

/* define.c: stores and logs a definition, and returns the reply. */
json_t *store_definition(task *task, definition_kind kind, name type, json_t *old,
                         json_t *TAKEN body);
