/* Searches seeded histories for a broken promise, or replays a script. See docs/explorer.md. */
#include "tests/explorer/generate/generate.h"

#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

static gint64 first_seed, most_histories = G_MAXINT64;
static double most_minutes = G_MAXDOUBLE / 1e9;
static int most_failures = 1;
static char *store_name, *names, *replayed;
static gboolean tracing, unshrunk;

static const GOptionEntry flags[] = {
    {"seed", 0, 0, G_OPTION_ARG_INT64, &first_seed, "the first seed (0)", "N"},
    {"histories", 0, 0, G_OPTION_ARG_INT64, &most_histories, "stop after this many", "N"},
    {"minutes", 0, 0, G_OPTION_ARG_DOUBLE, &most_minutes, "or after this long", "N"},
    {"failures", 0, 0, G_OPTION_ARG_INT, &most_failures, "or after this many failures (1)", "N"},
    {"store", 0, 0, G_OPTION_ARG_STRING, &store_name,
     "sqlite, mariadb, general_ci, bin, myisam, postgresql, postgresql_adopted or any (sqlite)",
     "KIND"},
    {"socket", 0, 0, G_OPTION_ARG_FILENAME, &sim_mariadb.socket,
     "of a throwaway MariaDB server, whose root has no password", "PATH"},
    {"postgresql", 0, 0, G_OPTION_ARG_STRING, &sim_postgresql.socket,
     "likewise for PostgreSQL, as host=FOLDER&port=PORT", "WHERE"},
    {"names", 0, 0, G_OPTION_ARG_STRING, &names, "judge names as folded or as given (folded)",
     "RULE"},
    {"with", 0, 0, G_OPTION_ARG_STRING_ARRAY, &features_wanted,
     "every history has this, such as restores or serial.prune", "FEATURE"},
    {"replay", 0, 0, G_OPTION_ARG_FILENAME, &replayed, "run this script", "FILE"},
    {"trace", 0, 0, G_OPTION_ARG_NONE, &tracing, "print every step, request and reply", NULL},
    {"no-shrink", 0, 0, G_OPTION_ARG_NONE, &unshrunk, "print a failing script as it is", NULL},
    {0},
};

static void read_flags(int argc, char **argv) {
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    GError *problem = NULL;
    g_option_context_add_main_entries(context, flags, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &problem))
        sim_give_up("%s", problem->message);

    if (!store_name)
        store_name = "sqlite";
    if (!store_kind_named(store_name) && !text_equal(store_name, "any"))
        sim_give_up("there is no store '%s'", store_name);

    if (names && !text_equal(names, "folded") && !text_equal(names, "given"))
        sim_give_up("--names is folded or given");
    rule_of_names = text_equal(names, "given") ? NAMES_AS_GIVEN : NAMES_FOLDED;
    sim_tracing = tracing;
}

static int replay(void) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(replayed, &text, NULL, NULL))
        sim_give_up("cannot read %s", replayed);

    g_autoptr(GPtrArray) lines = script_new();
    g_auto(GStrv) all = g_strsplit(text, "\n", 0);
    for (char **line = all; *line; line++)
        if (*g_strstrip(*line) && **line != '#')
            g_ptr_array_add(lines, g_strdup(*line));

    script_run(lines);
    if (!history_verdict.kind) {
        puts("# nothing is wrong");
        return 0;
    }

    printf("# %s: %s\n", history_verdict.kind, history_verdict.message);
    return 1;
}

static void report_failure(gint64 seed, script *TAKEN failing) {
    totals before = explored;
    sim_tracing = false;
    if (!unshrunk)
        failing = script_shrink(failing);
    sim_tracing = tracing;
    explored = before;

    printf("# seed %jd: %s: %s\n", seed, history_verdict.kind, history_verdict.message);
    for (guint i = 0; i < failing->len; i++)
        puts(failing->pdata[i]);
    puts("");

    fflush(stdout);
    g_ptr_array_unref(failing);
}

static bool operation_writes(const operation *op) {
    return !(op->rights & RIGHT_READ) && !(op->traits & TRAIT_LOOKS);
}

static void print_totals(int failures) {
    printf("# accepted:");
    for (operation_id op = 0; op < OP_COUNT; op++)
        if (operation_writes(&operations[op]))
            printf(" %s=%jd", operations[op].name, explored.accepted[op]);

    printf("\n# %jd histories, %jd operations, %jd values, %d failures\n", explored.histories,
           explored.operations, explored.values, failures);
}

static int search(void) {
    gint64 until_us = g_get_monotonic_time() + (gint64)MIN(most_minutes * 60e6, 1e18);
    int failures = 0;

    while (explored.histories < most_histories && failures < most_failures &&
           g_get_monotonic_time() < until_us) {
        gint64 seed = first_seed + explored.histories;
        script *lines = generate_history((uint64_t)seed, store_kind_named(store_name));

        explored.histories++;

        if (history_verdict.kind) {
            failures++;
            report_failure(seed, lines);
        } else {
            g_ptr_array_unref(lines);
        }
    }

    print_totals(failures);
    return failures > 0;
}

int main(int argc, char **argv) {
    read_flags(argc, argv);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for every allocation */

    int status = replayed ? replay() : search();
    sim_leave_server();
    names_forget();
    return status;
}
