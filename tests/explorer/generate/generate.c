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

static void send_remedy(const exchange *asked) {
    json_t *remedy = remedy_for(asked);
    if (!remedy)
        return;

    g_autofree char *start = g_strdup_printf("ask %c", some_daemon());
    step_with_json(start, remedy, "");
    json_decref(remedy);
}

static const char *choose_way_to_ask(bool is_serial, bool waits) {
    if (is_serial && uses("plain_route", 10) && !chance(4))
        return "plain";
    if (waits && uses("dropped_keys", 12) && chance(4))
        return "unkeyed";

    return "ask";
}

void send_request(json_t *TAKEN request, bool waits) {
    if (!request)
        return;

    bool is_serial = text_equal(get_text(request, "op", ""), "serial");
    bool retires = text_equal(get_text(request, "op", ""), "scope.retire");
    const char *way = choose_way_to_ask(is_serial, waits);
    g_autofree char *start = g_strdup_printf("%s %c", way, some_daemon());

    guint place = sim.exchanges->len;
    step_with_json(start, request, waits ? "" : " &");
    json_decref(request);

    if (is_serial && waits && place < sim.exchanges->len)
        send_remedy(sim.exchanges->pdata[place]);

    /* A scope can be erased only once every daemon has said that it knows. */
    if (retires && uses("scope.erase", 20))
        step("wait 2500");
}

static int weight_of(const request_maker *maker) {
    if (!(maker->subjects & play.subjects) || !uses(maker->name, maker->histories))
        return 0;

    /* Some histories hardly use an operation that most have plenty of. */
    g_autofree char *scarce = g_strconcat("little_", maker->name, NULL);
    return uses(scarce, 8) ? 1 : maker->weight;
}

static json_t *fresh_request(void) {
    const request_maker *const tables[] = {serial_makers, series_makers, code_makers, other_makers};
    const request_maker *chosen = NULL;
    int total = 0;

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const request_maker *each = tables[i]; each->name; each++) {
            int weight = weight_of(each);
            total += weight;
            if (below(total) < weight)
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
        if (chance(3))
            send_request(json_deep_copy(request), false);
        send_request(request, false);
    }
    send_request(some_request(), true);
}

static bool is_issuing(const json_t *request) {
    operation_id op = operation_find(get_text(request, "op", ""));
    return op == OP_ID || op == OP_SERIAL || op == OP_CODE;
}

/* Applications at work, and nobody else. */
static void keep_issuing(void) {
    for (int count = 1 + below(8); count > 0; count--) {
        json_t *request = chance(2) ? repeated_request() : fresh_request();
        if (is_issuing(request))
            send_request(request, !chance(3));
        else
            json_decref(request);
    }
}

static void lower_a_row(void) {
    step_with_name("lower", some_row());
    keep_issuing();
}

