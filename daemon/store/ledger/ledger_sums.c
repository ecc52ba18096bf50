/* Entries are walked in order, since a sum could not tell a number with two from a missing one. */
#include "daemon/store/ledger/ledger_sums.h"
#include "common/model/key_terms.h"

#include <sys/param.h>

enum { PAGE_ROWS = 20000, COUNTERS_A_TRIP = 200 };

void ledger_sums_add(ledger_sums *to, const ledger_sums *more) {
    to->issued += more->issued;
    to->voided += more->voided;
    to->earlier += more->earlier;
    to->skipped += more->skipped;
    to->missing += more->missing;

    if (to->doubled == 0)
        to->first_doubled = more->first_doubled;
    to->doubled += more->doubled;

    if (to->lowest == 0)
        to->lowest = more->lowest;
    to->highest = MAX(to->highest, more->highest);
}

/* The columns of a page. The last three are read only if there is a window. */
enum { AT_FIRST, AT_LAST, AT_IS_EARLIER, AT_KEY_START, AT_TERMS, AT_ISSUED, AT_DAY };

typedef struct {
    counter_sums *totals;
    const day_window *window;
    const db_rows *page;
    const db_rows *voids;
    size_t voids_passed;
    int64_t start;
    int64_t reached;
    int last_day;
    ledger_sums undated; /* since the last entry that had a date */
} walk;

#define PAGE_COLUMNS "first_number, last_number, arguments = '', SUBSTR(request_key, 1, 2)"

static void ask_for_page(store *store, walk *self) {
    const char *columns = PAGE_COLUMNS;
    if (self->window)
        columns = PAGE_COLUMNS ", arguments, issued_ms, day";

    self->page = ledger_ask_above(store, columns, self->totals->counter, self->reached, PAGE_ROWS);
}

static void pass_gap(walk *self, int64_t last) {
    if (last <= self->reached)
        return;

    ledger_sums gap = {
        .missing = last - self->reached, .lowest = self->reached + 1, .highest = last};
    ledger_sums_add(&self->undated, &gap);
}

/* Whether any day between the two is within it. */
static bool meets_window(const day_window *window, int one, int other) {
    if (!window)
        return true;

    return MIN(one, other) <= window->to && MAX(one, other) >= window->from;
}

static void pass_day(walk *self, int day) {
    if (meets_window(self->window, self->last_day, day))
        ledger_sums_add(&self->totals->sums, &self->undated);

    self->undated = (ledger_sums){0};
    self->last_day = day;
}

/* Passes those up to `last`, and returns how many are from `first` on. */
static int64_t pass_voids(walk *self, int64_t first, int64_t last) {
    int64_t within = 0;
    while (self->voids_passed < self->voids->count) {
        int64_t number = db_number(self->voids, self->voids_passed, 0);
        if (number > last)
            break;

        if (number >= first)
            within++;
        self->voids_passed++;
    }

    return within;
}

static bool is_skip(const walk *self, size_t row) {
    return text_equal(db_text(self->page, row, AT_KEY_START), SKIPPED_KEY);
}

/* Without a window, dates are not read. */
static int day_of(const walk *self, size_t row) {
    if (!self->window || is_skip(self, row))
        return NO_DAY;

    int day = (int)db_number_or(self->page, row, AT_DAY, NO_DAY);
    if (day != NO_DAY)
        return day;

    const char *terms = db_text(self->page, row, AT_TERMS);
    int64_t issued_ms = db_number(self->page, row, AT_ISSUED);
    return key_terms_day(terms, issued_ms, self->window->zone);
}

static void pass_entry(walk *self, size_t row) {
    int64_t first = MAX(db_number(self->page, row, AT_FIRST), self->start);
    int64_t last = db_number(self->page, row, AT_LAST);
    pass_gap(self, first - 1);

    ledger_sums own = {0};
    own.voided = pass_voids(self, first, last);
    if (first <= self->reached) {
        own.doubled = 1;
        own.first_doubled = first;
    }

    int64_t numbers = last - MAX(first - 1, self->reached);
    self->reached = last;
    if (is_skip(self, row)) {
        own.skipped = numbers - own.voided;
        own.lowest = first;
        own.highest = last;
    } else if (db_number(self->page, row, AT_IS_EARLIER)) {
        own.earlier = numbers - own.voided;
        self->totals->last_earlier = last;
    } else {
        own.issued = numbers - own.voided;
        own.lowest = first;
        own.highest = last;
    }

    int day = day_of(self, row);
    if (day == NO_DAY) {
        ledger_sums_add(&self->undated, &own);
        return;
    }

    pass_day(self, day);
    if (meets_window(self->window, day, day))
        ledger_sums_add(&self->totals->sums, &own);
}

/* True if another page follows. */
static bool pass_page(walk *self) {
    const db_rows *page = self->page;
    bool is_full = page->count == PAGE_ROWS;

    /* Entries that end alike stay on one page, unless they are all that it has. */
    size_t count = page->count;
    if (is_full) {
        int64_t page_end = db_number(page, PAGE_ROWS - 1, AT_LAST);
        while (count > 1 && db_number(page, count - 1, AT_LAST) == page_end)
            count--;
    }

    size_t row = 0;
    while (row < count && db_number(page, row, AT_LAST) <= self->totals->last) {
        pass_entry(self, row);
        row++;
    }

    db_discard(page);
    return is_full && row == count;
}

static void finish(store *store, walk *self) {
    bool more = pass_page(self);
    while (more) {
        ask_for_page(store, self);
        db_send(&store->db);
        more = pass_page(self);
    }

    self->totals->last_day = self->last_day;
    pass_gap(self, self->totals->last);
    pass_day(self, DAY_LAST);
    db_discard(self->voids);
}

static void begin(store *store, walk *self) {
    ask_for_page(store, self);
    self->voids =
        db_later(&store->db, "SELECT number FROM pk_void WHERE counter = %s ORDER BY number",
                 self->totals->counter);
}

/* Small counters share a round trip. */
void ledger_sums_take(store *store, counter_sums *counters, size_t count, int64_t start,
                      const day_window *window) {
    walk walks[COUNTERS_A_TRIP];
    size_t done = 0;

    while (done < count) {
        size_t most = MIN(count - done, COUNTERS_A_TRIP);
        size_t asked = 0;
        int64_t rows = 0;
        while (asked < most && rows < PAGE_ROWS) {
            counter_sums *counter = &counters[done + asked];
            int64_t floor = counter->floor ? counter->floor : start;
            walks[asked] = (walk){counter, window, .start = floor, .reached = floor - 1};
            begin(store, &walks[asked]);
            rows += MIN(MAX(counter->last - floor + 1, 0), PAGE_ROWS);
            asked++;
        }
        db_send(&store->db);

        for (size_t i = 0; i < asked; i++)
            finish(store, &walks[i]);
        done += asked;
    }
}
