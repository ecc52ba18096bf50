/* The plot of a history: spells of requests and mishaps, with restores and moves between them. */
#include "tests/explorer/generate/generate.h"

static void step(const char *format, ...) PRINTF_LIKE(1);

static void step(const char *format, ...) {
    if (history_verdict.kind)
        return;

    va_list values;
    va_start(values, format);
    char *line = g_strdup_vprintf(format, values);
    va_end(values);

    g_ptr_array_add(play.lines, line);
    history_step(line);
}

static void step_with_json(const char *start, const json_t *json, const char *end) {
    char *text = must_have(json_dumps(json, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY));
    step("%s %s%s", start, text, end);
    free(text);
}

static void step_with_name(const char *word, const char *name) {
    g_autofree char *start = g_strdup_printf("%s %d", word, play.store + 1);
    json_auto_t *text = json_string(name);
    step_with_json(start, text, "");
}

static char any_daemon(void) {
    if (play.store == 0)
        return "abc"[below(play.daemons)];
    return "xy"[below(MIN(play.daemons, 2))];
}

/* Clients mostly keep to the daemons that are running. */
static char some_daemon(void) {
    char name[2] = {any_daemon()};
    if (!sim_daemon_named(name)->engine)
        name[0] = any_daemon();
    return name[0];
}

static void send(json_t *TAKEN request, bool waits) {
    if (!request)
        return;

    bool is_serial = text_equal(get_text(request, "op", ""), "serial");
    bool plain = is_serial && uses("plain_route", 4) && !chance(4);
    g_autofree char *start = g_strdup_printf("%s %c", plain ? "plain" : "ask", some_daemon());

    step_with_json(start, request, waits ? "" : " &");
    json_decref(request);
}

static int weight_of(const request_maker *maker) {
    if (!(maker->subjects & play.subjects) || !uses(maker->name, maker->histories))
        return 0;
    return maker->weight;
}

static json_t *fresh_request(void) {
    const request_maker *const tables[] = {serial_makers, code_makers, other_makers};
    const request_maker *chosen = NULL;
    int total = 0;

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const request_maker *each = tables[i]; each->name; each++) {
            total += weight_of(each);
            if (below(total) < weight_of(each))
                chosen = each;
        }
    }
    return chosen ? chosen->make() : NULL;
}

static void respell(json_t *request, const char *field, const choices *spellings) {
    const char *other = pick(spellings);
    if (may_be_same(get_text(request, field, NULL), other))
        set_text(request, field, other);
}

/* An earlier request once more, whatever became of it, and perhaps spelled otherwise. */
static json_t *repeated_request(void) {
    const deed *chosen = NULL;
    int count = 0;
    EACH_DEED (each, book_of(&sim.stores[play.store])) {
        if (each->kind > DEED_DECLARE || was_refused(each->told) || !each->told->run)
            continue;

        count++;
        if (chance(MIN(count, 6))) /* the later, the likelier */
            chosen = each;
    }
    if (!chosen)
        return NULL;

    json_t *request = json_deep_copy(chosen->told->request);
    if (chance(2)) {
        respell(request, "type", &play.types);
        respell(request, "scope", &play.scopes);
    }
    if (json_object_get(request, "key") && chance(3))
        set_new_key(request);
    return request;
}

static json_t *some_request(void) {
    return chance(5) ? repeated_request() : fresh_request();
}

static void send_together(void) {
    for (int count = 1 + below(chance(4) ? 6 : 2); count > 0; count--) {
        json_t *request = some_request();
        if (chance(5))
            send(json_deep_copy(request), false);
        send(request, false);
    }
    send(some_request(), true);
}

/* Applications that nobody has stopped. */
static void keep_issuing(void) {
    for (int count = 1 + below(8); count > 0; count--) {
        json_t *request = chance(2) ? repeated_request() : fresh_request();
        operation_id op = operation_find(get_text(request, "op", ""));
        if (op == OP_ID || op == OP_SERIAL || op == OP_CODE)
            send(request, !chance(3));
        else
            json_decref(request);
    }
}

static void lower_a_row(void) {
    step_with_name("lower", some_row());
    keep_issuing();
}

static void upset_a_daemon(void) {
    int which = below(8);
    char who = some_daemon();
    if (which < 3)
        step("stop %c", who);
    else if (which < 5)
        step("crash %c", who);
    else if (which < 6)
        step("replace %c", who);
    else if (which < 7)
        step("pause %c %d", who, below(7000));
    else
        step("cut %c %d", who, below(4000));
}

static void pass_some_time(void) {
    if (uses("long_times", 3) && chance(2))
        step("skip %s", PICK("12", "24", "24", "48", "200", "1000", "8760"));
    else
        step("wait %s", PICK("100", "600", "2500", "2500"));
}