/* MySQL passes over spaces at the end of a name, so an adopted table may have them. */
static void issue_as_java(void) {
    const char *type = pick(&play.types);
    g_autofree char *name = g_strconcat(type, chance(3) ? " " : "", NULL);
    step_with_name("java", name);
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

static void skip_time(void) {
    step("skip %s", PICK("12", "24", "48", "100", "200", "1000", "8760"));

    char yesterday[DAY_SIZE];
    calendar_print((int)(sim.now_ms / DAY_MS) - 1, yesterday);
    add_choice(&play.dates, yesterday);
}

static void pass_some_time(void) {
    if (uses("long_times", 6) && !chance(3))
        skip_time();
    else
        step("wait %s", PICK("100", "600", "2500"));
}

static void step_a_clock(void) {
    char who = some_daemon();
    step("clock %c %s", who,
         PICK("0", "0", "-5", "-1500", "-30000", "-3600000", "1500", "30000", "600000"));
}

static void take_one_step(void) {
    bool has_mishaps = uses("mishaps", 6);
    bool has_clock_steps = uses("clocks", 16);

    if (has_mishaps && chance(10))
        upset_a_daemon();
    else if (has_mishaps && chance(40))
        step("restart %d", play.store + 1);
    else if (has_clock_steps && chance(12))
        step_a_clock();
    else if (chance(14))
        pass_some_time();
    else if (uses("java", 20) && chance(4))
        issue_as_java();
    else if (uses("look_alikes", 16) && chance(10))
        add_choice(&play.types, some_row());
    else if (uses("edits", 20) && chance(15))
        lower_a_row();
    else if (chance(sim.weather == CALM && !uses("crowds", 10) ? 12 : 2))
        send_together();
    else
        send_request(some_request(), true);
}

static void run_spell(int most_steps) {
    bool rough = uses("races", 12) && !chance(4);
    if (rough) {
        const char *kind = uses("faults", 3) ? "faults" : "races";
        step("%s %d", kind, below(10000));
    }

    for (int steps = 1 + below(most_steps); steps > 0; steps--)
        take_one_step();
    if (rough)
        step("calm");
}

static void define_first(void) {
    if (play.subjects & ABOUT_SERIALS && !uses("java", 20) && !chance(6))
        send_request(define_some_serial(), true);
    if (play.subjects & ABOUT_CODES && (uses("registers", 3) || chance(3)))
        send_request(define_some_rule(), true);
    if (play.subjects & ABOUT_CODES && uses("code.widen", 12))
        send_request(define_some_rule(), true);
}

static void load_dump(int store) {
    for (int steps = 1 + below(3); steps > 0; steps--) {
        step("load %d %d", store, 1 + below(6));
        if (chance(2))
            step("wait %s", PICK("600", "2500"));
        keep_issuing();
    }
}

/* Applications go on meanwhile. */
static void lose_commits(int store) {
    bool fails_over = uses("failovers", 3);
    if (fails_over && chance(6)) {
        step("weak %d", store);
        step("restart %d", store);
    } else if (fails_over && uses("takeovers", 4)) {
        step("takeover %d", store);
    } else if (fails_over) {
        step("failover %d", store);
    } else if (uses("live_restores", 4) && chance(2)) {
        load_dump(store);
    } else {
        step("restore %d", store);
    }

    if (fails_over && chance(2))
        run_spell(6);
    if (fails_over || uses("live_restores", 4))
        keep_issuing();
}

static void lose_time(void) {
    int store = play.store + 1;
    if (uses("live_restores", 4) || uses("failovers", 3))
        for (int i = 0; i < play.daemons; i++)
            step("start %c", any_daemon());

    step("backup %d", store);
    if (!last_definition(SERIALS, play.types.of[0]) && chance(2))
        define_first();
    if (chance(2))
        keep_issuing();
    run_spell(8);

    bool loses_all = uses("lost_daemons", 3);
    for (const char *name = play.store ? "xy" : "abc"; *name; name++) {
        bool has_state = sim_daemon_named((char[]){*name, '\0'})->state_dir != 0;
        if (has_state && (loses_all || chance(4)))
            step("replace %c", *name);
    }

    lose_commits(store);
    step("recover %d%s", store, uses("early_stops", 4) ? " stop" : "");
    if (chance(2))
        send_request(json_pack("{ss sb}", "op", "seed.recover", "accept_missing", true), true);

    /* An operator's next steps are repairs, before the applications come back. */
    for (int count = below(4); count > 0; count--) {
        json_t *request = fresh_request();
        if (is_issuing(request))
            json_decref(request);
        else
            send_request(request, true);
    }
}

static void send_about_scope(const char *op, json_t *scope) {
    send_request(json_pack("{ss sO sO}", "op", op, "scope", scope, "confirm", scope), true);
}

/* It is a move if the scope is retired first, and else a copy. */
static void export_scope(json_t *scope) {
    if (!chance(3))
        send_about_scope("scope.retire", scope);

    g_autofree char *start = g_strdup_printf("export %c", some_daemon());
    step_with_json(start, scope, "");
}

static void move_to_other_store(void) {
    int from = play.store;
    if (chance(2)) {
        play.store = !from;
        if (chance(2))
            define_first();
        run_spell(3);
        play.store = from;
    }

    bool of_scope = uses("scope_moves", 6);
    json_auto_t *scope = json_string(pick(&play.scopes));
    if (of_scope)
        export_scope(scope);
    else
        step("export %c", some_daemon());

    play.store = !from;
    if (uses("faults", 3) && chance(4)) {
        step("faults %d", below(10000));
        step("import %c", some_daemon());
        step("calm");
    }
    step("import %c", some_daemon());

    if (of_scope && !chance(4))
        send_about_scope("scope.restore", scope);
}

static const store_kind *some_store(void) {
    int kinds = 0;
    while (store_kinds[kinds].name)
        kinds++;

    /* Drawn in any case, so that a seed is the same history with and without a server. */
    const store_kind *drawn = &store_kinds[below(kinds)];
    if (drawn->server && !drawn->server->socket)
        return store_kind_named(sim_mariadb.socket ? "mariadb" : "sqlite");

    return drawn;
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

    bool moves = uses("moves", 16);
    bool restores = uses("restores", 16);
    choose_stores(kind, moves);
    if (!restores || !chance(4))
        define_first();

    if (!restores && !chance(4))
        keep_issuing();
    if (!restores || chance(2))
        run_spell(chance(3) ? 6 : 20);
    for (int acts = chance(5) ? 2 : 1; acts > 0; acts--) {
        if (restores)
            lose_time();
        if (moves)
            move_to_other_store();
        run_spell(restores || moves ? 6 : 10);
    }
    reckon_up();

    history_end();
    return play.lines;
}
