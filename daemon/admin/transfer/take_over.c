/* seed.import: taking counters over from Leaf, Tinyid or Redis. */
#include "daemon/admin/admin.h"

#include "daemon/store/records/seeds.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum { SHOWN = 1000, WARNED = 20 };

typedef struct {
    const char *name;
    const char *table;
    const char *column;       /* of the names; NULL if the rows come with the request */
    int64_t to_last_reserved; /* Leaf's max_id is the first number that is not reserved */
} source;

static const source sources[] = {{"leaf", "leaf_alloc", "biz_tag", -1},
                                 {"tinyid", "tiny_id_info", "biz_type", 0},
                                 {"redis", "redis", NULL, 0}};

static bool set_target(task *task, const source *from, const seed_row *theirs, row_set *set) {
    if (!theirs->name)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "the row 'NULL' cannot be taken over: it has no name");

    fault problem = {PKSEED_BAD_REQUEST, "it has no name"};
    char *copy = db_keep(&task->store->db, theirs->name);
    const char *name = arguments_clean_name(copy, &problem);
    if (!name)
        return fail(&task->why, PKSEED_BAD_REQUEST, "the row '%.200s' cannot be taken over: %.200s",
                    theirs->name, problem.message);

    int64_t margin = task->args->seed.margin;
    int64_t last = MAX(theirs->value, 0) + from->to_last_reserved;

    set->spec = rows_spec_named(name);
    set->target = MIN(last, INT64_MAX - margin) + margin;
    set->needed = true;
    return true;
}

/* The digits of the plain numbers that the other service has issued for a type that prints others.
 * 0 if there are none, or the type simply goes on from them. */
static int foreign_digits(const row_set *set, int64_t last) {
    const serial_type *type = set->spec.serial;
    if (!type || last <= 0)
        return 0;

    bool is_period_or_scope = type->owns_split_rows && strchr(set->spec.row, '#');
    bool goes_on = format_is_plain(&type->scheme.form) && !numbering_is_split(&type->scheme) &&
                   !type->ranges && !type->is_dated;
    if (is_period_or_scope || goes_on)
        return 0;

    return snprintf(NULL, 0, "%jd", last);
}

static bool check_definition(task *task, const row_set *set, const json_t *stored, int digits) {
    if (set->spec.serial->is_dated || set->spec.serial->has_series)
        return fail(
            &task->why, PKSEED_CONFLICT,
            "'%.200s' has dates, scopes or ranges of its own here: take the other service's "
            "counter over under another name, or before you define those",
            set->spec.row);

    if (numbering_could_repeat(&plain_serial.scheme, digits, &set->spec.serial->scheme))
        return fail(&task->why, PKSEED_CONFLICT,
                    "as it is defined here, '%.200s' could print a number that the other service "
                    "has issued: make its format differ in a literal or in length",
                    set->spec.row);

    const json_t *earlier = json_object_get(stored, "earlier");
    if (json_object_size(earlier) >= EARLIER_MAX && !json_object_get(earlier, ""))
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' has used %d formats, which is the limit, and the other service's "
                    "plain numbers would be one more",
                    set->spec.row, EARLIER_MAX);
    return true;
}

/* So that no later format can print them either. */
static void record_plain_numbers(task *task, const row_set *set, json_t *stored, int digits) {
    if (get_number(json_object_get(stored, "earlier"), "", 0) >= digits)
        return;

    json_auto_t *added = json_pack("{s{si}}", "earlier", "", digits);
    json_object_update_recursive(stored, added);
    definitions_write(task->store, task->gate.state.revision, KIND_SERIAL, rows_key(set), stored);
}

