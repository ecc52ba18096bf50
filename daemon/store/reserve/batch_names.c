#include "daemon/store/reserve/batch_names.h"

#include "daemon/store/names/overlaps.h"
#include "daemon/store/recovery/rewinds.h"

#include <stdlib.h>

bool batch_names_need_check(const reservation *item) {
    if (item->unrecorded)
        return true;

    return item->rows.spec.kind == KIND_SERIAL && overlaps_are_hidden(item->type.text);
}

static bool are_in_doubt(const reservation *item) {
    if (item->rows.spec.kind == KIND_LAYOUT)
        return false;

    return item->rows.found == 0 || batch_names_need_check(item);
}

/* As its row spells it, or "". A type that has no scopes may have '#' in its name. */
static const char *scope_of(store *store, const reservation *item) {
    const counter_spec *spec = &item->rows.spec;
    counter_parts parts;
    bool may_have_one = spec->kind == KIND_RULE || item->scoped;
    if (!may_have_one || !counter_split(spec->kind, spec->row, &parts))
        return "";

    return store_keep(store, parts.name.scope);
}

batch_names batch_names_resolve(store *store, const batch_part *part, bool has_lock) {
    batch_names names = {store_allocate(store, NAME_KINDS * part->count * sizeof(name_question)),
                         store_allocate(store, (part->count + 1) * sizeof(size_t))};
    size_t asked = 0;

    for (size_t i = 0; i < part->count; i++) {
        const reservation *item = &part->items[i];
        bool can_be_answered = has_lock || item->rows.found > 0;
        if (can_be_answered && are_in_doubt(item)) {
            bool is_serial = item->rows.spec.kind == KIND_SERIAL;
            names.questions[asked++] =
                (name_question){NAME_TYPE, item->type.text, .is_serial = is_serial,
                                .lacks_row = item->rows.found == 0};

            const char *scope = scope_of(store, item);
            if (*scope)
                names.questions[asked++] = (name_question){NAME_SCOPE, .spelling = scope};
        }
        names.first[i + 1] = asked;
    }

    if (asked > 0 && has_lock)
        names_resolve(store, names.questions, asked);
    else if (asked > 0)
        names_look_up(store, names.questions, asked);

    return names;
}

bool batch_names_are_settled(const batch_names *names, size_t place) {
    size_t first = names->first[place];
    return names_are_settled(names->questions + first, names->first[place + 1] - first);
}

/* A scope is printed, so even its letter case must be the first spelling's. */
static bool is_misnamed(const name_question *question, const reservation *item) {
    if (question->kind == NAME_TYPE)
        return !name_equal(question->name, item->type);

    return !text_equal(question->name.text, question->spelling);
}

bool batch_names_confirm(const batch_names *names, const batch_part *part, size_t place) {
    reservation *item = &part->items[place];
    for (size_t i = names->first[place]; i < names->first[place + 1]; i++) {
        const name_question *question = &names->questions[i];
        if (question->state == NAME_REFUSED) {
            reservation_refuse(item, question->refusal);
            return false;
        }
        if (!is_misnamed(question, item))
            continue;

        item->outcome = RESERVE_MISNAMED;
        free(item->first_spelling);
        item->first_spelling = NULL;
        if (question->kind == NAME_SCOPE)
            item->first_spelling = duplicate(question->name.text);
        return false;
    }
    return true;
}

bool batch_names_turn_back(store *store, const batch_part *part) {
    batch_names names = batch_names_resolve(store, part, true);
    bool any_misnamed = false;

    for (size_t i = 0; i < part->count; i++) {
        part->items[i].outcome = RESERVE_STALE;
        if (!batch_names_confirm(&names, part, i))
            any_misnamed = true;
    }
    return any_misnamed;
}

/* A key that is replayed, or a segment from a row that is there, uses the names as well. */
static bool uses_names(const reservation *item) {
    if (item->outcome == RESERVE_REFUSED)
        return item->refusal->status == PKSEED_STORE_REWOUND && rewinds_is_rewound(&item->rows);

    if (item->outcome != RESERVED)
        return false;

    return item->rows.moving || item->rows.found > 0;
}

void batch_names_record(store *store, const batch_names *names, const batch_part *part) {
    name_question *used = store_allocate(store, names->first[part->count] * sizeof *used);
    size_t count = 0;

    for (size_t place = 0; place < part->count; place++) {
        if (!uses_names(&part->items[place]))
            continue;

        for (size_t i = names->first[place]; i < names->first[place + 1]; i++)
            used[count++] = names->questions[i];
    }

    names_insert(store, used, count);
}
