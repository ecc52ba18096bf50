/* serial.restore: entering gapless numbers that stand on a document, and that the ledger has lost.
 */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/serials/missing.h"

typedef struct {
    const series *series;
    series_value read;
    row_set *counter;
    int64_t base; /* how far it has got. One that was pruned ends where its ledger does. */
    ledger_entry *entry;

    /* Entries that it takes the place of. */
    const ledger_entry **replaced;
    size_t replaced_count;
    bool is_there; /* the ledger has it already */
} restoration;

static bool read_request(task *task, restoration *self) {
    const serial_arguments *args = &task->args->serial;
    const series *series = self->series;
    self->read = (series_value){args->value, .given_scope = task->args->scope.given};
    if (!series_read(task, series, &self->read, 1))
        return false;

    self->counter =
        series_counter(task, self->read.series, self->read.reading.period, self->read.scope);
    if (!self->counter)
        return false;
    if (!gate_lock(&task->gate, &self->counter, 1))
        return false;

    self->base = rows_base(self->counter);
    if (self->counter->pruned)
        self->base = MAX(self->base, ledger_last_number(task->store, rows_key(self->counter)));

    int64_t number = self->read.reading.number;
    int64_t count = task->args->count;
    if (number < self->counter->spec.floor || number - 1 > self->counter->spec.ceiling - count)
        return fail(&task->why, PKSEED_BAD_REQUEST, "'%s' is outside the type's numbers",
                    args->value);

    self->entry = series_new_entry(task, series, rows_key(self->counter), &self->read);
    self->entry->key = args->key;
    self->entry->last = number + (count - 1);
    if (!args->date)
        return true;

    return series_read_day(task, self->read.series, "date", args->date, &self->entry->day);
}

static bool has_key(const ledger_entry *entry, const char *key) {
    char plain[NAME_SIZE];
    ledger_plain_key(entry, plain);
    return text_equal(plain, key);
}

/* A request for several numbers is restored one number at a time. */
static bool is_part_of_same_request(const ledger_entry *other, const ledger_entry *entry) {
    if (other->issued_ms != 0 || !has_key(other, entry->key))
        return false;

    return text_equal(other->prefix, entry->prefix) && text_equal(other->suffix, entry->suffix);
}

/* Goes through the entries that have its numbers, or the ones next to them. */
static bool meet_neighbours(task *task, restoration *self) {
    ledger_entry *entry = self->entry;
    int64_t first = entry->first;
    int64_t last = entry->last;

    ledger_entry *others;
    size_t count = ledger_read_within(task->store, entry->counter, first - 1,
                                      rows_add_within(last, 1, INT64_MAX - 1), &others);
    self->replaced = store_allocate(task->store, count * sizeof(ledger_entry *));

    for (const ledger_entry *other = others; other < others + count; other++) {
        bool overlaps = other->first <= last && other->last >= first;
        bool covers = other->first <= first && other->last >= last;

        if (covers && has_key(other, entry->key)) {
            self->is_there = true;
        } else if (is_part_of_same_request(other, entry)) {
            entry->first = MIN(entry->first, other->first);
            entry->last = MAX(entry->last, other->last);
            entry->day = MAX(entry->day, other->day);
            self->replaced[self->replaced_count++] = other;
        } else if (overlaps && text_starts(other->key, MISSING_KEY)) {
            self->replaced[self->replaced_count++] = other;
        } else if (overlaps) {
            return fail(&task->why, PKSEED_CONFLICT,
                        "the ledger already has '%s', under another key or count",
                        self->read.value);
        }
    }

    return true;
}

/* What the lost request asked for, so that its retry matches. */
static key_terms terms_of(const restoration *self, char day[DAY_SIZE]) {
    const ledger_entry *entry = self->entry;
    text_copy(day, DAY_SIZE, ANY_DATE);
    if (entry->day != NO_DAY)
        calendar_print(entry->day, day);

    bool plain = format_is_plain(&self->read.stage->scheme.form);
    return (key_terms){.kind = KIND_SERIAL,
                       .count = entry->last - entry->first + 1,
                       .width = plain ? entry->width : WIDTH_DEFAULT,
                       .date = day,
                       .scope = self->read.scope.key ? self->read.scope.key : "",
                       .takes_scope = true};
}

static bool is_replaced(const restoration *self, const ledger_entry *entry) {
    for (size_t i = 0; i < self->replaced_count; i++) {
        if (text_equal(self->replaced[i]->key, entry->key))
            return true;
    }

    return false;
}

