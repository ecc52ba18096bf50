/* What the command line asked for. */
#pragma once

#include "common/client/client.h"
#include "console/base/values.h"

enum { EXIT_DONE, EXIT_REFUSED, EXIT_USAGE, EXIT_UNREACHABLE };
enum { NAGIOS_OK, NAGIOS_WARNING, NAGIOS_CRITICAL, NAGIOS_UNKNOWN };

typedef struct invocation invocation;

/* A command that does more on this side than send an operation and print its reply. */
typedef struct {
    const char *name;
    int (*run)(invocation *call);
    const char *summary;  /* NULL if it is an operation's command */
    const char *operands; /* after those that are the operation's fields */
    int fewest, most;     /* of them */
    const field *options; /* of its own */
    bool slow;            /* as TRAIT_SLOW */
} command;

/* A command has an `op`, a `special`, or both. */
struct invocation {
    const char *name; /* NULL for the console */
    const operation *op;
    const command *special;
    json_t *request, *options, *operands;
    pkseed_client *client;
};

/* Each list ends with a NULL name, and may be empty. */
extern const field global_options[];
const field *invocation_op_fields(const invocation *call);
const field *invocation_own_options(const invocation *call);

/* Each finds only what can be typed, and otherwise returns NULL. */
const field *option_find(const field *list, const char *name);
const field *invocation_field(const invocation *call, const char *name);

const char *operand(const invocation *call, size_t index); /* or NULL */
bool wants_json(const invocation *call);
void invocation_free(invocation *call);
