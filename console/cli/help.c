#include "common/base/version.h"
#include "console/cli/guide.h"

#include <stdio.h>

/* An operation's own field hides a global flag of the same name. */
static void print_options(const field *list, const operation *hiding) {
    for (; list && list->name; list++) {
        SCOPED_BUFFER flag = {0};
        if (!list->help || (hiding && operation_field(hiding, list->name)))
            continue;
        buffer_add_text(&flag, text_equal(list->name, "count") ? "-n, " : "");
        guide_add_spelled(&flag, list->name, list->required);
        if (!list->required && list->type != FIELD_FLAG)
            buffer_add_text(&flag, list->type == FIELD_NUMBER ? " N" : " VALUE");
        printf("  %-20s %s\n", flag.data, list->help);
    }
}

static void print_command_help(const invocation *call) {
    SCOPED_BUFFER usage = {0};
    for (const field *spec = call->op ? call->op->fields : NULL; spec && spec->name; spec++)
        if (spec->required && spec->help) {
            buffer_add_text(&usage, " ");
            guide_add_spelled(&usage, spec->name, true);
        }

    if (call->special && call->special->operands)
        buffer_printf(&usage, " %s", call->special->operands);
    printf("Usage: pkseed %s%s [FLAG]...\n%s.\n\n", call->name, buffer_text(&usage),
           call->op        ? call->op->summary
           : call->special ? call->special->summary
                           : "");
    print_options(call->op ? call->op->fields : NULL, NULL);
    print_options(call->special ? call->special->options : NULL, NULL);
    print_options(global_options, call->op);

    for (const guide_entry *each = guide; each->name; each++)
        if (text_equal(each->name, call->name))
            printf("\nExample:\n  pkseed %s %s\n", each->name, each->example);
}

static const char *summary_of(const char *name) {
    for (const operation *op = operations; op < operations + OP_COUNT; op++)
        if (text_equal(op->command, name))
            return op->summary;

    const command *own = commands;
    while (own->name && !text_equal(own->name, name))
        own++;
    return own->summary;
}

/* The bash completion reads the commands from this: two blanks, and then a small letter. */
static void print_overview(void) {
    puts(
        "Usage: pkseed [FLAG]... [COMMAND [ARGUMENT]...]\n"
        "With no command, open the console. 'pkseed COMMAND --help' has its flags and an example.");
    for (const guide_entry *each = guide; each->name; each++)
        if (each->example)
            printf("  %-20s %s\n", each->name, summary_of(each->name));
        else
            printf("\n%s:\n", each->name);

    puts("\nFlags:");
    print_options(global_options, NULL);
    puts("\nExit status: 0 done, 1 refused, 2 usage, 3 daemon unreachable.");
}

bool help_print(const invocation *call) {
    bool help = get_flag(call->options, "help"), version = get_flag(call->options, "version");
    if (version)
        puts("pkseed " PKSEED_VERSION);
    else if (help && call->name)
        print_command_help(call);
    else if (help)
        print_overview();
    return help || version;
}
