/* Reads and carries out the steps of a script. */
#include "tests/explorer/script.h"

#include <limits.h>
#include <string.h>

totals explored;

static uint64_t weather_seed;

typedef struct {
    sim_daemon *daemon;
    sim_store *store;
    const char *rest; /* of the line */
} step_target;

static int64_t number_in(const step_target *on) {
    return strtoll(on->rest, NULL, 10);
}

static void choose_store(const step_target *on) {
    const store_kind *kind = store_kind_named(on->rest);
    if (!kind)
        sim_give_up("there is no store '%s'", on->rest);
    if (!on->store->direct.driver)
        on->store->kind = kind;
}

static void wait_ms(const step_target *on) {
    sim_wait(number_in(on));
}

/* Nothing runs meanwhile. An operator would not leave a restore half done for so long. */
static void skip_hours(const step_target *on) {
    for (int i = 0; i < STORES; i++)
        if (unrecovered_loss(&sim.stores[i]))
            return;

    sim_await_replies();
    sim.now_ms += number_in(on) * 3600 * 1000;
    sim_set_store_clock();
    sim_trouble_until(sim.now_ms);
}

static void set_weather(weather to, const step_target *on) {
    static const int odds[] = {2, 4, 8, 16};
    sim.weather = to;
    weather_seed = (uint64_t)number_in(on);
    sim.race_odds = odds[weather_seed % COUNT_OF(odds)];
}

static void be_calm(const step_target *on) {
    set_weather(CALM, on);
}

static void begin_races(const step_target *on) {
    set_weather(RACES, on);
}

static void begin_faults(const step_target *on) {
    set_weather(FAULTS, on);
}

static void start_daemon(const step_target *on) {
    sim_start(on->daemon);
}

static void stop_daemon(const step_target *on) {
    sim_trouble_until(sim.now_ms);
    sim_stop(on->daemon);
}

static void crash_daemon(const step_target *on) {
    sim_crash(on->daemon);
}

static void replace_daemon(const step_target *on) {
    operator_replace(on->daemon);
}

static void pause_daemon(const step_target *on) {
    on->daemon->paused_until_ms = sim.now_ms + number_in(on);
    sim_trouble_until(on->daemon->paused_until_ms);
}

static void cut_daemon_off(const step_target *on) {
    on->daemon->cut_until_ms = sim.now_ms + number_in(on);
    sim_trouble_until(on->daemon->cut_until_ms);
}

static void shift_clock(const step_target *on) {
    on->daemon->clock_shift_ms = number_in(on);
}

