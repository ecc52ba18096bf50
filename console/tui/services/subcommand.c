#include "console/tui/services/subcommand.h"

#include <glib.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "console/base/ask.h"
#include "console/cli/arguments.h"
#include "console/cli/command_table.h"
#include "console/tui/services/popup.h"
#include "console/tui/services/terminal.h"
#include "console/tui/widgets/source.h"

static const pkseed_client *settings;
static bool is_readonly;

void subcommand_prepare(const pkseed_client *client, bool readonly) {
    settings = client;
    is_readonly = readonly;
}

static const char *typed_form(const json_t *value) {
    if (json_is_string(value))
        return json_string_value(value);

    return json_is_true(value) ? "yes" : "no";
}

/* To be freed with g_strfreev. */
static char **command_line(const char *name, const json_t *fields) {
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_add(words, g_strdup("pkseed"));
    g_ptr_array_add(words, g_strdup(name));

    const char *flag;
    const json_t *value;
    json_object_foreach ((json_t *)fields, flag, value) {
        if (text_equal(flag, "op") || text_equal(flag, "type") || text_equal(flag, "file"))
            continue;

        if (json_is_integer(value))
            g_ptr_array_add(words,
                            g_strdup_printf("--%s=%jd", flag, (intmax_t)json_integer_value(value)));
        else
            g_ptr_array_add(words, g_strdup_printf("--%s=%s", flag, typed_form(value)));
    }

    g_ptr_array_add(words, g_strdup("--"));
    g_ptr_array_add(words, g_strdup(get_text(fields, "type", "")));

    const char *file = get_text(fields, "file", NULL);
    if (file)
        g_ptr_array_add(words, g_strdup(file));

    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

static void run(char **argv) {
    invocation call;
    fault why;

    if (invocation_parse(&call, (int)g_strv_length(argv), argv, &why)) {
        call.client = must_have(client_copy(settings));
        if (is_readonly)
            json_object_set_new(call.options, "readonly", json_true());
        command_run(&call);
    } else {
        command_usage_error(&call, &why);
    }

    invocation_free(&call);
}

static void wait_for_enter(void) {
    fputs("Press Enter to go back to the console.", stdout);
    fflush(stdout);

    int typed = getchar();
    while (typed != '\n' && typed != EOF)
        typed = getchar();
}

static void run_at_terminal(char **argv) {
    terminal_close(); /* the next draw takes it back */
    run(argv);
    wait_for_enter();
    sources_hurry();
}

void subcommand_run(const char *name, const json_t *fields) {
    g_auto(GStrv) argv = command_line(name, fields);
    run_at_terminal(argv);
}

/* Returns a descriptor for where `stream` went before. */
static int redirect(FILE *stream, int to) {
    fflush(stream);
    int before = dup(fileno(stream));
    dup2(to, fileno(stream));

    return before;
}

static void redirect_back(FILE *stream, int before) {
    close(redirect(stream, before));
    close(before);
}

static void add_captured(buffer *out, int file) {
    enum { SHOWN_BYTES = 64 * 1024 };
    g_autofree char *text = g_malloc0(SHOWN_BYTES + 1);
    ssize_t length = pread(file, text, SHOWN_BYTES, 0);
    close(file);

    buffer_add_text(out, text);
    if (length == SHOWN_BYTES)
        buffer_add_text(out, "\nThe rest is left out here. The command prints it all.");
}

void subcommand_show(const char *name, const json_t *fields, const char *title) {
    int findings = memfd_create("stdout", MFD_CLOEXEC);
    int verdict = memfd_create("stderr", MFD_CLOEXEC);
    int output = redirect(stdout, findings);
    int errors = redirect(stderr, verdict);

    g_auto(GStrv) argv = command_line(name, fields);
    run(argv);
    redirect_back(stderr, errors);
    redirect_back(stdout, output);

    SCOPED_BUFFER text = {0};
    add_captured(&text, verdict);
    add_captured(&text, findings);
    popup_show_output(title, buffer_text(&text));
}

bool subcommand_run_line(const char *line) {
    g_autofree char *whole = g_strconcat("pkseed ", line, NULL);
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(whole, NULL, &argv, NULL))
        return false;

    run_at_terminal(argv);
    return true;
}
