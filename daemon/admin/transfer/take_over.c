/* seed.import: taking counters over from Leaf, Tinyid or Redis. */
#include "daemon/admin/admin.h"

#include "daemon/store/records/seeds.h"
#include "daemon/store/records/spellings.h"

#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

enum { SHOWN = 1000, WARNED = 20 };

typedef struct {
    const char *name, *table, *column;
    int64_t to_last_reserved; /* Leaf's max_id is the first number that is not reserved */
} source;

static const source sources[] = {{"leaf", "leaf_alloc", "biz_tag", -1},
                                 {"tinyid", "tiny_id_info", "biz_type", 0},
                                 {"redis", "redis", NULL, 0}};

static bool aim(task *task, const source *from, const seed_row *theirs, row_set *set) {
    fault problem = {PKSEED_BAD_REQUEST, "it has no name"};
    const char *name =
        theirs->name ? arguments_clean_name((char *)store_keep(task->store, theirs->name), &problem)
                     : NULL;
    if (!name)
        return fail(&task->why, PKSEED_BAD_REQUEST, "the row '%.200s' cannot be taken over: %.200s",
                    theirs->name ? theirs->name : "NULL", problem.message);

    /* After a restore, this may be the second time that the same counters are taken over. */
    int64_t margin = rows_add_within(task->args->seed.margin, task->state.margin, INT64_MAX);
    int64_t last = MAX(theirs->value, 0) + from->to_last_reserved;
    set->spec = rows_spec_named(name);
    set->target = MIN(last, INT64_MAX - margin) + margin;
    set->needed = true;
    return true;
}

/* So that no later format can print them either. */
static void record_plain_numbers(task *task, const char *key, const json_t *stored, int digits) {
    if (get_number(json_object_get(stored, "earlier"), "", 0) >= digits)
        return;

    json_auto_t *body = json_deep_copy(stored),
                *added = json_pack("{s{si}}", "earlier", "", digits);
    json_object_update_recursive(body, added);
    definitions_write(task->store, task->state.revision, KIND_SERIAL, key, body);
}

/* The other service issued plain numbers up to `last`, which the type may not follow on from. */
static bool suits_definition(task *task, const json_t *serials, const char *row, int64_t last) {
    const char *key = store_kept_key(task->store, row);
    const json_t *stored = json_object_get(serials, key);
    numbering scheme;
    if (!stored || last <= 0)
        return true;
    if (!numbering_from_json(stored, &scheme, &task->why))
        return false;
    if (format_is_plain(&scheme.form) && !numbering_is_split(&scheme))
        return true;

    int digits = snprintf(NULL, 0, "%jd", last);
    if (numbering_could_repeat(&plain_serial.scheme, digits, &scheme))
        return fail(&task->why, PKSEED_CONFLICT,
                    "as it is defined here, '%.200s' could print a number that the other service "
                    "has issued: make its format differ in a literal or in length",
                    row);

    record_plain_numbers(task, key, stored, digits);
    if (numbering_is_split(&scheme) && json_array_size(task->warnings) < WARNED)
        task_warn(task,
                  "'%.200s' counts by period or scope here, so this does not carry it over: use "
                  "'pkseed continue'",
                  row);
    return true;
}

static json_t *report(task *task, const char *table, row_set **sets, const int64_t *lasts,
                      size_t count) {
    json_auto_t *rows = json_array(), *serials = task_owning_serials(task, sets, count);
    int raised = 0;
    for (size_t i = 0; i < count; i++) {
        const row_set *set = sets[i];
        if (set->target > set->value && !task_may_move(task, serials, set->spec.row))
            return NULL;
        if (!suits_definition(task, serials, set->spec.row, lasts[i]))
            return NULL;

        raised += set->target > set->value;
        if (i < SHOWN)
            json_array_append_new(rows, json_pack("{so sI sI}", "type", text_json(set->spec.row),
                                                  "was", (json_int_t)set->value, "value",
                                                  (json_int_t)set->target));
    }

    if (count > 0) {
        task_announce_raise(task, EVERY_COUNTER, INT64_MAX);
        task_commit(
            task, table, NULL,
            json_pack("{si sI}", "raised", raised, "margin", (json_int_t)task->args->seed.margin));
    }
    return json_pack("{sO sI si sb}", "rows", rows, "counters", (json_int_t)count, "raised", raised,
                     "dry_run", task->args->dry_run);
}

static bool read_given(task *task, seed_row **rows, size_t *count) {
    const json_t *given = task->args->seed.rows;
    *count = json_array_size(given);
    *rows = store_allocate(task->store, *count * sizeof **rows);
    for (size_t i = 0; i < *count; i++) {
        const json_t *row = json_array_get(given, i);
        (*rows)[i] = (seed_row){
            json_is_integer(json_object_get(row, "value")) ? get_text(row, "type", NULL) : NULL,
            get_number(row, "value", 0)};
    }
    return given || fail(&task->why, PKSEED_BAD_REQUEST,
                         "the source redis needs 'rows', which 'pkseed take-over' reads from it");
}

json_t *take_over(task *task) {
    const seed_arguments *args = &task->args->seed;
    const source *from = sources;
    while (from < sources + COUNT_OF(sources) && strcasecmp(from->name, args->source) != 0)
        from++;
    if (from == sources + COUNT_OF(sources))
        return task_refuse(task, PKSEED_BAD_REQUEST, "'source' is leaf, tinyid or redis");

    const char *table = args->table ? args->table : from->table;
    seed_row *theirs;
    size_t count;
    if (!(from->column
              ? seeds_read_foreign(task->store, table, from->column, &theirs, &count, &task->why)
              : read_given(task, &theirs, &count)))
        return NULL;

    const char *shared = text_equal(from->name, "tinyid") && !args->every_site
                             ? seeds_find_stride(task->store, table)
                             : NULL;
    if (shared)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' has a delta other than 1, so other Tinyid sites issue the IDs "
                           "in between, and pkseed issues"
                           " them all. Stop every site, and take each one over with 'every_site'",
                           shared);

    task_begin(task);
    row_set **sets = task_new_sets(task, count);
    int64_t *lasts = store_allocate(task->store, count * sizeof *lasts);
    for (size_t i = 0; i < count; i++) {
        if (!aim(task, from, &theirs[i], sets[i]))
            return NULL;
        lasts[i] = sets[i]->target; /* which the raise replaces with the row's, if that is higher */
    }

    if (from->column)
        definitions_write(task->store, task->state.revision, KIND_TAKEN, from->name, NULL);
    return task_raise(task, sets, count, true) &&
                   spellings_check_rows(task->store, sets, count, &task->why)
               ? report(task, table, sets, lasts, count)
               : NULL;
}
