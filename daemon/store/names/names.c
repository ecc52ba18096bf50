#include "daemon/store/names/names.h"

#include "daemon/store/names/collation.h"
#include "daemon/store/names/overlaps.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { DIGESTS_A_QUERY = 1000, INSERT_BYTES = 1 << 20 };

/* Lists of known_spelling for each kind, by their digests. */
typedef struct {
    GHashTable *by_digest[NAME_KINDS];
} spelling_index;

/* All that the store has said about some questions. */
typedef struct {
    spelling_index folding, collating;
    collation_question *collation; /* for each question */
    char (*folded)[NAME_DIGEST_SIZE];
} findings;

/* The Java service folds nothing, and shares the rows of types that are not defined. */
static bool plain_types_fold(const store *store) {
    return store->facts.ignores_case || !store->facts.adopted;
}

name names_own(store *store, const char *text) {
    if (!text || !*text)
        return (name){0};

    return (name){store_keep(store, text), store_kept_key(store, text)};
}

static spelling_index index_new(void) {
    spelling_index index;
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        index.by_digest[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    return index;
}

static void index_free(spelling_index *index) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(index->by_digest[kind]);
}

static const known_spelling *index_find(const spelling_index *index, name_kind kind,
                                        const char *digest) {
    if (!digest)
        return NULL;

    return g_hash_table_lookup(index->by_digest[kind], digest);
}

static void index_add(store *store, spelling_index *index, name_kind kind, const char *digest,
                      known_spelling spelling) {
    if (!digest)
        return;

    /* Two slices of one inquiry may bring the same row. */
    spelling.next = index_find(index, kind, digest);
    for (const known_spelling *each = spelling.next; each; each = each->next) {
        if (text_equal(each->spelling, spelling.spelling))
            return;
    }

    known_spelling *added = store_allocate(store, sizeof *added);
    *added = spelling;
    g_hash_table_insert(index->by_digest[kind], (char *)digest, added);
}

/* The rows are a digest and then the spelling_columns. */
static void index_add_rows(store *store, spelling_index *index, const db_rows *rows) {
    for (size_t i = 0; rows && i < rows->count; i++) {
        known_spelling spelling = {db_text(rows, i, 2), db_text(rows, i, 3), db_number(rows, i, 4),
                                   .is_stored = true};

        for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
            if (text_equal(db_text(rows, i, 1), name_kind_names[kind]))
                index_add(store, index, kind, db_text(rows, i, 0), spelling);
        }
    }
}

static const char *spelling_columns(const store *store) {
    if (plain_types_fold(store))
        return "kind, spelling, name, 1";

    return "kind, spelling, name, folds = 1 OR EXISTS (SELECT 1 FROM pk_definition AS defined"
           " WHERE defined.kind IN ('serial', 'rule') AND defined.name = pk_name.name)";
}

/* What a new name would be. A type stays as it is, since another service may count in its row. */
static const char *proposed_text(store *store, const name_question *question) {
    if (question->kind == NAME_TYPE || question->apart)
        return question->spelling;

    char trimmed[NAME_SIZE];
    name_trim(question->spelling, trimmed);
    return store_keep(store, trimmed);
}

static const db_rows *ask_by_folding(store *store, const findings *found, size_t first,
                                     size_t end) {
    SCOPED_BUFFER digests = {0};
    for (size_t i = first; i < end; i++)
        db_add_item(&store->db, &digests, found->folded[i]);

    return db_later(&store->db, "SELECT folded, %-s FROM pk_name WHERE folded IN (%-s)",
                    spelling_columns(store), digests.data);
}