static json_t *json_in(const char *text) {
    json_t *parsed = json_loads(text, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    if (!parsed)
        sim_give_up("this is not JSON: %s", text);
    return parsed;
}

/* The manual keeps the Java service off defined types, and stops it for a restore. */
static void java_issues(const step_target *on) {
    json_auto_t *type = json_in(on->rest);
    EACH_DEED (each, book_of(on->store)) {
        if (each->kind == DEED_LOSS || each->kind == DEED_IMPORT)
            return;
        if (each->kind == DEED_DEFINE && may_be_row_of(each->type, json_string_value(type)))
            return;
    }

    g_autofree char *name = g_strdup(json_string_value(type));
    if (!on->store->kind->collation)
        g_strchomp(name);
    sim_java_issues(on->store, name);
}

static void lower_row(const step_target *on) {
    json_auto_t *row = json_in(on->rest);
    book_note_event(on->store, DEED_LOWER, json_string_value(row));
    sim_lower_row(on->store, json_string_value(row));
}

static void back_up(const step_target *on) {
    operator_back_up(on->store);
}

static void restore(const step_target *on) {
    operator_restore(on->store, INT_MAX);
}

static void load_tables(const step_target *on) {
    operator_restore(on->store, (int)number_in(on));
}

static void restart_server(const step_target *on) {
    operator_restart_server(on->store);
}

static void stop_flushing(const step_target *on) {
    server_facts weak = on->store->facts;
    weak.is_weak = true;
    sim_set_server(on->store, weak);
}

static void fail_over(const step_target *on) {
    operator_fail_over(on->store);
}

static void start_replica(const step_target *on) {
    operator_start_replica(on->store);
}

static void recover(const step_target *on) {
    operator_recover(on->store, text_equal(on->rest, "stop"));
}

static void export_store(const step_target *on) {
    json_auto_t *scope = *on->rest ? json_in(on->rest) : NULL;
    operator_export(on->daemon, json_string_value(scope));
}

static void import_store(const step_target *on) {
    operator_import(on->daemon);
}

static void send_and_wait(const step_target *on, bool plain_route) {
    json_auto_t *request = json_in(on->rest);
    sim_send(on->daemon, request, plain_route);
    if (g_str_has_suffix(on->rest, "&"))
        return;

    if (!sim_await_replies())
        violation("service", "a request is never answered");
}

static void ask(const step_target *on) {
    send_and_wait(on, false);
}

static void ask_by_plain_route(const step_target *on) {
    send_and_wait(on, true);
}

static void ask_without_keys(const step_target *on) {
    sim_store *store = on->daemon->store;
    const sim_server *server = store->kind->server;
    bool has_tables = server && server->drop_keys && sim_row_at(store, 0);
    if (!has_tables) {
        ask(on);
        return;
    }

    sim_start(on->daemon);
    sim_trouble_until(sim.now_ms + 2 * HEARING_MS);
    sim_set_keys(store, false);
    ask(on);
    sim_set_keys(store, true);
    sim_trouble_until(sim.now_ms + 2 * HEARING_MS);
}

typedef enum { ON_NOTHING, ON_DAEMON, ON_STORE } target_kind;

static const struct {
    const char *word;
    target_kind target;
    void (*carry_out)(const step_target *on);
} steps[] = {
    {"store", ON_STORE, choose_store},
    {"ask", ON_DAEMON, ask},
    {"plain", ON_DAEMON, ask_by_plain_route},
    {"unkeyed", ON_DAEMON, ask_without_keys},
    {"java", ON_STORE, java_issues},
    {"wait", ON_NOTHING, wait_ms},
    {"skip", ON_NOTHING, skip_hours},
    {"calm", ON_NOTHING, be_calm},
    {"races", ON_NOTHING, begin_races},
    {"faults", ON_NOTHING, begin_faults},
    {"start", ON_DAEMON, start_daemon},
    {"stop", ON_DAEMON, stop_daemon},
    {"crash", ON_DAEMON, crash_daemon},
    {"replace", ON_DAEMON, replace_daemon},
    {"pause", ON_DAEMON, pause_daemon},
    {"cut", ON_DAEMON, cut_daemon_off},
    {"clock", ON_DAEMON, shift_clock},
    {"lower", ON_STORE, lower_row},
    {"backup", ON_STORE, back_up},
    {"restore", ON_STORE, restore},
    {"load", ON_STORE, load_tables},
    {"restart", ON_STORE, restart_server},
    {"weak", ON_STORE, stop_flushing},
    {"failover", ON_STORE, fail_over},
    {"takeover", ON_STORE, start_replica},
    {"recover", ON_STORE, recover},
    {"export", ON_DAEMON, export_store},
    {"import", ON_DAEMON, import_store},
};

/* Cuts the first word off. */
static const char *next_word(char **rest) {
    const char *word = strsep(rest, " ");
    if (!*rest)
        *rest = strchr(word, '\0');
    return word;
}

static step_target read_target(target_kind kind, char *rest) {
    step_target on = {0};
    if (kind == ON_DAEMON) {
        on.daemon = sim_daemon_named(next_word(&rest));
        if (!on.daemon)
            sim_give_up("the daemons are a, b, c, x and y");
    }
    if (kind == ON_STORE) {
        long number = strtol(next_word(&rest), NULL, 10);
        if (number < 1 || number > STORES)
            sim_give_up("the stores are 1 and 2");
        on.store = &sim.stores[number - 1];
    }

    on.rest = rest;
    return on;
}

void history_step(const char *line) {
    if (sim_tracing)
        puts(line);

    /* Each step has luck of its own, so that leaving one out changes little for the others. */
    sim.luck = dice_from(weather_seed ^ g_str_hash(line));

    g_autofree char *copy = g_strdup(line);
    char *rest = copy;
    const char *word = next_word(&rest);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (text_equal(word, steps[i].word)) {
            step_target on = read_target(steps[i].target, rest);
            steps[i].carry_out(&on);
            return;
        }
    }
    sim_give_up("this is not a step: %s", line);
}

static void count_reply(const exchange *asked) {
    operation_id op = operation_find(get_text(asked->request, "op", ""));
    if (op == OP_COUNT)
        return;

    explored.operations++;
    if (!succeeded(asked))
        return;

    explored.accepted[op]++;
    if (operations[op].traits & TRAIT_ISSUES && op != OP_SERIAL_START)
        explored.values += get_number(asked->request, "count", 1);
}

static void take_reply(const exchange *asked) {
    count_reply(asked);
    book_note_reply(asked);
    judge_reply(asked);
}

void history_begin(void) {
    weather_seed = 0;
    verdict_reset();
    books_open();
    operator_begin();

    sim_begin();
    sim.on_sent = book_note_request;
    sim.on_answered = take_reply;
}

void history_end(void) {
    sim_await_replies();
    sim_end();
    books_close();
}

script *script_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

void script_run(const script *lines) {
    history_begin();
    for (guint i = 0; i < lines->len && !history_verdict.kind; i++)
        history_step(lines->pdata[i]);
    history_end();
}
