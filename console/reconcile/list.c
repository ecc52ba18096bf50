/* Reading the application's list. */
#include "console/reconcile/reconciliation.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "console/commands/audit_reader.h"
#include "console/files/cells.h"
#include "console/files/text_file.h"

enum { SETTLE_MS = 3600000 }; /* a younger number's transaction may still be open */
enum { FIRST_FILE = 1 };      /* of the operands, after the type */

/* What tells one number from another. */
static void add_name(reconciliation *self, buffer *out, const char *value, const char *scope) {
    if (self->file.type.scheme.per_scope)
        buffer_add_text(out, scope_names_find(&self->scopes, scope));

    buffer_printf(out, "\t%s", value);
}

listed_number *list_find(reconciliation *self, const char *value, const char *scope) {
    SCOPED_BUFFER name = {0};
    add_name(self, &name, value, scope);

    return g_hash_table_lookup(self->by_name, name.data);
}

listed_counter *list_find_counter(reconciliation *self, const char *row, const char *scope) {
    counter_parts parts = {.name = {.period = ""}};
    if (strlen(row) > strlen(self->type))
        counter_split(KIND_SERIAL, row, &parts);

    g_autofree char *name =
        g_strdup_printf("%s\t%s", parts.name.period, scope_names_find(&self->scopes, scope));
    return g_hash_table_lookup(self->counters, name);
}

static listed_counter *counter_named(reconciliation *self, const char *period, const char *scope) {
    char *name = g_strdup_printf("%s\t%s", period, scope);
    listed_counter *counter = g_hash_table_lookup(self->counters, name);
    if (counter) {
        g_free(name);
        return counter;
    }

    counter = g_new(listed_counter, 1);
    *counter = (listed_counter){.lowest = INT64_MAX};
    g_hash_table_insert(self->counters, name, counter);
    return counter;
}

/* NULL if the type does not now print such a value. */
static listed_counter *counter_of(reconciliation *self, const char *value, const char *scope,
                                  int64_t *number) {
    const timeline *line = series_lines_of(&self->lines, scope_names_find(&self->scopes, scope));
    if (!line)
        return NULL;

    value_reading reading;
    const serial_type *stage = series_line_read(line, value, *scope ? scope : NULL, &reading);
    if (!stage)
        return NULL;

    /* The value may print its scope, whose ranges are known only now. */
    bool is_ranged = stage->ranges;
    const char *name = scope_names_find(&self->scopes, reading.scope);
    line = series_lines_of(&self->lines, name);
    if (!line)
        return NULL;

    const granted_range *range = timeline_range_holding(line, reading.number);
    if (is_ranged && !range)
        return NULL;
    if (is_ranged)
        granted_period(range, reading.period);

    listed_counter *counter = counter_named(self, reading.period, name);
    counter->floor = timeline_bounds(line, reading.period).floor;
    *number = reading.number;
    return counter;
}

bool list_surrounds(reconciliation *self, const char *value, const char *scope) {
    int64_t number;
    const listed_counter *counter = counter_of(self, value, scope, &number);
    if (!counter)
        return false;

    return counter->lowest < number && number < counter->highest;
}

/* Copies the row, and its strings too. */
static void keep_listed(reconciliation *self, const listed_number *row) {
    listed_number *kept = g_memdup2(row, sizeof *row);
    kept->value = g_string_chunk_insert(self->text, row->value);
    kept->scope = g_string_chunk_insert_const(self->text, row->scope);
    kept->key = g_string_chunk_insert(self->text, row->key);
    g_ptr_array_add(self->listed, kept);

    kept->counter = counter_of(self, row->value, row->scope, &kept->number);
    if (kept->counter) {
        kept->counter->lowest = MIN(kept->counter->lowest, kept->number);
        kept->counter->highest = MAX(kept->counter->highest, kept->number);
    }

    SCOPED_BUFFER name = {0};
    add_name(self, &name, row->value, row->scope);
    char *kept_name = g_string_chunk_insert(self->text, name.data);
    g_hash_table_insert(self->by_name, kept_name, kept);
}

static bool is_same_scope(reconciliation *self, const char *a, const char *b) {
    return text_equal(scope_names_find(&self->scopes, a), scope_names_find(&self->scopes, b));
}

/* A time is on the business day of its own series. */
static bool read_days(reconciliation *self, const char *text, listed_number *row) {
    const char *scope = scope_names_find(&self->scopes, row->scope);
    const timeline *line = series_lines_of(&self->lines, scope);
    if (!line)
        return dates_read(text, self->file.type.zone, row->days);

    int day;
    int64_t unix_ms;
    fault ignored;
    if (!timeline_read_day(line, "date", text, &day, &unix_ms, &ignored))
        return dates_read(text, timeline_on(line, DAY_LAST)->zone, row->days);

    row->days[DAY_FIRST] = day;
    row->days[MONTH_FIRST] = day;
    return true;
}

