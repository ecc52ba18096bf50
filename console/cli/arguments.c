/* Reads the command line. An operation's required fields are operands, in order; the rest are
 * flags. */
#include "console/cli/guide.h"

#include <string.h>
#include <sys/param.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

static const field *find_option(const field *list, const char *name) {
    for (; list && list->name; list++)
        if (list->help && text_equal(list->name, name))
            return list;
    return NULL;
}

const field *invocation_field(const invocation *call, const char *name) {
    const field *spec = find_option(call->op ? call->op->fields : NULL, name);
    if (!spec)
        spec = find_option(call->special ? call->special->options : NULL, name);
    return spec ? spec : find_option(global_options, name);
}

static bool refuse_command(const char *word, fault *why) {
    nearest_name search = {.typed = word};
    for (const guide_entry *each = guide; each->name; each++)
        if (each->example)
            nearest_offer(&search, each->name);
    return search.best ? BAD("unknown command '%.80s'; did you mean '%s'?", word, search.best)
                       : BAD("unknown command '%.80s'", word);
}

static bool refuse_flag(const invocation *call, const char *word, const char *name, fault *why) {
    const field *lists[] = {call->op ? call->op->fields : NULL,
                            call->special ? call->special->options : NULL, global_options};
    nearest_name search = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const field *each = lists[i]; each && each->name; each++)
            if (each->help)
                nearest_offer(&search, each->name);

    SCOPED_BUFFER advice = {0};
    if (search.best) {
        buffer_add_text(&advice, "; did you mean ");
        guide_add_spelled(&advice, search.best, false);
        buffer_add_text(&advice, "?");
    }
    return BAD("unknown flag %.*s%s", (int)MIN(strcspn(word, "="), 80), word, buffer_text(&advice));
}

static bool choose_command(invocation *call, const char *word, fault *why) {
    call->name = word;
    for (const operation *op = operations; op < operations + OP_COUNT; op++)
        if (text_equal(op->command, word) || text_equal(op->name, word)) {
            call->op = op;
            call->name = op->command;
            json_object_set_new(call->request, "op", json_string(op->name));
        }

    for (const command *each = commands; each->name; each++)
        if (text_equal(each->name, call->name))
            call->special = each;
    return call->op || call->special || refuse_command(word, why);
}

static const field *next_required(const invocation *call) {
    for (const field *spec = call->op ? call->op->fields : NULL; spec && spec->name; spec++)
        if (spec->required && spec->help && !json_object_get(call->request, spec->name))
            return spec;
    return NULL;
}

static bool take_operand(invocation *call, const char *word, fault *why) {
    if (!call->name && text_equal(word, "help"))
        return json_object_set_new(call->options, "help", json_true()) == 0;
    if (!call->name)
        return choose_command(call, word, why);

    const field *spec = next_required(call);
    if (spec)
        return value_set(call->request, spec, word, why);

    json_array_append_new(call->operands, json_string_nocheck(word));
    return (call->special && json_array_size(call->operands) <= (size_t)call->special->most) ||
           BAD("unexpected argument '%.80s'", word);
}

static void read_flag_name(const char *word, char *name, size_t size) {
    const char *long_name = text_equal(word, "-n")   ? "count"
                            : text_equal(word, "-h") ? "help"
                                                     : word + 2;
    text_copy(name, MIN(strcspn(long_name, "=") + 1, size), long_name);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
}

static bool take_flag(invocation *call, char **argv, int *at, fault *why) {
    const char *word = argv[*at], *value = strchr(word, '=');
    char name[64];
    read_flag_name(word, name, sizeof name);
    const field *spec = invocation_field(call, name);
    bool own = find_option(call->op ? call->op->fields : NULL, name);
    if (!spec)
        return refuse_flag(call, word, name, why);

    value = value ? value + 1 : spec->type == FIELD_FLAG ? "yes" : argv[++*at];
    if (!value)
        return BAD("%s needs a value", word);
    if (!value_set(own ? call->request : call->options, spec, value, why))
        return false;

    int64_t number = get_number(call->options, name, spec->min);
    return own || (number >= spec->min && number <= spec->max) ||
           BAD("'%s' must be from %jd to %jd", name, spec->min, spec->max);
}

bool invocation_parse(invocation *call, int argc, char **argv, fault *why) {
    bool flags = true;
    *call =
        (invocation){.request = json_object(), .options = json_object(), .operands = json_array()};

    for (int i = 1; i < argc; i++) {
        bool flag = flags && argv[i][0] == '-' && argv[i][1];
        if (flag && text_equal(argv[i], "--")) {
            flags = false;
        } else if (!(flag ? take_flag(call, argv, &i, why) : take_operand(call, argv[i], why))) {
            /* Which command was meant decides the exit status, wherever the mistake stands. */
            for (fault ignored; i < argc && !call->op && !call->special; i++)
                choose_command(call, argv[i], &ignored);
            return false;
        }
    }

    if (get_flag(call->options, "help") || get_flag(call->options, "version"))
        return true;
    if (next_required(call))
        return BAD("'%s' is missing", next_required(call)->name);
    return !call->special || json_array_size(call->operands) >= (size_t)call->special->fewest ||
           BAD("%s is missing", call->special->operands);
}

void invocation_free(invocation *call) {
    json_decref(call->request);
    json_decref(call->options);
    json_decref(call->operands);
    pkseed_close(call->client);
}

const char *operand(const invocation *call, size_t index) {
    return json_string_value(json_array_get(call->operands, index));
}