/* The entry that a retry of the key gets now, or NULL. Where `unique` has changed it may be in the
 * other space, in which the same key can also be another scope's. */
static const ledger_entry *find_holder(task *task, const restoration *self,
                                       const key_terms *terms) {
    const series *series = self->series;
    const ledger_entry *own = ledger_read_key(task->store, self->entry->space, self->entry->key);
    if (own && !is_replaced(self, own))
        return own;
    if (!series->type.keys_moved || !self->read.scope.key)
        return NULL;

    bool per_scope = series->type.scheme.per_scope;
    const char *space = series_space(task, series, self->read.scope, !per_scope);
    const ledger_entry *moved = ledger_read_key(task->store, space, self->entry->key);
    if (moved && key_terms_share_scope(terms, moved->terms, moved->counter))
        return moved;

    return NULL;
}

/* A key that has been given another number since keeps that one, and these become its earlier. */
static bool give_key_and_terms(task *task, restoration *self) {
    char day[DAY_SIZE];
    char printed[TERMS_SIZE];
    key_terms terms = terms_of(self, day);
    key_terms_print(&terms, printed);
    self->entry->terms = store_keep(task->store, printed);

    const ledger_entry *holder = find_holder(task, self, &terms);
    if (!holder)
        return true;
    if (!key_terms_share_scope(&terms, holder->terms, holder->counter))
        return fail(&task->why, PKSEED_CONFLICT, "the key '%.130s' is another scope's",
                    holder->key);

    char later[PKSEED_VALUE_SIZE];
    entry_print(self->series, holder, holder->first, later);

    /* A number that was lost is below its counter, once that is recovered. */
    bool is_past_counter = self->entry->last > self->base;
    if (is_past_counter &&
        !task_check_confirmed(task, PKSEED_CONFLICT, self->read.value,
                              "its key has %s, and would have two numbers", later))
        return false;

    task_warn(task, "its key has since been given %s, which a retry still gets", later);

    SCOPED_BUFFER marked = {0};
    buffer_printf(&marked, "%s" SUPERSEDED_KEY "%s", holder->key, self->read.value);
    self->entry->space = holder->space;
    self->entry->key = store_keep(task->store, marked.data);
    return true;
}

static int64_t count_passed_over(const restoration *self) {
    if (self->is_there)
        return 0;

    return MAX(self->read.reading.number - 1 - self->base, 0);
}

/* The number stands on a document, so a hole is better than issuing it later. */
static bool enter(task *task, restoration *self, int64_t passed_over) {
    const char *value = self->read.value;
    if (passed_over > 0 &&
        !task_check_confirmed(task, PKSEED_CONFLICT, value,
                              "'%s' is past its counter, and would leave %s missing for good",
                              value, text_counted(passed_over, "number").text))
        return false;
    if (!give_key_and_terms(task, self))
        return false;

    row_set *counter = self->counter;
    counter->target = self->entry->last;
    if (!gate_raise(&task->gate, &counter, 1))
        return false;
    if (!gate_restore(&task->gate, counter->spec.serial, self->entry, self->replaced,
                      self->replaced_count))
        return false;

    /* A recovery's margin can take the counter further. */
    int64_t missing = passed_over + MAX(counter->target - MAX(self->entry->last, self->base), 0);
    if ((counter->moving || counter->pruned) && missing > 0)
        task_warn(task, "its counter was behind, and has passed over %s, now missing",
                  text_counted(missing, "number").text);

    if (self->entry->day == NO_DAY)
        task_warn(task, "it has no 'date', so it counts in every month that it could belong to");

    json_t *logged = json_pack("{ss ss ss*}", "key", task->args->serial.key, "type",
                               self->series->named.type.text, "scope", task->args->scope.given);
    task_commit(task, value, NULL, logged);

    missing_review(task, self->series, self->read.scope, counter, self->entry->last);
    return true;
}

json_t *restore_number(task *task) {
    if (!task_begin(task))
        return NULL;

    restoration self = {.series = series_load(task, SERIES_GAPLESS)};
    if (!self.series)
        return NULL;
    if (!read_request(task, &self) || !meet_neighbours(task, &self))
        return NULL;

    int64_t passed_over = count_passed_over(&self);
    if (!self.is_there && !enter(task, &self, passed_over))
        return NULL;

    return json_pack("{ss ss sI sb}", "value", self.read.value, "key", task->args->serial.key,
                     "passed_over", (json_int_t)passed_over, "changed", !self.is_there);
}
