/* A careful operator, who does what the manual says about restores and moves. Each procedure is
 * one step, so that shrinking cannot make a fault by leaving half of one out. */
#include "tests/explorer/script.h"

#include <limits.h>

/* No counter of a history rises further than this, but by the margins of earlier recoveries. */
enum { FIRST_MARGIN = 2000 };

typedef struct {
    int moment; /* 0 if there is no backup */
    int runs;
    int64_t at_ms;
    bool had_one_running;
} backup;

static backup backups[STORES];
static int64_t next_margin;
static bool has_export;

void operator_begin(void) {
    for (int i = 0; i < STORES; i++)
        backups[i] = (backup){0};
    next_margin = FIRST_MARGIN;
    has_export = false;
}

deed *unrecovered_loss(const sim_store *on) {
    EACH_DEED (each, book_of(on)) {
        if (each->kind == DEED_LOSS && each->loss.recovered == INT_MAX)
            return each;
    }
    return NULL;
}

/* Starts every daemon that has a state dir, or else a new one, and waits until all have heard
 * everything. Returns one of them. The caller puts the weather back. */
static sim_daemon *gather_daemons(sim_store *on) {
    sim.weather = CALM;
    sim_await_replies();

    sim_daemon *chosen = NULL;
    for (sim_daemon *each = sim.daemons + DAEMONS - 1; each >= sim.daemons; each--) {
        if (each->store != on)
            continue;

        each->cut_until_ms = 0;
        if (each->high_water)
            sim_wake(each);
        if (each->high_water || !chosen || !chosen->high_water)
            chosen = each;
    }

    sim_wake(chosen);
    sim_wait(HEARING_MS + 500);
    return chosen;
}

static bool has_state_dir_from(const sim_store *on, int run) {
    for (int i = 0; i < DAEMONS; i++) {
        const sim_daemon *each = &sim.daemons[i];
        if (each->store == on && each->high_water && each->state_dir <= run)
            return true;
    }
    return false;
}

static bool is_any_running(const sim_store *on) {
    for (int i = 0; i < DAEMONS; i++) {
        if (sim.daemons[i].store == on && sim.daemons[i].engine)
            return true;
    }
    return false;
}

void operator_back_up(sim_store *on) {
    if (unrecovered_loss(on))
        return;

    /* A backup holds only rows, so the tables must be complete. */
    if (!has_state_dir_from(on, sim.runs) || sim.troubled_until_ms > 0) {
        weather before = sim.weather;
        json_auto_t *upgrade = json_pack("{ss}", "op", "store.upgrade");
        sim_ask(gather_daemons(on), upgrade);
        sim.weather = before;
    }

    sim_back_up(on);
    backups[on - sim.stores] = (backup){++sim.moments, sim.runs, sim.now_ms, is_any_running(on)};
}

/* It has no heartbeat, and no daemon knows which counters it has used. */
static bool java_has_written(const sim_store *on) {
    EACH_DEED (each, book_of(on)) {
        if (get_flag(each->fields, "java"))
            return true;
    }
    return false;
}

static loss *go_back(sim_store *on, bool unwitnessed, int tables) {
    backup *taken = &backups[on - sim.stores];
    EACH_DEED (each, book_of(on)) {
        each->lost |= each->since->answered > taken->moment;
    }
    sim_restore(on, tables);

    deed *losing = book_note_event(on, DEED_LOSS, "");
    losing->loss = (loss){.on = on,
                          .had_none_running = !taken->had_one_running,
                          .backed_up = taken->moment,
                          .restored = sim.moments,
                          .recovered = INT_MAX,
                          .restored_ms = sim.now_ms,
                          .recovered_ms = INT64_MAX,
                          .runs = sim.runs,
                          .unwitnessed = unwitnessed || java_has_written(on)};
    *taken = (backup){0};
    return &losing->loss;
}

void operator_restore(sim_store *on, int tables) {
    const backup *taken = &backups[on - sim.stores];
    if (!taken->moment) {
        sim_restore(on, tables); /* the rest of a dump */
        return;
    }

    weather before = sim.weather;
    gather_daemons(on);
    sim.weather = before;

    bool forgotten = sim.now_ms - taken->at_ms > DAEMONS_REMEMBER_MS;
    loss *lost = go_back(on, forgotten || !has_state_dir_from(on, taken->runs), tables);
    lost->was_heard = true;
}