/* One round trip. False if the collation has changed, and nothing has been found. */
static bool find(store *store, const name_question *questions, size_t count, findings *found) {
    found->collation = store_allocate(store, count * sizeof *found->collation);
    found->folded = store_allocate(store, count * sizeof *found->folded);
    for (size_t i = 0; i < count; i++) {
        name_digest(questions[i].spelling, found->folded[i]);
        found->collation[i].text = proposed_text(store, &questions[i]);
        found->collation[i].is_type = questions[i].kind == NAME_TYPE;
    }

    size_t queries = (count + DIGESTS_A_QUERY - 1) / DIGESTS_A_QUERY;
    const db_rows **folding = store_allocate(store, queries * sizeof(db_rows *));
    for (size_t i = 0; i < queries; i++) {
        size_t first = i * DIGESTS_A_QUERY;
        folding[i] = ask_by_folding(store, found, first, MIN(first + DIGESTS_A_QUERY, count));
    }

    collation_inquiry inquiry =
        collation_ask(store, found->collation, count, spelling_columns(store));
    store_send(store);
    if (!collation_take(store, &inquiry))
        return false;

    for (size_t i = 0; i < queries; i++)
        index_add_rows(store, &found->folding, folding[i]);
    for (size_t i = 0; i < inquiry.slices; i++)
        index_add_rows(store, &found->collating, inquiry.spellings[i]);
    return true;
}

void names_refuse(store *store, name_question *question, const fault *why) {
    fault *kept = store_allocate(store, sizeof *kept);
    *kept = *why;
    question->state = NAME_REFUSED;
    question->refusal = kept;
}

static bool is_blank(const char *spelling) {
    g_autofree char *unmarked = g_strndup(spelling, name_length_unmarked(spelling));
    char *folded = name_fold(unmarked);
    bool blank = !*folded;
    free(folded);
    return blank;
}

/* Whoever uses a name can put it back. */
static void note_name(store *store, const name_question *question) {
    note_kind kind = question->kind == NAME_TYPE ? NOTE_TYPE : NOTE_SCOPE;
    store_note(store, kind, question->name.text, "");
}

static void answer(store *store, name_question *question, const findings *found, size_t place) {
    const collation_question *collation = &found->collation[place];
    name_evidence evidence = {
        .spelling = question->spelling,
        .ignores_case = store->facts.ignores_case,
        .apart = question->apart,
        .folding_alike = index_find(&found->folding, question->kind, found->folded[place]),
        .collating_alike = index_find(&found->collating, question->kind, collation->digest),
        .row = collation->row};

    fault why;
    name_choice choice = name_choose(&evidence, &why);
    if (choice.state == NAME_NEW && !question->apart && is_blank(question->spelling)) {
        fault_set(&why, PKSEED_BAD_REQUEST, "'%s' has only blank or invisible characters",
                  name_kind_names[question->kind]);
        choice.state = NAME_REFUSED;
    }

    const char *text = choice.name ? choice.name : collation->text;
    question->state = choice.state;
    question->name = (name){text, store_kept_key(store, text)};
    question->collated = collation->digest;
    question->folds = question->kind == NAME_SCOPE || plain_types_fold(store);
    question->refusal = NULL;
    if (choice.state == NAME_REFUSED)
        names_refuse(store, question, &why);
    if (choice.state == NAME_STORED)
        note_name(store, question);
}

/* So that the questions after it find it. */
static void assume_recorded(store *store, const name_question *question, findings *found,
                            size_t place) {
    if (question->state != NAME_NEW && question->state != NAME_NEW_SPELLING)
        return;

    known_spelling spelling = {question->spelling, question->name.text, .folds = question->folds};
    index_add(store, &found->folding, question->kind, found->folded[place], spelling);
    index_add(store, &found->collating, question->kind, question->collated, spelling);
}

static void answer_all(store *store, name_question *questions, size_t count, bool together) {
    findings found = {.folding = index_new(), .collating = index_new()};
    if (!find(store, questions, count, &found)) {
        collation_follow(store);
        if (!find(store, questions, count, &found))
            db_fail(&store->db, DB_RACE, "the collation of pk_seed is being changed");
    }

    for (size_t i = 0; i < count; i++) {
        answer(store, &questions[i], &found, i);
        if (together)
            assume_recorded(store, &questions[i], &found, i);
    }

    index_free(&found.folding);
    index_free(&found.collating);
}

