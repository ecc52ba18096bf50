/* serial.continue, serial.import and serial.start: going on after numbers that were issued
 * elsewhere. */
#include <string.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/serials/series.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/scopes.h"
#include "daemon/store/records/spellings.h"

bool check_continue(const issuer *issuer, task *task) {
    const serial_arguments *args = &task->args->serial;
    if (!serial_name_is_free(issuer->catalog, args->type, &task->why))
        return false;

    const definition *known = catalog_find(issuer->catalog, KIND_SERIAL, args->type);
    const serial_type *type = known && !known->unreadable ? &known->as.serial : &plain_serial;
    value_reading reading = {0};
    if (!args->value ||
        numbering_read(&type->scheme, &type->key, args->value, args->scope, &reading))
        series_give_up_caches(issuer, task, args->type, args->value ? reading.scope : NULL);
    return true;
}

/* The counters to move, each with the highest number given for it as its target. */
typedef struct {
    const series *series;
    row_set **sets;
    size_t count;
    json_t *places;        /* in `sets`, by key */
    value_reading reading; /* the last */
} continuation;

static bool add_value(task *task, continuation *all, const char *value, const char *scope) {
    if (!series_read(task, all->series, value, scope, &all->reading))
        return false;

    const char *printed = all->reading.scope;
    if (*printed && (*printed == ' ' || printed[strlen(printed) - 1] == ' ' ||
                     text_has_control(printed) || text_characters(printed) > SCOPE_CHARACTERS))
        return fail(&task->why, PKSEED_BAD_REQUEST, "no request could name the scope of '%.130s'",
                    value);

    row_set *set = series_counter(task, all->series, all->reading.period, printed);
    if (!set)
        return false;

    const char *key = store_kept_key(task->store, set->spec.row);
    size_t place = (size_t)get_number(all->places, key, (int64_t)all->count);
    if (place == all->count) {
        json_object_set_new_nocheck(all->places, key, json_integer((json_int_t)place));
        all->sets[all->count++] = set;
    }
    all->sets[place]->target = MAX(all->sets[place]->target, all->reading.number);
    return true;
}

static bool moves(const row_set *set) {
    return !set->pruned && set->target > rows_base(set);
}

/* The numbers passed over are entered as earlier ones, so that the audit stays whole. */
static bool cover(task *task, const continuation *all) {
    tally *tallies = store_allocate(task->store, all->count * sizeof *tallies);
    ledger_entry **entries = store_allocate(task->store, all->count * sizeof(ledger_entry *));
    size_t used = 0, count = 0;
    for (size_t i = 0; i < all->count; i++) {
        const row_set *set = all->sets[i];
        if (!moves(set))
            continue;

        const char *key = series_counter_key(task, set),
                   *space = series_space(task, all->series, NULL, false);
        entries[count++] = ledger_earlier_entry(task->store, space, key, set->value + 1,
                                                set->target, task->now_ms);
        if (set->value > 0)
            tallies[used++] = (tally){key, .last = set->value};
    }

    tallies_take(task->store, tallies, used, all->series->type.start, NULL);
    for (const tally *each = tallies; each < tallies + used; each++)
        if (each->sums.issued + each->sums.missing > 0)
            return fail(&task->why, PKSEED_CONFLICT,
                        "'%.200s' is gapless, and has numbers that are not void (%jd): going on "
                        "from elsewhere would break the series",
                        each->counter, each->sums.issued + each->sums.missing);

    if (!task->args->dry_run)
        ledger_cover(task->store, entries, count);
    return true;
}

static void settle_spellings(task *task, const continuation *all) {
    scope_book book = scopes_open(task->store);
    for (size_t i = 0; i < all->count; i++)
        scopes_want(task->store, &book, all->sets[i]->spec.row);
    scopes_ask(task->store, &book);

    for (size_t i = 0; i < all->count; i++) {
        all->sets[i]->spec.row = scopes_respell(task->store, &book, all->sets[i]->spec.row);
        scopes_add(task->store, &book, all->sets[i]->spec.row);
    }
    scopes_write(task->store, &book);
    scopes_close(&book);
}

