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
    backups[on - sim.stores] = (backup){++sim.moments, sim.runs, sim.now_ms};
}

/* It has no heartbeat, and no daemon knows which counters it has used. */
static bool java_has_written(const sim_store *on) {
    EACH_DEED (each, book_of(on)) {
        if (get_flag(each->fields, "java"))
            return true;
    }
    return false;
}

static void go_back(sim_store *on, bool unwitnessed) {
    backup *taken = &backups[on - sim.stores];
    EACH_DEED (each, book_of(on)) {
        each->lost |= each->since->answered > taken->moment;
    }
    sim_restore(on);

    deed *losing = book_note_event(on, DEED_LOSS, "");
    losing->loss = (loss){.backed_up = taken->moment,
                          .restored = sim.moments,
                          .recovered = INT_MAX,
                          .restored_ms = sim.now_ms,
                          .recovered_ms = INT64_MAX,
                          .runs = sim.runs,
                          .unwitnessed = unwitnessed || java_has_written(on)};
    *taken = (backup){0};
}

void operator_restore(sim_store *on) {
    const backup *taken = &backups[on - sim.stores];
    if (!taken->moment)
        return;

    weather before = sim.weather;
    gather_daemons(on);
    sim.weather = before;

    bool forgotten = sim.now_ms - taken->at_ms > DAEMONS_REMEMBER_MS;
    go_back(on, forgotten || !has_state_dir_from(on, taken->runs));
}

/* A replica that is behind takes over, at once, and nobody is told. */
void operator_fail_over(sim_store *on) {
    if (backups[on - sim.stores].moment)
        go_back(on, true);
}

void operator_replace(sim_daemon *gone) {
    deed *losing = unrecovered_loss(gone->store);
    if (losing && gone->high_water)
        losing->loss.unwitnessed = true;

    sim_lose_state_dir(gone);
}

static void define_again(sim_daemon *at, const loss *lost) {
    g_autoptr(GPtrArray) requests = g_ptr_array_new();
    EACH_DEED (each, book_of(at->store)) {
        if (each->kind != DEED_DEFINE || !each->lost || !succeeded(each->told))
            continue;
        if (each->since->answered > lost->backed_up && each->since == each->told)
            g_ptr_array_add(requests, each->told->request);
    }

    for (guint i = 0; i < requests->len; i++)
        sim_ask(at, requests->pdata[i]);
}

static void run_recover(sim_daemon *at, loss *lost) {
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
    sim_wait(HEARING_MS + 500);
    lost->recovered = ++sim.moments;
}

void operator_recover(sim_store *on) {
    deed *losing = unrecovered_loss(on);
    if (!losing)
        return;

    weather before = sim.weather;
    sim_daemon *at = gather_daemons(on);
    define_again(at, &losing->loss);
    run_recover(at, &losing->loss);
    sim.weather = before;
}

void operator_export(sim_daemon *from) {
    if (unrecovered_loss(from->store))
        return;

    weather before = sim.weather;
    gather_daemons(from->store);
    has_export = sim_export(from);
    book_note_export(from->store);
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