static void take_row(sheet *sheet, char **cells) {
    reconciliation *self = (reconciliation *)sheet;
    const char *value, *scope;
    if (!serial_file_row(&self->file, cells, &value, &scope))
        return;

    if (self->file.scope && !is_same_scope(self, scope, self->file.scope))
        return;

    listed_number row = {
        .value = value,
        .scope = scope ? scope : "",
        .key = cell_text(cells[SERIAL_KEY]),
        .days = {NO_DAY, NO_DAY},
        .path = sheet->path,
        .line = sheet->line,
    };

    const char *dated = cell_bare(cells[SERIAL_DATE]);
    if (*dated && !read_days(self, dated, &row)) {
        sheet_report(sheet, "'%.60s' is not a date: write it as 2025-02-25", dated);
        return;
    }

    if (list_find(self, row.value, row.scope)) {
        finding_add_at(self, "stored twice", &row, NULL);
        self->is_doubtful = true;
        return;
    }

    keep_listed(self, &row);
}

static void report_at(sheet *sheet, const listed_number *row, const char *problem) {
    sheet->path = row->path;
    sheet->line = row->line;
    sheet_report(sheet, "%s: write dates as 2025-02-25", problem);
}

static void choose_date_order(sheet *sheet) {
    reconciliation *self = (reconciliation *)sheet;
    const listed_number *proof[DATE_ORDERS] = {0};
    const listed_number *ambiguous = NULL;

    for (guint i = 0; i < self->listed->len; i++) {
        const listed_number *row = self->listed->pdata[i];
        if (row->days[DAY_FIRST] == row->days[MONTH_FIRST])
            continue;

        if (row->days[MONTH_FIRST] == NO_DAY)
            proof[DAY_FIRST] = row;
        else if (row->days[DAY_FIRST] == NO_DAY)
            proof[MONTH_FIRST] = row;
        else
            ambiguous = row;
    }

    self->order = proof[MONTH_FIRST] ? MONTH_FIRST : DAY_FIRST;
    if (proof[DAY_FIRST] && proof[MONTH_FIRST])
        report_at(sheet, proof[MONTH_FIRST], "this date has the month first, and others the day");
    else if (ambiguous && !proof[self->order])
        report_at(sheet, ambiguous, "nothing tells whether the day or the month comes first");
}

static void note_earlier_numbers(reconciliation *self, const json_t *summary) {
    bool splits_rows = serial_type_splits_rows(json_object_get(summary, "definition")) ||
                       json_object_get(summary, "definitions");
    json_auto_t *counters = audit_counters(summary);
    const json_t *counter;
    size_t index;

    json_array_foreach (counters, index, counter) {
        counter_parts parts;
        bool has_parts = counter_split(KIND_SERIAL, get_text(counter, "counter", ""), &parts);
        const char *period = has_parts && splits_rows ? parts.name.period : "";

        listed_counter *own = counter_named(self, period, get_text(counter, "scope", ""));
        own->last_earlier = get_number(counter, "last_earlier", 0);
    }
}

/* False for a pipe, which is as new as what is written into it. */
static bool stat_file(const char *path, struct stat *about) {
    int failed;
    if (text_file_is_input(path))
        failed = fstat(STDIN_FILENO, about);
    else
        failed = stat(path, about);

    return !failed && S_ISREG(about->st_mode);
}

static int64_t age_of_oldest_file(const invocation *call) {
    int64_t age_ms = 0;

    for (size_t i = FIRST_FILE; operand(call, i); i++) {
        struct stat about;
        if (!stat_file(operand(call, i), &about))
            continue;

        int64_t written_ms = (int64_t)about.st_mtim.tv_sec * 1000 + about.st_mtim.tv_nsec / 1000000;
        age_ms = MAX(age_ms, wall_ms() - written_ms);
    }

    return age_ms;
}

int list_read(reconciliation *self, const json_t *summary) {
    const invocation *call = self->call;

    const json_t *definition = json_object_get(summary, "definition");
    int status = serial_file_open(&self->file, call, definition, take_row);
    if (status != EXIT_DONE)
        return status;

    self->file.sheet.finish = choose_date_order;
    status = sheet_read_all(&self->file.sheet, call, FIRST_FILE);
    if (status != EXIT_DONE)
        return status;

    note_earlier_numbers(self, summary);

    /* A list knows nothing of what was issued after it was written. */
    int64_t written_ms = get_number(summary, "now_ms", 0) - age_of_oldest_file(call);
    text_time(self->settled_before, written_ms - SETTLE_MS);

    return self->scopes.status;
}