/* Returns how many counters moved, or -1. */
static int move_counters(task *task, continuation *all) {
    const serial_type *type = &all->series->type;
    if (!spellings_check_rows(task->store, all->sets, all->count, &task->why) ||
        !task_lock_counters(task, all->sets, all->count) ||
        (type->mode == MODE_GAPLESS && !cover(task, all)))
        return -1;
    settle_spellings(task, all);

    /* A cached counter that is already past its target may still hold lower numbers, on any daemon.
     */
    int moved = 0;
    bool cached = type->mode == MODE_CACHED;
    for (size_t i = 0; i < all->count; i++) {
        row_set *set = all->sets[i];
        moved += moves(set);
        if (!moves(set) && (!cached || set->value == 0))
            set->target = 0;
    }
    if (!task_raise(task, all->sets, all->count, cached))
        return -1;

    for (size_t i = 0; cached && i < all->count; i++)
        if (all->sets[i]->value > 0)
            task_announce_raise(task, all->sets[i]->id, all->sets[i]->target);
    return moved;
}

static bool begin(task *task, continuation *all, size_t most) {
    task_begin(task);
    *all = (continuation){series_load(task, SERIES_ANY),
                          store_allocate(task->store, most * sizeof(row_set *)),
                          .places = task_hold(task, json_object())};
    return all->series && (!all->series->type.scheme.scrambled ||
                           fail(&task->why, PKSEED_CONFLICT,
                                "'%.200s' is scrambled, so its numbers have no order to go on in: "
                                "give it a format that the earlier values do not fit",
                                all->series->name));
}

json_t *continue_serial(task *task) {
    const serial_arguments *args = &task->args->serial;
    continuation all;
    int moved = begin(task, &all, 1) && add_value(task, &all, args->value, args->scope)
                    ? move_counters(task, &all)
                    : -1;
    if (moved < 0)
        return NULL;

    const row_set *set = all.sets[0];
    int64_t base = MAX(set->target, set->spec.floor - 1);
    char next[PKSEED_VALUE_SIZE];
    shape_print(&all.reading.printed, MIN(base, INT64_MAX - 1) + 1, next);

    task_commit(task, set->moving ? set->spec.row : NULL,
                json_pack("{sI}", "value", (json_int_t)set->value),
                json_pack("{sI}", "value", (json_int_t)set->target));
    return json_pack("{so sI sI so sb sb}", "counter", text_json(set->spec.row), "was",
                     (json_int_t)set->value, "value", (json_int_t)set->target, "next",
                     text_json(base < set->ceiling && !set->pruned ? next : NULL), "changed",
                     moved > 0, "dry_run", task->args->dry_run);
}

json_t *import_serials(task *task) {
    const json_t *rows = task->args->serial.rows, *row;
    continuation all;
    size_t index;
    if (!begin(task, &all, json_array_size(rows)))
        return NULL;

    json_array_foreach (rows, index, row) {
        if (!add_value(task, &all, get_text(row, "last", ""), get_text(row, "scope", NULL)))
            return NULL;
    }

    int moved = move_counters(task, &all);
    if (moved < 0)
        return NULL;

    task_commit(task, moved ? all.series->name : NULL, NULL, json_pack("{si}", "continued", moved));
    return json_pack("{si si so}", "counters", (int)all.count, "continued", moved, "definition",
                     serial_type_to_json(&all.series->type));
}

bool check_start(const issuer *issuer, task *task) {
    return serial_check_numeric(issuer, task->args->serial.type, &task->why);
}

json_t *start_serial(task *task) {
    const series *series = task_begin_issuing(task) ? series_load(task, SERIES_ANY) : NULL;
    row_set *set = series ? series_counter(task, series, "", NULL) : NULL;
    if (!set || !task_lock_counters(task, &set, 1))
        return NULL;
    if (set->found > 0)
        return json_pack("{sb}", "started", false);

    if (series->type.mode == MODE_GAPLESS)
        return task_refuse(task, PKSEED_CONFLICT, "'%.200s' is gapless: use 'pkseed continue'",
                           series->name);
    if (!creation_allowed(task->creation, &set->spec, task->state.created, &task->why) ||
        !spellings_check_rows(task->store, &set, 1, &task->why))
        return NULL;

    set->target = MAX(task->args->serial.after, set->value);
    set->needed = true;
    if (!task_raise(task, &set, 1, false))
        return NULL;

    meta_count_created(task->store, 1);
    task_commit(task, NULL, NULL, NULL);
    return json_pack("{sb}", "started", true);
}