void names_look_up(store *store, name_question *questions, size_t count) {
    answer_all(store, questions, count, false);
}

void names_resolve(store *store, name_question *questions, size_t count) {
    answer_all(store, questions, count, true);
    overlaps_refuse_new(store, questions, count);
}

static void add_row(store *store, buffer *values, const name_question *question,
                    const char *spelling) {
    char folded[NAME_DIGEST_SIZE];
    name_digest(spelling, folded);

    if (values->length)
        buffer_add_text(values, ",");
    db_add(&store->db, values, "(%s,%s,%s,%jd,%s,%s)", name_kind_names[question->kind], spelling,
           question->name.text, (int64_t)question->folds, folded, question->collated);
}

static void insert_rows(store *store, buffer *values) {
    db_insert(&store->db, WRITE_IF_NEW, "pk_name", "kind, spelling, name, folds, folded, collated",
              values);
    buffer_cut(values, 0);
}

void names_insert(store *store, const name_question *questions, size_t count) {
    SCOPED_BUFFER values = {0};
    for (const name_question *each = questions; each < questions + count; each++) {
        if (each->state == NAME_NEW || each->state == NAME_NEW_SPELLING) {
            add_row(store, &values, each, each->spelling);
            note_name(store, each);
        }
        if (each->state == NAME_NEW && !text_equal(each->spelling, each->name.text))
            add_row(store, &values, each, each->name.text);

        if (values.length > INSERT_BYTES) {
            insert_rows(store, &values);
            store_send(store);
        }
    }
    insert_rows(store, &values);
}

bool names_check(const name_question *questions, size_t count, fault *why) {
    for (size_t i = 0; i < count; i++) {
        if (questions[i].state == NAME_REFUSED) {
            *why = *questions[i].refusal;
            return false;
        }
    }
    return true;
}

bool names_are_settled(const name_question *questions, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (questions[i].state != NAME_STORED)
            return false;
        if (questions[i].is_serial && overlaps_are_hidden(questions[i].name.text))
            return false;
    }
    return true;
}

bool names_record(store *store, name_question *questions, size_t count, fault *why) {
    names_look_up(store, questions, count);
    if (names_are_settled(questions, count))
        return true;

    meta_lock_creation(store);
    names_resolve(store, questions, count);
    if (!names_check(questions, count, why))
        return false;

    names_insert(store, questions, count);
    return true;
}

void names_add_spellings(store *store, name_question *questions, size_t count) {
    db_begin(&store->db);
    meta_lock_creation(store);
    names_look_up(store, questions, count);

    name_question *spellings = store_allocate(store, count * sizeof *spellings);
    size_t added = 0;
    for (size_t i = 0; i < count; i++) {
        if (questions[i].state != NAME_NEW_SPELLING)
            continue;

        spellings[added++] = questions[i];
        questions[i].state = NAME_STORED;
    }

    names_insert(store, spellings, added);
    store_commit(store);
}

json_t *names_list_alike(store *store, int64_t most) {
    const db_rows *rows = db_query(
        &store->db,
        "SELECT DISTINCT folded, kind, name FROM pk_name JOIN (SELECT folded, kind FROM pk_name"
        " WHERE %-s GROUP BY folded, kind HAVING MIN(name) <> MAX(name) LIMIT %jd) AS alike"
        " USING (folded, kind) ORDER BY folded, kind, name",
        plain_types_fold(store) ? "1 = 1" : "folds = 1", most);

    json_t *groups = json_array();
    json_t *group = NULL;
    for (size_t i = 0; i < rows->count; i++) {
        bool goes_on = i > 0 && text_equal(db_text(rows, i, 0), db_text(rows, i - 1, 0)) &&
                       text_equal(db_text(rows, i, 1), db_text(rows, i - 1, 1));
        if (!goes_on) {
            group = json_array();
            json_array_append_new(groups, group);
        }
        json_array_append_new(group, text_json(db_text(rows, i, 2)));
    }
    return groups;
}
