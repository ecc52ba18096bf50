#include "console/cli/help.h"

#include <stdio.h>

#include "common/base/version.h"
#include "console/base/spelling.h"
#include "console/cli/command_table.h"
#include "console/cli/guide.h"

static void print_option(const field *spec) {
    SCOPED_BUFFER flag = {0};
    if (text_equal(spec->name, "count"))
        buffer_add_text(&flag, "-n, ");
    spelling_add_field(&flag, spec);

    if (!spec->required && spec->type != FIELD_FLAG)
        buffer_add_text(&flag, spec->type == FIELD_NUMBER ? " N" : " VALUE");

    printf("  %-20s %s\n", flag.data, spec->help);
}

/* An operation's own field hides a global flag of the same name. */
static void print_options(const field *list, const operation *hiding) {
    for (const field *spec = list; spec->name; spec++) {
        bool hidden = hiding && operation_field(hiding, spec->name);
        if (spec->help && !hidden)
            print_option(spec);
    }
}

static const char *summary_of(const char *name) {
    for (const operation *op = operations; op < operations + OP_COUNT; op++)
        if (text_equal(op->command, name))
            return op->summary;

    const command *special = command_find(name);
    if (special)
        return special->summary;

    return "";
}

static void print_usage(const invocation *call) {
    SCOPED_BUFFER operands = {0};
    for (const field *spec = invocation_op_fields(call); spec->name; spec++) {
        if (spec->required && spec->help) {
            buffer_add_text(&operands, " ");
            spelling_add_field(&operands, spec);
        }
    }

    if (call->special && call->special->operands)
        buffer_printf(&operands, " %s", call->special->operands);

    printf("Usage: pkseed %s%s [FLAG]...\n", call->name, buffer_text(&operands));
}

static void print_command_help(const invocation *call) {
    print_usage(call);
    printf("%s.\n\n", summary_of(call->name));

    print_options(invocation_op_fields(call), NULL);
    print_options(invocation_own_options(call), NULL);
    print_options(global_options, call->op);

    for (const guide_entry *each = guide; each->name; each++)
        if (text_equal(each->name, call->name))
            printf("\nExample:\n  pkseed %s %s\n", each->name, each->example);
}

static void print_overview(void) {
    puts("Usage: pkseed [FLAG]... [COMMAND [ARGUMENT]...]");
    puts("With no command, open the console. 'pkseed COMMAND --help' has an example.");

    puts("\nMost people need only these:");
    for (const guide_favourite *each = guide_favourites; each->usage; each++)
        printf("  pkseed %-32s  %s\n", each->usage, each->purpose);

    puts("\nEvery command follows, by its work.");
    for (const guide_entry *each = guide; each->name; each++) {
        if (each->example)
            printf("  %-20s %s\n", each->name, summary_of(each->name));
        else
            printf("\n%s:\n", each->name);
    }

    puts("\nFlags:");
    print_options(global_options, NULL);

    puts("\nExit status: 0 done, 1 refused, 2 usage, 3 daemon unreachable.");
}

bool help_is_wanted(const invocation *call) {
    return get_flag(call->options, "help") || get_flag(call->options, "version");
}

void help_print(const invocation *call) {
    if (get_flag(call->options, "version"))
        puts("pkseed " PKSEED_VERSION);
    else if (call->name)
        print_command_help(call);
    else
        print_overview();
}
