/* Every task, by the file that holds it. */
#pragma once

#include "daemon/tasks/task.h"

/* browse.c */
json_t *task_list_seeds(task *t);
json_t *task_list_daemons(task *t);
json_t *task_list_log(task *t);

/* define.c */
json_t *task_define_rule(task *t);
json_t *task_define_layout(task *t);

/* Stores and logs a definition, taking `body`, and returns the reply. */
json_t *task_store_definition(task *t, definition_kind kind, const char *key, json_t *old,
                              json_t *body);

/* Makes any reservation in flight on these rows lose its race, and so see the new definition. */
void task_touch_rows(task *t, const char *condition);

/* define_serial.c */
bool check_serial_definition(engine *core, json_t *args, fault *why);
json_t *task_define_serial(task *t);

/* gapless.c */
bool check_audit(engine *core, json_t *args, fault *why);
json_t *task_audit(task *t);
json_t *task_void(task *t);

/* tree.c */
json_t *task_claim_code(task *t);
json_t *task_explain_code(task *t);
json_t *task_list_children(task *t);
json_t *task_import_codes(task *t);

/* adjust.c */
json_t *task_raise_seed(task *t);
json_t *task_reset_seed(task *t);
json_t *task_raise_node(task *t);

/* recover.c */
json_t *task_recover(task *t);
void finish_recovery(engine *core, json_t *reply);

/* move_in.c */
json_t *task_take_over(task *t);
json_t *task_widen(task *t);

/* transfer.c */
json_t *task_export(task *t);
json_t *task_import(task *t);

/* doctor.c */
json_t *task_doctor(task *t);
