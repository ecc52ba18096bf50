/* Entries are walked in order, since a sum could not tell a number with two from a missing one. */
#include "daemon/store/records/ledger_sums.h"
#include "common/model/key_terms.h"

#include <sys/param.h>

enum { PAGE_ROWS = 20000, COUNTERS_A_TRIP = 200 };

void ledger_sums_add(ledger_sums *to, const ledger_sums *more) {
    to->issued += more->issued;
    to->voided += more->voided;
    to->earlier += more->earlier;
    to->missing += more->missing;
    to->first_doubled = to->doubled ? to->first_doubled : more->first_doubled;
    to->doubled += more->doubled;
    to->lowest = to->lowest ? to->lowest : more->lowest;
    to->highest = MAX(to->highest, more->highest);
}

typedef struct {
    totals *totals;
    const day_window *window;
    const db_rows *page, *voids;
    size_t voids_passed;
    int64_t start, reached;
    int last_day;
    ledger_sums undated; /* since the last entry that had a date */
} walk;

static void ask_for_page(store *store, walk *self) {
    self->page = ledger_ask_above(
        store,
        self->window ? "first_number, last_number, arguments = '', arguments, issued_ms"
                     : "first_number, last_number, arguments = ''",
        self->totals->counter, self->reached, PAGE_ROWS);
}

static void pass_gap(walk *self, int64_t last) {
    if (last > self->reached)
        ledger_sums_add(&self->undated, &(ledger_sums){.missing = last - self->reached,
                                                       .lowest = self->reached + 1,
                                                       .highest = last});
}

static void pass_day(walk *self, int day) {
    const day_window *window = self->window;
    if (!window ||
        (MIN(self->last_day, day) <= window->to && MAX(self->last_day, day) >= window->from))
        ledger_sums_add(&self->totals->sums, &self->undated);
    self->undated = (ledger_sums){0};
    self->last_day = day;
}

static void pass_entry(walk *self, size_t row) {
    int64_t first = MAX(db_number(self->page, row, 0), self->start),
            last = db_number(self->page, row, 1);
    pass_gap(self, first - 1);

    ledger_sums own = {.doubled = first <= self->reached,
                       .first_doubled = first <= self->reached ? first : 0};
    for (; self->voids_passed < self->voids->count &&
           db_number(self->voids, self->voids_passed, 0) <= last;
         self->voids_passed++)
        own.voided += db_number(self->voids, self->voids_passed, 0) >= first;

    int64_t numbers = last - MAX(first - 1, self->reached);
    self->reached = last;
    if (db_number(self->page, row, 2)) {
        own.earlier = numbers - own.voided;
        self->totals->last_earlier = last;
    } else {
        own.issued = numbers - own.voided;
        own.lowest = first;
        own.highest = last;
    }

    const day_window *window = self->window;
    int day = window ? key_terms_day(db_text(self->page, row, 3), db_number(self->page, row, 4),
                                     window->zone)
                     : NO_DAY;
    if (day == NO_DAY) {
        ledger_sums_add(&self->undated, &own);
        return;
    }

    pass_day(self, day);
    if (day >= window->from && day <= window->to)
        ledger_sums_add(&self->totals->sums, &own);
}

/* True if another page follows. */
static bool pass_page(walk *self) {
    const db_rows *page = self->page;

    /* Entries that end alike stay on one page, unless they are all that it has. */
    size_t count = page->count;
    while (page->count == PAGE_ROWS && count > 1 &&
           db_number(page, count - 1, 1) == db_number(page, PAGE_ROWS - 1, 1))
        count--;

    size_t row = 0;
    for (; row < count && db_number(page, row, 1) <= self->totals->last; row++)
        pass_entry(self, row);

    bool more = row == count && page->count == PAGE_ROWS;
    db_discard(page);
    return more;
}

static void finish(store *store, walk *self) {
    while (pass_page(self)) {
        ask_for_page(store, self);
        db_send(&store->db);
    }

    pass_gap(self, self->totals->last);
    pass_day(self, DAY_LAST);
    db_discard(self->voids);
}

void ledger_sums_take(store *store, totals *totals_table, size_t count, int64_t start,
                      const day_window *window) {
    walk walks[COUNTERS_A_TRIP];
    for (size_t done = 0; done < count;) {
        size_t asked = 0;
        for (int64_t rows = 0; done < count && asked < COUNTERS_A_TRIP && rows < PAGE_ROWS;
             done++) {
            walk *next = &walks[asked++];
            *next = (walk){&totals_table[done], window, .start = start, .reached = start - 1};
            ask_for_page(store, next);
            next->voids = db_later(&store->db,
                                   "SELECT number FROM pk_void WHERE counter = %s ORDER BY number",
                                   totals_table[done].counter);
            rows += MIN(totals_table[done].last, PAGE_ROWS);
        }

        db_send(&store->db);
        for (size_t i = 0; i < asked; i++)
            finish(store, &walks[i]);
    }
}
