#include "console/cli/completion.h"

#include <stdio.h>
#include <string.h>

#include "console/base/spelling.h"
#include "console/cli/arguments.h"
#include "console/cli/connect.h"
#include "console/cli/guide.h"
#include "console/cli/shell_line.h"

enum { CONNECT_MS = 200, REPLY_MS = 1000 };

typedef struct {
    invocation call;   /* what the finished words ask for */
    const char *typed; /* of the word or value at the cursor */
    shell_line kept;   /* the part of the line that the shell will not replace */
    size_t kept_bytes; /* of `typed` */
    bool unanswered;
} completion;

static void offer(const completion *state, const char *choice) {
    if (!choice || !text_starts(choice, state->typed))
        return;

    for (const char *at = choice; *at; at++)
        if (g_ascii_iscntrl(*at))
            return;

    shell_line_print_literal(&state->kept, choice + state->kept_bytes);
    putchar('\n');
}

static void offer_commands(const completion *state) {
    for (const guide_entry *each = guide; each->name; each++)
        if (each->example)
            offer(state, each->name);
}

static void offer_flags(const completion *state, const field *list) {
    for (const field *spec = list; spec->name; spec++) {
        SCOPED_BUFFER flag = {0};
        spelling_add_flag(&flag, spec->name);

        if (spec->help && !spec->required)
            offer(state, flag.data);
    }
}

/* Offers one column of a listing. With a `kind`, only of such rows. */
static void offer_listed(completion *state, operation_id listing, const char *column,
                         const char *kind) {
    if (state->unanswered)
        return;

    json_auto_t *request = json_pack("{ss si}", "op", operations[listing].name, "limit", PAGE_MAX);
    if (*state->typed)
        json_object_set_new(request, "filter", json_string(state->typed));
    if (kind)
        json_object_set_new(request, "grouped", json_true());
    if (state->call.op == &operations[OP_TYPE_RESTORE] &&
        operation_field(&operations[listing], "all"))
        json_object_set_new(request, "all", json_true());

    json_auto_t *reply = NULL;
    pkseed_status status = client_ask(state->call.client, request, 0, &reply);
    state->unanswered = status >= PKSEED_UNREACHABLE;

    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(reply, "rows"), i, row) {
        if (!kind || text_equal(get_text(row, "kind", ""), kind))
            offer(state, get_text(row, column, NULL));
    }
}

static void offer_types(completion *state) {
    const operation *op = state->call.op;
    if (op && op->traits & TRAIT_NAMES_A_ROW) {
        offer_listed(state, OP_SEEDS, "type", NULL);
        return;
    }

    const char *name = op ? op->name : "";
    bool of_codes = text_starts(name, "code") || text_starts(name, "rule");
    if (of_codes || text_starts(name, "type"))
        offer_listed(state, OP_RULES, "type", NULL);

    if (!of_codes) {
        offer_listed(state, OP_SERIALS, "type", NULL);
        offer_listed(state, OP_SEEDS, "type", "serial"); /* those that were never defined */
    }
}

static void offer_values(completion *state, const char *field_name) {
    fault why;
    if (!connect_client(&state->call, &why))
        return;

    int reply_ms = (int)get_number(state->call.options, "timeout", REPLY_MS);
    int connect_ms = (int)get_number(state->call.options, "timeout", CONNECT_MS);
    pkseed_set_deadline(state->call.client, reply_ms, connect_ms);

    if (text_equal(field_name, "type"))
        offer_types(state);
    else if (text_equal(field_name, "scope"))
        offer_listed(state, OP_SCOPES, "scope", NULL);
    else if (text_equal(field_name, "layout"))
        offer_listed(state, OP_LAYOUTS, "layout", NULL);
}

static void offer_operands(completion *state) {
    const invocation *call = &state->call;
    const field *spec = invocation_next_operand(call);

    const char *usage = call->special ? call->special->operands : NULL;
    bool starts_with_type = usage && text_starts(usage, "TYPE");

    if (spec)
        offer_values(state, spec->name);
    else if (starts_with_type && !operand(call, 0))
        offer_values(state, "type");
}

/* Returns the flag that the last finished word leaves waiting for its value, or NULL. */
static const field *read_words(invocation *call, const GPtrArray *words) {
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (guint i = 0; i < words->len; i++)
        g_ptr_array_add(argv, words->pdata[i]);
    g_ptr_array_add(argv, NULL);

    /* The line is unfinished, so a fault is to be expected. What came before it is kept. */
    fault why;
    invocation_parse(call, (int)words->len, (char **)argv->pdata, &why);

    const char *previous = words->pdata[words->len - 1];
    const field *flag = invocation_flag(call, previous);
    if (!flag || flag->type == FIELD_FLAG || strchr(previous, '='))
        return NULL;

    return flag;
}

static void complete(completion *state, const shell_line *line) {
    const field *flag = read_words(&state->call, line->words);
    state->typed = line->last->str;
    state->kept_bytes = MIN(state->kept.last->len, line->last->len);

    const char *equals = strchr(state->typed, '=');
    if (!flag && equals && text_starts(state->typed, "--")) {
        size_t flag_bytes = (size_t)(equals + 1 - state->typed);
        flag = invocation_flag(&state->call, state->typed);
        if (!flag || state->kept_bytes < flag_bytes)
            return;

        state->typed += flag_bytes;
        state->kept_bytes -= flag_bytes;
    }

    if (flag) {
        offer_values(state, flag->name);
    } else if (text_starts(state->typed, "-")) {
        offer_flags(state, invocation_op_fields(&state->call));
        offer_flags(state, invocation_own_options(&state->call));
        offer_flags(state, global_options);
    } else if (state->call.name) {
        offer_operands(state);
    } else {
        offer_commands(state);
    }
}

void completion_print(const char *line, const char *end) {
    if (!g_str_has_suffix(line, end))
        return;

    shell_line whole = shell_line_read(line, strlen(line));
    completion state = {.kept = shell_line_read(line, strlen(line) - strlen(end))};
    if (whole.words->len > 0)
        complete(&state, &whole);

    invocation_free(&state.call);
    shell_line_free(&state.kept);
    shell_line_free(&whole);
}
