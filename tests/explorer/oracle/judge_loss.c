/* What a restore or a failover excuses: only what no daemon could know. Each rule is as narrow as
 * the limit in the manual that it stands for. */
#include "tests/explorer/oracle/book.h"

enum { POLL_MS = 700 };

static bool is_in_time_to_miss_it(const exchange *asked, const loss *lost) {
    if (lost->unwitnessed)
        return true;

    bool has_just_joined = asked->state_dir > lost->runs;
    return lost->had_none_running && has_just_joined &&
           asked->sent_ms < lost->restored_ms + POLL_MS;
}

/* A daemon is asked before `recover`, though none that could tell it of the loss has done so. */
bool loss_goes_unnoticed(const sim_store *on, const loss *lost) {
    for (guint i = 0; i < sim.exchanges->len; i++) {
        const exchange *each = sim.exchanges->pdata[i];
        if (each->store != on || each->answered < lost->restored || each->sent > lost->recovered)
            continue;
        if (each->state_dir == 0 || text_equal(get_text(each->request, "op", ""), "seed.recover"))
            continue;

        if (is_in_time_to_miss_it(each, lost))
            return true;
    }
    return false;
}

static bool is_gone(const book *in, const loss *lost, int state_dir) {
    EACH_DEED (each, in) {
        if (each->kind == DEED_GONE && each->number == state_dir &&
            each->told->sent < lost->recovered)
            return true;
    }
    return false;
}

static bool has_survivor(const book *in, const loss *lost) {
    for (guint i = 0; i < sim.exchanges->len; i++) {
        const exchange *each = sim.exchanges->pdata[i];
        bool is_old = each->state_dir > 0 && each->state_dir <= lost->runs;
        if (is_old && each->store == lost->on && !is_gone(in, lost, each->state_dir))
            return true;
    }
    return false;
}

/* What brought it to the store of the loss. That may be before it was exported from there. */
static const exchange *arrival(const deed *fact, const loss *lost) {
    if (fact->told->store == lost->on && fact->since->store != lost->on)
        return fact->told;
    return fact->since;
}

static bool was_lost_in(const deed *fact, const loss *lost) {
    const exchange *came = arrival(fact, lost);
    return came->answered > lost->backed_up && came->sent < lost->restored;
}

/* An import does not say through which daemon it came. */
static bool has_lost_its_daemon(const book *in, const loss *lost, const deed *fact) {
    if (arrival(fact, lost) == fact->told)
        return fact->told->state_dir == 0 || is_gone(in, lost, fact->told->state_dir);

    return book_has(in, DEED_GONE);
}

/* Every daemon hears of a definition or a closing. One that failed was kept by none for sure. */
static bool is_forgotten(const book *in, const loss *lost, const deed *fact) {
    if (!was_lost_in(fact, lost))
        return false;
    if (lost->was_heard && has_survivor(in, lost))
        return false;

    return !succeeded(fact->told) || has_lost_its_daemon(in, lost, fact);
}

static bool has_forgotten_definition(const book *in, const loss *lost, const deed *like) {
    EACH_DEED (each, in) {
        if (each->kind != DEED_DEFINE || each->family != like->family || was_refused(each->told))
            continue;
        if (may_be_same(each->type, like->type) && is_forgotten(in, lost, each) &&
            book_has(in, DEED_GONE))
            return true;
    }
    return false;
}

static bool has_followed(const book *in, const loss *lost, deed_kind kind) {
    EACH_DEED (each, in) {
        if (each->kind == kind && each->told->answered > lost->restored && !was_refused(each->told))
            return true;
    }
    return false;
}

bool judge_closing_after_loss(const book *in, const deed *closing) {
    EACH_DEED (each, in) {
        const loss *lost = &each->loss;
        if (each->kind != DEED_LOSS || !was_lost_in(closing, lost))
            continue;

        if (loss_goes_unnoticed(each->told->store, lost) || is_forgotten(in, lost, closing))
            return true;
        if (has_forgotten_definition(in, lost, closing))
            return true;
    }
    return has_unfinished_import(in);
}

/* A lost number that is voided, or restored under another key, leaves its own key free. */
static bool was_accounted_for(const book *in, const loss *lost, const deed *earlier) {
    EACH_DEED (each, in) {
        bool accounts = each->kind == DEED_VOID || deed_is(each, "serial.restore");
        if (accounts && each->told->answered > lost->restored &&
            may_be_same(each->type, earlier->type))
            return true;
    }
    return false;
}

bool judge_key_after_loss(const book *in, const deed *earlier) {
    if (earlier->since != earlier->told || deed_is(earlier, "serial.restore"))
        return true;

    EACH_DEED (each, in) {
        const loss *lost = &each->loss;
        if (each->kind != DEED_LOSS || earlier->since->answered < lost->backed_up)
            continue;

        if (loss_goes_unnoticed(each->told->store, lost) || has_followed(in, lost, DEED_ACCEPT))
            return true;
        if (has_forgotten_definition(in, lost, earlier) || was_accounted_for(in, lost, earlier))
            return true;
    }
    return false;
}

/* A margin covers what a counter gave in the ordinary way, and no leap. */
static bool is_beyond_a_margin(const book *in, const loss *lost, const deed *earlier) {
    if (!was_lost_in(earlier, lost) || !has_lost_its_daemon(in, lost, earlier))
        return false;
    if (earlier->family == SNOWFLAKES)
        return earlier->told->clock_shift_ms > 0;
    if (earlier->kind != DEED_ISSUE || arrival(earlier, lost) != earlier->told)
        return true;

    return deed_is(earlier, "code.claim") || deed_is(earlier, "serial.restore");
}

static bool excuses_repeat(const book *in, const deed *losing, const deed *earlier,
                           const deed *later) {
    const loss *lost = &losing->loss;
    if (loss_goes_unnoticed(losing->told->store, lost))
        return true;
    if (has_forgotten_definition(in, lost, later) || is_beyond_a_margin(in, lost, earlier))
        return true;

    return lost->has_margin && earlier->family != SNOWFLAKES && has_followed(in, lost, DEED_LIFT);
}

bool judge_repeat_after_loss(const book *in, const deed *earlier, const deed *later) {
    if (earlier->lost && earlier->since != earlier->told && has_unfinished_import(in))
        return true;

    EACH_DEED (each, in) {
        const loss *lost = &each->loss;
        if (each->kind != DEED_LOSS || earlier->since->answered < lost->backed_up)
            continue;

        /* A cache may still hold what was reserved in the lost time. */
        if (!earlier->lost && first_attempt(in, earlier)->told->heard_ms > lost->recovered_ms)
            continue;

        if (excuses_repeat(in, each, earlier, later))
            return true;
    }
    return false;
}