/* One that has run steadily since the backup has seen every daemon that came after. */
static bool has_steady_witness(const sim_store *on, const backup *taken) {
    for (int i = 0; i < DAEMONS && sim.faulty_ms < taken->at_ms; i++) {
        const sim_daemon *each = &sim.daemons[i];
        bool has_run_since = each->store == on && each->engine && each->run <= taken->runs;
        if (has_run_since && MAX(each->paused_until_ms, each->cut_until_ms) < taken->at_ms)
            return true;
    }
    return false;
}

/* The store goes back to its backup at once, on another server or another run of this one. */
static void lose_commits(sim_store *on, server_facts server) {
    const backup *taken = &backups[on - sim.stores];
    if (!taken->moment)
        return;

    bool has_newcomers = sim.runs > taken->runs;
    bool forgotten = sim.now_ms - taken->at_ms > DAEMONS_REMEMBER_MS;
    sim_set_server(on, server);
    loss *lost =
        go_back(on, forgotten || (has_newcomers && !has_steady_witness(on, taken)), INT_MAX);
    lost->had_none_running = false;
}

void operator_fail_over(sim_store *on) {
    server_facts replica = on->facts;
    replica.id++;
    lose_commits(on, replica);
}

void operator_start_replica(sim_store *on) {
    server_facts replica = on->facts;
    replica.started += 2 * DB_RESTART_STEP;

    on->may_be_copy |= backups[on - sim.stores].moment != 0;
    lose_commits(on, replica);
}

void operator_restart_server(sim_store *on) {
    if (on->may_be_copy && !on->facts.is_weak) /* that would hide it, as the manual says */
        return;

    server_facts again = on->facts;
    again.started += 2 * DB_RESTART_STEP;
    sim_trouble_until(sim.now_ms + 2 * HEARING_MS);

    if (again.is_weak)
        lose_commits(on, again);
    else
        sim_set_server(on, again);
}

void operator_replace(sim_daemon *gone) {
    deed *losing = unrecovered_loss(gone->store);
    if (losing && gone->high_water)
        losing->loss.unwitnessed = true;

    int state_dir = gone->state_dir;
    sim_lose_state_dir(gone);
    if (state_dir)
        book_note_event(gone->store, DEED_GONE, "")->number = state_dir;
}

static void stop_the_others(const sim_daemon *kept) {
    for (sim_daemon *each = sim.daemons; each < sim.daemons + DAEMONS; each++) {
        if (each != kept && each->store == kept->store)
            sim_stop(each);
    }
}

static void run_recover(sim_daemon *at, loss *lost, bool stops_others) {
    bool all = lost->unwitnessed || loss_goes_unnoticed(at->store, lost);

    json_auto_t *request = json_pack("{ss sb sb}", "op", "seed.recover", "all", all, "dry_run", 1);
    bool needs_margin = get_flag(sim_ask(at, request)->reply, "needs_margin");

    json_object_del(request, "dry_run");
    if (needs_margin) {
        json_object_set_new(request, "margin", json_integer(next_margin));
        next_margin *= 4;
    }
    if (!succeeded(sim_ask(at, request)))
        return;

    lost->has_margin = needs_margin;
    lost->recovered_ms = sim.now_ms;
    if (stops_others)
        stop_the_others(at);

    sim_wait(HEARING_MS + 500);
    lost->recovered = ++sim.moments;
}

void operator_recover(sim_store *on, bool stops_others) {
    deed *losing = unrecovered_loss(on);
    if (!losing)
        return;

    weather before = sim.weather;
    sim_restore(on, INT_MAX);
    sim_daemon *at = gather_daemons(on);
    run_recover(at, &losing->loss, stops_others);
    sim.weather = before;
}

void operator_export(sim_daemon *from, const char *scope) {
    if (unrecovered_loss(from->store))
        return;

    weather before = sim.weather;
    gather_daemons(from->store);
    has_export = sim_export(from, scope);
    book_note_export(from->store, scope);
    sim.weather = before;
}

static bool import_has_begun(guint since) {
    for (guint i = since; i < sim.exchanges->len; i++) {
        const exchange *each = sim.exchanges->pdata[i];
        if (json_object_get(each->request, "stage"))
            return true;
    }
    return false;
}

void operator_import(sim_daemon *into) {
    if (!has_export || unrecovered_loss(into->store))
        return;

    sim_await_replies();
    guint before = sim.exchanges->len;
    bool finished = sim_import(into);
    if (!import_has_begun(before))
        return;

    book_note_import(into->store, finished);
    sim_wait(HEARING_MS + 500);
}
