#include "daemon/store/names/collation.h"

#include <string.h>

/* A row of pk_name whose digest shows which collation made all the others. */
#define PROBE_KIND "collation"
#define PROBE "Aa9"

enum { SLICE = 400 }; /* SQLite joins at most 500 SELECTs */

bool collation_equates_more(const store *store) {
    return store->db.driver->remote && strchr(store->facts.collation, '_');
}

/* Adds the SQL text as it would be in pk_seed.type. */
static void add_as_name(const store *store, buffer *out, const char *sql) {
    const char *collation = store->facts.collation;
    if (!collation_equates_more(store)) {
        buffer_add_text(out, sql);
        return;
    }

    int character_set = (int)strcspn(collation, "_");
    buffer_printf(out, "CONVERT(%s USING %.*s) COLLATE %s", sql, character_set, collation,
                  collation);
}

/* A character that the table cannot hold would become '?', and equal every other such. The '#'
 * keeps blanks at the end from being ignored, as they are not within a row's name. */
static void add_digest(const store *store, buffer *out, const char *sql) {
    if (!collation_equates_more(store)) {
        buffer_add_text(out, "NULL");
        return;
    }

    SCOPED_BUFFER text = {0};
    SCOPED_BUFFER name = {0};
    buffer_printf(&text, "CONVERT(CONCAT(%s, '#') USING utf8mb4)", sql);
    add_as_name(store, &name, text.data);

    buffer_printf(out,
                  "IF(HEX(CONVERT(%s USING utf8mb4)) = HEX(%s), CAST(LEFT(SHA2(CONCAT('%s',"
                  " HEX(WEIGHT_STRING(%s))), 256), 32) AS BINARY), NULL)",
                  name.data, text.data, store->facts.collation, name.data);
}

static void add_is_current(const store *store, buffer *out) {
    if (!collation_equates_more(store)) {
        buffer_add_text(out, "1");
        return;
    }

    buffer_add_text(out,
                    "EXISTS (SELECT 1 FROM pk_name WHERE kind = '" PROBE_KIND "' AND collated = ");
    add_digest(store, out, "'" PROBE "'");
    buffer_add_text(out, ")");
}

static void ask_slice(store *store, collation_inquiry *inquiry, size_t slice, const char *columns) {
    db *db = &store->db;
    SCOPED_BUFFER asked = {0};
    for (size_t i = slice * SLICE; i < MIN(inquiry->count, (slice + 1) * SLICE); i++) {
        const collation_question *question = &inquiry->questions[i];
        if (asked.length)
            buffer_add_text(&asked, " UNION ALL ");
        db_add(db, &asked, "SELECT %jd AS place, %s AS given, %jd AS wants_row", (int64_t)i,
               question->text, (int64_t)question->wants_row);
    }

    SCOPED_BUFFER digest = {0};
    SCOPED_BUFFER name = {0};
    SCOPED_BUFFER is_current = {0};
    add_digest(store, &digest, "given");
    add_as_name(store, &name, "given");
    add_is_current(store, &is_current);

    inquiry->answers[slice] =
        db_later(db,
                 "SELECT place, %-s, CASE WHEN wants_row THEN (SELECT type FROM pk_seed WHERE"
                 " type = %-s) END, %-s FROM (%-s) AS asked",
                 digest.data, name.data, is_current.data, asked.data);

    if (collation_equates_more(store))
        inquiry->spellings[slice] = db_later(
            db,
            "SELECT collated, %-s FROM (SELECT DISTINCT %-s AS digest FROM (%-s) AS asked)"
            " AS digests STRAIGHT_JOIN pk_name FORCE INDEX (collated) ON collated = digest",
            columns, digest.data, asked.data);
}

collation_inquiry collation_ask(store *store, collation_question *questions, size_t count,
                                const char *columns) {
    collation_inquiry inquiry = {questions, count, .slices = (count + SLICE - 1) / SLICE};
    inquiry.answers = store_allocate(store, inquiry.slices * sizeof(db_rows *));
    inquiry.spellings = store_allocate(store, inquiry.slices * sizeof(db_rows *));

    for (size_t slice = 0; slice < inquiry.slices; slice++)
        ask_slice(store, &inquiry, slice, columns);
    return inquiry;
}

bool collation_take(store *store, const collation_inquiry *inquiry) {
    for (size_t slice = 0; slice < inquiry->slices; slice++) {
        const db_rows *answers = inquiry->answers[slice];

        for (size_t i = 0; i < answers->count; i++) {
            if (!db_number(answers, i, 3))
                return false;

            collation_question *question = &inquiry->questions[db_number(answers, i, 0)];
            question->digest = db_text(answers, i, 1);

            bool fits = question->digest || !collation_equates_more(store);
            if (fits && db_text(answers, i, 2))
                question->row = text_trim(db_keep(&store->db, db_text(answers, i, 2)));
        }
    }
    return true;
}

/* The probe is added first, and gets its digest with the rest, so the two cannot disagree. */
void collation_follow(store *store) {
    db *db = &store->db;
    store_describe(store);

    SCOPED_BUFFER is_current = {0};
    add_is_current(store, &is_current);
    if (db_value(db, "SELECT %-s", is_current.data))
        return;

    SCOPED_BUFFER digest = {0};
    add_digest(store, &digest, "spelling");
    db_change(db, "INSERT IGNORE INTO pk_name (kind, spelling, name, folds, folded)"
                  " VALUES ('" PROBE_KIND "', '" PROBE "', '', 0, '')");
    db_change(db, "UPDATE IGNORE pk_name SET collated = %-s", digest.data);
}

bool collation_equates(store *store, const char *a, const char *b) {
    if (!collation_equates_more(store))
        return false;

    SCOPED_BUFFER quoted = {0};
    SCOPED_BUFFER left = {0};
    db_add(&store->db, &quoted, "%s", a);
    add_as_name(store, &left, quoted.data);

    SCOPED_BUFFER right = {0};
    buffer_cut(&quoted, 0);
    db_add(&store->db, &quoted, "%s", b);
    add_as_name(store, &right, quoted.data);

    return db_value(&store->db, "SELECT %-s = %-s", left.data, right.data);
}