static bool keep_types_clear(task *task, row_set **sets, const int64_t *lasts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const row_set *set = sets[i];
        int digits = foreign_digits(set, lasts[i]);
        if (digits == 0)
            continue;

        json_auto_t *stored = definitions_read(task->store, KIND_SERIAL, rows_key(set));
        if (!check_definition(task, set, stored, digits))
            return false;
        record_plain_numbers(task, set, stored, digits);

        bool is_split = numbering_is_split(&set->spec.serial->scheme);
        if (is_split && json_array_size(task->warnings) < WARNED)
            task_warn(task,
                      "'%.200s' counts by period or scope here, so this does not carry it over: "
                      "use 'pkseed continue'",
                      set->spec.row);
    }
    return true;
}

static json_t *commit_and_report(task *task, const char *table, row_set **sets, size_t count) {
    json_t *rows = json_array();
    int raised = 0;
    for (size_t i = 0; i < count; i++) {
        const row_set *set = sets[i];
        raised += set->target > set->value;
        if (i < SHOWN)
            json_array_append_new(rows, json_pack("{so sI sI}", "type", text_json(set->spec.row),
                                                  "was", (json_int_t)set->value, "value",
                                                  (json_int_t)set->target));
    }

    json_int_t margin = task->args->seed.margin;
    if (count > 0)
        task_commit(task, table, NULL, json_pack("{si sI}", "raised", raised, "margin", margin));

    return json_pack("{so sI si sb}", "rows", rows, "counters", (json_int_t)count, "raised", raised,
                     "dry_run", task->args->dry_run);
}

/* A row without a whole `value` gets no name, for which it is refused later. */
static bool read_given(task *task, seed_row **out, size_t *count) {
    const json_t *given = task->args->seed.rows;
    if (!given)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "the source redis needs 'rows', which 'pkseed take-over' reads from it");

    *count = json_array_size(given);
    seed_row *rows = store_allocate(task->store, *count * sizeof *rows);
    for (size_t i = 0; i < *count; i++) {
        const json_t *row = json_array_get(given, i);
        rows[i].value = get_number(row, "value", 0);
        if (json_is_integer(json_object_get(row, "value")))
            rows[i].name = get_text(row, "type", NULL);
    }

    *out = rows;
    return true;
}

static bool read_theirs(task *task, const source *from, const char *table, seed_row **rows,
                        size_t *count) {
    if (!from->column)
        return read_given(task, rows, count);

    return seeds_read_foreign(task->store, table, from->column, rows, count, &task->why);
}

static bool check_only_site(task *task, const source *from, const char *table) {
    if (!text_equal(from->name, "tinyid") || task->args->seed.every_site)
        return true;

    const char *shared = seeds_find_stride(task->store, table);
    if (!shared)
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "'%.200s' has a delta other than 1, so other Tinyid sites issue the IDs "
                "in between, and pkseed issues"
                " them all. Stop every site, and take each one over with 'every_site'",
                shared);
}

static const source *find_source(const char *name) {
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (strcasecmp(sources[i].name, name) == 0)
            return &sources[i];
    }

    return NULL;
}

json_t *take_over(task *task) {
    const seed_arguments *args = &task->args->seed;
    const source *from = find_source(args->source);
    if (!from)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'source' is leaf, tinyid or redis");

    const char *table = args->table ? args->table : from->table;
    seed_row *theirs;
    size_t count;
    if (!read_theirs(task, from, table, &theirs, &count))
        return NULL;
    if (!check_only_site(task, from, table))
        return NULL;

    if (!task_begin(task))
        return NULL;

    row_set **sets = rows_new_sets(task->store, count);
    int64_t *lasts = store_allocate(task->store, count * sizeof *lasts);
    for (size_t i = 0; i < count; i++) {
        if (!set_target(task, from, &theirs[i], sets[i]))
            return NULL;
        lasts[i] = sets[i]->target; /* which the raise replaces with the row's, if that is higher */
    }

    if (from->column)
        definitions_write(task->store, task->gate.state.revision, KIND_TAKEN, from->name, NULL);
    if (!gate_raise(&task->gate, sets, count))
        return NULL;
    if (!keep_types_clear(task, sets, lasts, count))
        return NULL;

    return commit_and_report(task, table, sets, count);
}
