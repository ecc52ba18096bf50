/* A history is a script: lines of text, each one step. docs/explorer.md lists the steps.
 * Any line can be left out and the rest still makes sense, which is what lets a script shrink. */
#pragma once

#include "tests/explorer/oracle/book.h"

typedef GPtrArray script;

typedef struct {
    int64_t histories, operations, values;
    int64_t accepted[OP_COUNT];
} totals;

extern totals explored;

/* script.c */
script *script_new(void);
void history_begin(void);
void history_step(const char *line);
void history_end(void);
void script_run(const script *lines); /* until history_verdict has a violation */

/* shrink.c: the shortest script found that has the same kind of violation. */
script *script_shrink(script *TAKEN failing);

/* operator.c: what the manual tells an operator to do, each as one step. */
void operator_begin(void);
void operator_back_up(sim_store *on);
void operator_restore(sim_store *on, int tables); /* so many more of the dump */
void operator_restart_server(sim_store *on);
void operator_fail_over(sim_store *on);
void operator_start_replica(sim_store *on); /* as the primary, under the old one's number */
void operator_recover(sim_store *on, bool stops_others);
void operator_replace(sim_daemon *gone);
void operator_export(sim_daemon *from, const char *scope); /* NULL for all */
void operator_import(sim_daemon *into);
deed *unrecovered_loss(const sim_store *on); /* or NULL */