static void step_a_clock(void) {
    char who = some_daemon();
    step("clock %c %s", who,
         PICK("0", "0", "-5", "-1500", "-30000", "-3600000", "1500", "30000", "600000"));
}

static void take_one_step(void) {
    bool has_mishaps = uses("mishaps", 2) || play.subjects == ABOUT_SNOWFLAKES;
    bool has_clock_steps = uses("clocks", play.subjects & ABOUT_SNOWFLAKES ? 2 : 6);

    if (has_mishaps && chance(10))
        upset_a_daemon();
    else if (has_clock_steps && chance(12))
        step_a_clock();
    else if (chance(14))
        pass_some_time();
    else if (uses("java", 8) && chance(6))
        step_with_name("java", pick(&play.types));
    else if (uses("edits", 10) && chance(15))
        lower_a_row();
    else if (chance(sim.weather == CALM && !uses("crowds", 5) ? 12 : 2))
        send_together();
    else
        send(some_request(), true);
}

static void run_spell(int most_steps) {
    bool rough = uses("races", 3) && !chance(4);
    if (rough) {
        const char *kind = uses("faults", 2) ? "faults" : "races";
        step("%s %d", kind, below(10000));
    }

    if (uses("short", 3))
        most_steps = MIN(most_steps, 8);
    for (int steps = 1 + below(most_steps); steps > 0; steps--)
        take_one_step();
    if (rough)
        step("calm");
}

static void define_first(void) {
    if (play.subjects & ABOUT_SERIALS && !chance(5))
        send(define_some_serial(), true);
    if (play.subjects & ABOUT_CODES && chance(2))
        send(define_some_rule(), true);
}

static void lose_time(void) {
    int store = play.store + 1;
    if (uses("live_restores", 3))
        for (int i = 0; i < play.daemons; i++)
            step("start %c", any_daemon());

    step("backup %d", store);
    if (!last_definition(SERIALS, play.types.of[0]) && chance(2))
        define_first();
    run_spell(14);

    for (int count = below(play.daemons + 1); count > 0; count--)
        step("replace %c", some_daemon());

    bool fails_over = chance(8);
    step("%s %d", fails_over ? "failover" : "restore", store);
    if (fails_over || uses("live_restores", 3))
        keep_issuing();
    step("recover %d", store);
}

static void move_to_other_store(void) {
    int from = play.store;
    if (chance(2)) {
        play.store = !from;
        run_spell(5);
        play.store = from;
    }

    step("export %c", some_daemon());
    play.store = !from;
    if (uses("faults", 2) && chance(4)) {
        step("faults %d", below(10000));
        step("import %c", some_daemon());
        step("calm");
    }
    step("import %c", some_daemon());
}

/* Clients come back for what they may have missed, and the books are audited. */
static void close_the_books(void) {
    for (int count = 0; count < 6; count++)
        send(repeated_request(), true);

    for (int i = 0; i < play.types.count; i++) {
        const json_t *definition = last_definition(SERIALS, play.types.of[i]);
        if (!text_equal(get_text(definition, "mode", ""), "gapless"))
            continue;

        send(audit_everything(play.types.of[i], NULL), true);
        send(audit_everything(play.types.of[i], pick(&play.scopes)), true);
    }
}

static const store_kind *some_store(void) {
    int kinds = 0;
    while (store_kinds[kinds].name)
        kinds++;

    /* Drawn in any case, so that a seed is the same history with and without a server. */
    const store_kind *drawn = &store_kinds[below(kinds)];
    return sim_server_socket ? drawn : store_kind_named("sqlite");
}

static void choose_stores(const store_kind *kind, bool moves) {
    const store_kind *first = some_store();
    const store_kind *second = some_store();
    bool as_target = moves && chance(2);
    if (kind && as_target)
        second = kind;
    else if (kind)
        first = kind;

    step("store 1 %s", first->name);
    if (moves)
        step("store 2 %s", second->name);
}

script *generate_history(uint64_t seed, const store_kind *kind) {
    cast_draw(seed);
    history_begin();

    bool moves = uses("moves", 3);
    bool restores = uses("restores", 3);
    choose_stores(kind, moves);
    if (!restores || !chance(4))
        define_first();

    for (int acts = 1 + below(2); acts > 0; acts--) {
        if (!restores || !chance(3))
            run_spell(chance(2) ? 8 : 30);
        if (restores)
            lose_time();
        if (moves && (!restores || chance(2)))
            move_to_other_store();
    }
    run_spell(25);
    close_the_books();

    history_end();
    return play.lines;
}
