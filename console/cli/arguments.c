#include "console/cli/arguments.h"

#include <glib.h>
#include <string.h>
#include <sys/param.h>

#include "console/base/spelling.h"
#include "console/cli/command_table.h"
#include "console/cli/guide.h"
#include "console/cli/nearest.h"

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

enum { FLAG_NAME_SIZE = 64 };

static bool refuse_command(const char *word, fault *why) {
    nearest_name search = {.typed = word};
    for (const guide_entry *each = guide; each->name; each++)
        if (each->example)
            nearest_offer(&search, each->name);

    if (search.best)
        return BAD("unknown command '%.80s'; did you mean '%s'?", word, search.best);

    return BAD("unknown command '%.80s'", word);
}

static void offer_options(nearest_name *search, const field *list) {
    for (const field *each = list; each->name; each++)
        if (each->help)
            nearest_offer(search, each->name);
}

static bool refuse_flag(const invocation *call, const char *word, const char *name, fault *why) {
    nearest_name search = {.typed = name};
    offer_options(&search, invocation_op_fields(call));
    offer_options(&search, invocation_own_options(call));
    offer_options(&search, global_options);

    SCOPED_BUFFER advice = {0};
    if (search.best) {
        buffer_add_text(&advice, "; did you mean ");
        spelling_add_flag(&advice, search.best);
        buffer_add_text(&advice, "?");
    }

    int shown = (int)MIN(strcspn(word, "="), 80);
    return BAD("unknown flag %.*s%s", shown, word, buffer_text(&advice));
}

static bool has_command(const invocation *call) {
    return call->op || call->special;
}

/* An operation also goes by its name in the protocol. */
static void choose_command(invocation *call, const char *word) {
    call->name = word;

    for (const operation *op = operations; op < operations + OP_COUNT; op++) {
        if (text_equal(op->command, word) || text_equal(op->name, word)) {
            call->op = op;
            call->name = op->command;
            json_object_set_new(call->request, "op", json_string(op->name));
        }
    }

    call->special = command_find(call->name);
}

static bool take_command(invocation *call, const char *word, fault *why) {
    if (text_equal(word, "help")) {
        json_object_set_new(call->options, "help", json_true());
        return true;
    }

    choose_command(call, word);
    if (!has_command(call))
        return refuse_command(word, why);

    return true;
}

/* A field with no help is the command's to fill. */
const field *invocation_next_operand(const invocation *call) {
    const field *spec = operation_missing_field(invocation_op_fields(call), call->request);
    while (spec && !spec->help)
        spec = operation_missing_field(spec + 1, call->request);

    return spec;
}

static bool take_operand(invocation *call, const char *word, fault *why) {
    const field *spec = invocation_next_operand(call);
    if (spec)
        return value_set(call->request, spec, word, why);

    if (!call->special || json_array_size(call->operands) >= (size_t)call->special->most)
        return BAD("unexpected argument '%.80s'", word);

    json_array_append_new(call->operands, json_string_nocheck(word)); /* a path is any bytes */
    return true;
}

static void read_flag_name(const char *word, char name[FLAG_NAME_SIZE]) {
    const char *long_name = word + strlen("--");
    if (text_equal(word, "-n"))
        long_name = "count";
    else if (text_equal(word, "-h"))
        long_name = "help";
    else if (!text_starts(word, "--"))
        long_name = "";

    text_copy(name, MIN(strcspn(long_name, "=") + 1, FLAG_NAME_SIZE), long_name);

    for (char *at = name; *at; at++)
        if (*at == '-')
            *at = '_';
}

const field *invocation_flag(const invocation *call, const char *word) {
    char name[FLAG_NAME_SIZE];
    read_flag_name(word, name);

    return invocation_field(call, name);
}

/* An option stays on this side, so no daemon will check its range. */
static bool set_option(invocation *call, const field *spec, const char *value, fault *why) {
    if (!value_set(call->options, spec, value, why))
        return false;

    int64_t number = get_number(call->options, spec->name, spec->min);
    if (number < spec->min || number > spec->max)
        return BAD("'%s' must be from %jd to %jd", spec->name, spec->min, spec->max);

    return true;
}

/* Moves `*at` on if the flag's value is the next word. */
static bool take_flag(invocation *call, char **argv, int *at, fault *why) {
    const char *word = argv[*at];
    char name[FLAG_NAME_SIZE];
    read_flag_name(word, name);

    const field *spec = invocation_field(call, name);
    if (!spec)
        return refuse_flag(call, word, name, why);

    const char *equals = strchr(word, '=');
    const char *value;
    if (equals) {
        value = equals + 1;
    } else if (spec->type == FIELD_FLAG) {
        value = "yes";
    } else {
        *at += 1;
        value = argv[*at];
    }

    if (!value)
        return BAD("%s needs a value", word);

    if (option_find(invocation_op_fields(call), name))
        return value_set(call->request, spec, value, why);

    return set_option(call, spec, value, why);
}

/* Which command was meant decides the exit status, wherever the mistake stands. */
static void look_for_command(invocation *call, int argc, char **argv, int from) {
    for (int i = from; i < argc && !has_command(call); i++)
        choose_command(call, argv[i]);
}

static bool check_complete(const invocation *call, fault *why) {
    if (get_flag(call->options, "help") || get_flag(call->options, "version"))
        return true;

    const field *missing = invocation_next_operand(call);
    if (missing)
        return BAD("'%s' is missing", missing->name);

    if (call->special && json_array_size(call->operands) < (size_t)call->special->fewest)
        return BAD("%s is missing", call->special->operands);

    return true;
}

bool invocation_parse(invocation *call, int argc, char **argv, fault *why) {
    *call = (invocation){
        .request = json_object(),
        .options = json_object(),
        .operands = json_array(),
    };

    /* Flags are taken first, since one can stand in for an operand. */
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    bool flags_ended = false;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        bool taken = true;

        bool is_operand = flags_ended || word[0] != '-' || text_equal(word, "-");
        if (is_operand && !call->name)
            taken = take_command(call, word, why);
        else if (is_operand)
            g_ptr_array_add(operands, argv[i]);
        else if (text_equal(word, "--"))
            flags_ended = true;
        else
            taken = take_flag(call, argv, &i, why);

        if (!taken) {
            look_for_command(call, argc, argv, i);
            return false;
        }
    }

    for (guint i = 0; i < operands->len; i++) {
        if (!take_operand(call, operands->pdata[i], why))
            return false;
    }

    return check_complete(call, why);
}
