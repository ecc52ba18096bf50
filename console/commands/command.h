/* One-shot commands. Most are an operation and nothing more; the table in command.c lists those
 * that do more on this side. */
#pragma once

#include "common/client/client.h"
#include "console/base/values.h"

enum { EXIT_DONE, EXIT_REFUSED, EXIT_USAGE, EXIT_UNREACHABLE };
enum { NAGIOS_OK, NAGIOS_WARNING, NAGIOS_CRITICAL, NAGIOS_UNKNOWN };

typedef struct invocation invocation;

typedef struct {
    const char *name;
    int (*run)(invocation *call);
    const char *summary;  /* NULL if it is an operation's command */
    const char *operands; /* after those that are the operation's fields */
    int fewest, most;     /* of them */
    const field *options; /* of its own */
    bool slow;            /* as TRAIT_SLOW */
} command;

struct invocation {
    const char *name; /* NULL for the console */
    const operation *op;
    const command *special;
    json_t *request, *options, *operands;
    pkseed_client *client;
};

extern const command commands[];     /* ends with a NULL name */
extern const field global_options[]; /* likewise */

bool invocation_parse(invocation *call, int argc, char **argv, fault *why);
void invocation_free(invocation *call);
const field *invocation_field(const invocation *call, const char *name); /* or NULL */
const char *operand(const invocation *call, size_t index);

/* Prints help or the version if that was asked for. */
bool help_print(const invocation *call);

int command_run(invocation *call);
int command_send(const invocation *call); /* its operation, and prints the reply */
int command_usage_error(const invocation *call, const fault *why);

/* Each returns an exit status, having reported any failure. */
int command_ask(const invocation *call, const json_t *request, json_t **reply);
int command_fail(const invocation *call, const fault *why);
int command_file_error(const invocation *call, size_t line,
                       const char *problem); /* 0 for no line */

bool wants_json(const invocation *call);
void complain(const char *format, ...) PRINTF_LIKE(1);
void print_json(const json_t *reply);
void print_reply(const invocation *call, const json_t *reply);
void print_progress(const char *doing, size_t done, size_t total); /* on a terminal only */
void print_count(const char *doing, size_t done, bool last);       /* likewise, with no known end */

/* Shows how long one request has taken, on a terminal only. 0 takes that away again. */
void print_waiting(int seconds);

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
