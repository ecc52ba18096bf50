#include "daemon/store/names/cells.h"

#include "daemon/store/definitions.h"

#include <glib.h>
#include <string.h>

/* Questions without repeats, since a page of rows has far fewer names than cells. */
typedef struct {
    name_question *questions;
    size_t count;
    GHashTable *by_spelling[NAME_KINDS];
} question_list;

static question_list list_new(store *store, size_t most) {
    question_list list = {.questions = store_allocate(store, most * sizeof(name_question))};
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        list.by_spelling[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    return list;
}

static void list_free(question_list *list) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(list->by_spelling[kind]);
}

/* NULL for an empty span. */
static name_question *list_add(store *store, question_list *list, name_kind kind, const char *text,
                               name_span span) {
    if (span.length == 0)
        return NULL;

    char spelling[NAME_SIZE];
    name_span_copy(text, span, spelling);
    name_question *question = g_hash_table_lookup(list->by_spelling[kind], spelling);
    if (question)
        return question;

    question = &list->questions[list->count++];
    *question = (name_question){kind, .spelling = store_keep(store, spelling)};
    g_hash_table_insert(list->by_spelling[kind], (char *)question->spelling, question);
    return question;
}

/* One cell on its way. */
typedef struct {
    name_spans spans;
    name_question *of[NAME_KINDS], *whole;
} cell_reading;

static bool is_own_spelling(store *store, const name_question *question) {
    return text_equal(store_kept_key(store, question->spelling), question->name.key);
}

static bool may_be_code_row(const cell_reading *reading) {
    return reading->spans.as_code[NAME_TYPE].length > 0;
}

/* A name that is known whole stays so, unless the type before its '#' is spelled as its own rows
 * spell it. Even then, a grade-code type keeps the rows that are spelled as its own. */
static bool is_split(store *store, const cell_reading *reading, const json_t *definitions) {
    const name_question *head = reading->of[NAME_TYPE];
    if (!serial_type_splits_rows(json_object_get(definitions, head->name.key)))
        return false;

    const name_question *whole = reading->whole;
    if (!whole || whole->state != NAME_STORED)
        return true;
    if (may_be_code_row(reading) && is_own_spelling(store, whole))
        return false;

    return is_own_spelling(store, head);
}

static void settle_serial_doubts(store *store, const name_cell *cells, cell_reading *readings,
                                 size_t count) {
    question_list list = list_new(store, 2 * count);
    for (size_t i = 0; i < count; i++) {
        cell_reading *each = &readings[i];
        if (each->spans.is_serial && each->spans.whole.length > 0)
            each->of[NAME_TYPE] =
                list_add(store, &list, NAME_TYPE, cells[i].text, each->spans.of[NAME_TYPE]);
    }
    names_look_up(store, list.questions, list.count);

    json_auto_t *definitions = json_object();
    size_t heads = list.count;
    for (size_t i = 0; i < heads; i++)
        json_object_set_new_nocheck(definitions, list.questions[i].name.key, json_null());
    definitions_read_many(store, KIND_SERIAL, definitions);

    /* A definition settles the rest, if the head is in its own spelling. */
    for (size_t i = 0; i < count; i++) {
        const name_question *head = readings[i].of[NAME_TYPE];
        if (!head)
            continue;
        if (is_own_spelling(store, head) && !may_be_code_row(&readings[i]))
            continue;

        name_spans whole = readings[i].spans;
        name_spans_take_whole(&whole);
        readings[i].whole = list_add(store, &list, NAME_TYPE, cells[i].text, whole.of[NAME_TYPE]);
    }
    names_look_up(store, list.questions + heads, list.count - heads);

    for (size_t i = 0; i < count; i++) {
        if (readings[i].of[NAME_TYPE] && !is_split(store, &readings[i], definitions))
            name_spans_take_whole(&readings[i].spans);
    }
    list_free(&list);
}

/* Whether a scope's own tree could have that text. */
static bool has_own_spellings(store *store, const char *text, const name_spans *spans) {
    question_list list = list_new(store, NAME_KINDS);
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        list_add(store, &list, kind, text, spans->of[kind]);
    names_look_up(store, list.questions, list.count);

    bool are_own = true;
    for (size_t i = 0; i < list.count; i++) {
        const name_question *part = &list.questions[i];
        are_own &= part->state == NAME_STORED && is_own_spelling(store, part);
    }

    list_free(&list);
    return are_own;
}

/* Any grade-code type may have scopes, so no definition tells the type A##B from the scope B of A.
 * Where that type is known, its keys and claims must not follow the spelling of A or B. */
static void settle_code_doubts(store *store, const name_cell *cells, cell_reading *readings,
                               size_t count) {
    question_list list = list_new(store, count);
    for (size_t i = 0; i < count; i++) {
        cell_reading *each = &readings[i];
        if (!each->spans.is_serial)
            each->whole = list_add(store, &list, NAME_TYPE, cells[i].text, each->spans.whole);
    }
    if (list.count > 0)
        names_look_up(store, list.questions, list.count);

    for (size_t i = 0; i < count; i++) {
        cell_reading *each = &readings[i];
        if (!each->whole || each->whole->state != NAME_STORED)
            continue;

        if (!has_own_spellings(store, cells[i].text, &each->spans))
            name_spans_take_whole(&each->spans);
    }
    list_free(&list);
}

static bool answer(store *store, question_list *list, cell_mode mode, fault *why) {
    if (mode == CELLS_LOOK_UP) {
        names_look_up(store, list->questions, list->count);
        return true;
    }

    for (size_t i = 0; mode == CELLS_KEEP && i < list->count; i++)
        list->questions[i].apart = true;
    return names_record(store, list->questions, list->count, why);
}

static void fill(store *store, name_cell *cell, const cell_reading *reading, cell_mode mode) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
        const name_question *question = reading->of[kind];
        cell->names[kind] = (name){0};
        if (!question)
            continue;

        bool is_known = question->state == NAME_STORED || question->state == NAME_NEW_SPELLING;
        if (is_known || mode != CELLS_LOOK_UP)
            cell->names[kind] = question->name;
        else
            cell->names[kind] = names_own(store, question->spelling);
    }

    SCOPED_BUFFER resolved = {0};
    name_spans_replace(cell->text, &reading->spans, cell->names[NAME_TYPE].text,
                       cell->names[NAME_SCOPE].text, &resolved);
    cell->resolved = store_keep(store, buffer_text(&resolved));
    cell->is_serial = reading->spans.is_serial;
}

bool cells_resolve(store *store, name_cell *cells, size_t count, cell_mode mode, fault *why) {
    cell_reading *readings = store_allocate(store, count * sizeof *readings);
    for (size_t i = 0; i < count; i++)
        readings[i].spans = name_spans_find(cells[i].place, cells[i].text);
    settle_code_doubts(store, cells, readings, count);
    settle_serial_doubts(store, cells, readings, count);

    question_list list = list_new(store, NAME_KINDS * count);
    for (size_t i = 0; i < count; i++) {
        cell_reading *each = &readings[i];
        for (name_kind kind = 0; kind < NAME_KINDS; kind++)
            each->of[kind] = list_add(store, &list, kind, cells[i].text, each->spans.of[kind]);

        if (each->of[NAME_TYPE])
            each->of[NAME_TYPE]->is_serial |= each->spans.is_serial;
    }

    bool answered = answer(store, &list, mode, why);
    for (size_t i = 0; answered && i < count; i++)
        fill(store, &cells[i], &readings[i], mode);

    list_free(&list);
    return answered;
}
