#include "console/cli/reference.h"

#include <stdio.h>
#include <string.h>

#include "common/protocol/protocol.h"
#include "console/cli/guide.h"

static const char introduction[] =
    "# Reference for operations\n"
    "\n"
    "<!-- Made by `make reference` from common/protocol/operations.c. Do not edit. -->\n"
    "\n"
    "This page has the fields of every request. [Protocol](protocol.md#operations) has the "
    "replies.\n"
    "\n"
    "- A field in **bold** is required. A default is in brackets.\n"
    "- In a command, the required fields are operands, in this order. The others are flags: "
    "`dry_run` is `--dry-run`.\n"
    "- Any one of the [rights](access.md) named will do, and so will `admin`. "
    "[Two operations](protocol.md#operations) need `admin` for some requests.\n";

static const char *const kinds[] = {
    [FIELD_NAME] = "text",
    [FIELD_TEXT] = "text",
    [FIELD_GRAMMAR] = "text",
    [FIELD_NUMBER] = "number",
    [FIELD_FLAG] = "true or false",
    [FIELD_NUMBERS] = "list of numbers",
    [FIELD_OBJECT] = "object",
    [FIELD_LIST] = "list",
    [FIELD_TEXTS] = "text, or a list of texts",
};

static void print_kind(const field *spec) {
    printf("%s", kinds[spec->type]);

    bool is_text = spec->type == FIELD_NAME || spec->type == FIELD_TEXT;
    if (is_text)
        printf(", up to %jd characters", spec->max);
    else if (spec->type == FIELD_LIST)
        printf(" of up to %jd", spec->max);
    else if (spec->type == FIELD_NUMBER && spec->max == INT64_MAX)
        printf(", from %jd", spec->min);
    else if (spec->type == FIELD_NUMBER)
        printf(", %jd to %jd", spec->min, spec->max);
}

static void print_cell(const char *text) {
    for (const char *at = text; *at; at++) {
        if (strchr("|[]<*", *at))
            putchar('\\');
        putchar(*at);
    }
}

static void print_field(const field *spec) {
    const char *bold = spec->required ? "**" : "";
    printf("| %s`%s`%s", bold, spec->name, bold);
    if (spec->instead)
        printf(", unless there is `%s`", spec->instead);

    printf(" | ");
    print_kind(spec);

    printf(" | ");
    print_cell(spec->help ? spec->help : "the command fills this in");
    puts(" |");
}

static void print_rights(const operation *op) {
    static const struct {
        unsigned right;
        const char *name;
    } rights[] = {
        {RIGHT_ISSUE, "issue"},         {RIGHT_READ, "read"},   {RIGHT_MANAGE, "manage"},
        {RIGHT_CONFIGURE, "configure"}, {RIGHT_ADMIN, "admin"},
    };

    const char *before = "Right: ";
    for (size_t i = 0; i < COUNT_OF(rights); i++) {
        if (op->rights & rights[i].right) {
            printf("%s`%s`", before, rights[i].name);
            before = " or ";
        }
    }

    puts(".");
}

static void print_operation(const operation *op, const char *example) {
    printf("\n### `%s`\n\n%s. ", op->name, op->summary);
    print_rights(op);
    printf("\n```sh\npkseed %s %s\n```\n", op->command, example);

    if (op->fields->name)
        puts("\n| Field | Holds | Meaning |\n|---|---|---|");

    for (const field *spec = op->fields; spec->name; spec++)
        print_field(spec);
}

void reference_print(void) {
    printf("%s", introduction);

    for (const guide_entry *each = guide; each->name; each++) {
        if (!each->example)
            printf("\n## %s\n", each->name);

        for (const operation *op = operations; op < operations + OP_COUNT; op++)
            if (text_equal(op->command, each->name))
                print_operation(op, each->example);
    }
}
