#include "daemon/store/names/collation.h"

#include <glib.h>
#include <string.h>

/* A row of pk_name whose digest shows which collation made all the others. */
#define PROBE_KIND "collation"
#define PROBE "Aa9"

bool collation_equates_more(const store *store) {
    return store->facts.equates_more;
}

/* Adds the SQL text as it would be in pk_seed.type. */
static void add_as_name(const store *store, buffer *out, const char *sql) {
    if (collation_equates_more(store))
        store->db.driver->collating->add_as_name(out, store->facts.collation, sql);
    else
        buffer_add_text(out, sql);
}

static void add_digest(const store *store, buffer *out, const char *sql) {
    if (collation_equates_more(store))
        store->db.driver->collating->add_digest(out, store->facts.collation, sql);
    else
        buffer_add_text(out, "NULL");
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

static void add_quoted_name(store *store, buffer *out, const char *text) {
    SCOPED_BUFFER quoted = {0};
    db_add(&store->db, &quoted, "%s", text);
    add_as_name(store, out, quoted.data);
}

/* What follows the last letter or digit, neither of which any collation ignores. */
static const char *ending_of(const char *text) {
    const char *ending = text;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalnum(character) && g_unichar_type(character) != G_UNICODE_MODIFIER_LETTER)
            ending = g_utf8_next_char(at);
    }
    return ending;
}

/* Most collations ignore blanks at the end of a row's name, also before characters that they
 * ignore anywhere. So this adds the shortest start of the text that the table takes for all of it.
 */
static void add_without_ignored_end(store *store, buffer *out, const char *text) {
    SCOPED_BUFFER starts = {0};
    bool may_differ = collation_equates_more(store) && g_utf8_validate(text, -1, NULL);
    for (const char *at = may_differ ? ending_of(text) : ""; *at; at = g_utf8_next_char(at)) {
        if (!g_unichar_isspace(g_utf8_get_char(at)))
            continue;

        g_autofree char *start = g_strndup(text, (size_t)(at - text));
        buffer_add_text(&starts, " WHEN ");
        add_quoted_name(store, &starts, start);
        db_add(&store->db, &starts, " THEN %s", start);
    }
    if (starts.length == 0) {
        db_add(&store->db, out, "%s", text);
        return;
    }

    buffer_add_text(out, "CASE ");
    add_quoted_name(store, out, text);
    db_add(&store->db, out, "%-s ELSE %s END", starts.data, text);
}

static void add_question(store *store, buffer *out, const collation_question *question,
                         size_t place) {
    db_add(&store->db, out, "SELECT %jd AS place, %jd AS wants_row, ", (int64_t)place,
           (int64_t)question->is_type);
    if (question->is_type)
        db_add(&store->db, out, "%s", ROW_TEXT(store, question->text));
    else
        add_without_ignored_end(store, out, question->text);
    buffer_add_text(out, " AS given");
}

static void ask_slice(store *store, collation_inquiry *inquiry, size_t slice, const char *columns) {
    db *db = &store->db;
    size_t size = db->driver->union_parts;
    SCOPED_BUFFER asked = {0};
    for (size_t i = slice * size; i < MIN(inquiry->count, (slice + 1) * size); i++) {
        if (asked.length)
            buffer_add_text(&asked, " UNION ALL ");
        add_question(store, &asked, &inquiry->questions[i], i);
    }

    SCOPED_BUFFER digest = {0};
    SCOPED_BUFFER name = {0};
    SCOPED_BUFFER is_current = {0};
    add_digest(store, &digest, "given");
    add_as_name(store, &name, "given");
    add_is_current(store, &is_current);

    /* Not a subquery: MariaDB would reuse its result for each text that the connection's collation
     * takes for the same. */
    inquiry->answers[slice] = db_later(db,
                                       "SELECT place, %-s, type, %-s FROM (%-s) AS asked"
                                       " LEFT JOIN pk_seed%-s ON wants_row = 1 AND %-s = %-s",
                                       digest.data, is_current.data, asked.data,
                                       store->facts.by_name, store_row_column(store), name.data);

    if (collation_equates_more(store))
        inquiry->spellings[slice] =
            db_later(db,
                     "SELECT collated, %-s FROM (SELECT DISTINCT %-s AS digest FROM (%-s) AS asked)"
                     " AS digests %-s ON collated = digest",
                     columns, digest.data, asked.data, db->driver->collating->join_by_digest);
}

collation_inquiry collation_ask(store *store, collation_question *questions, size_t count,
                                const char *columns) {
    size_t size = store->db.driver->union_parts;
    collation_inquiry inquiry = {questions, count, .slices = (count + size - 1) / size};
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
    if (!collation_equates_more(store) || db_value(db, "SELECT %-s", is_current.data))
        return;

    SCOPED_BUFFER digest = {0};
    add_digest(store, &digest, "spelling");

    SCOPED_BUFFER probe = {0};
    db_add(db, &probe, "(%s,%s,'',0,'')", PROBE_KIND, PROBE);
    db_insert(db, WRITE_IF_NEW, "pk_name", "kind, spelling, name, folds, folded", &probe);
    db_change(db, "%-s pk_name SET collated = %-s", db->driver->collating->update_if_free,
              digest.data);
}

bool collation_check_other(store *store, const char *collation, fault *why) {
    const db_rows *merged = store->db.driver->collating->find_merged_names(&store->db, collation);
    if (merged->count == 0)
        return true;

    return fail(why, PKSEED_CONFLICT,
                "'%.150s' and '%.150s' are apart now, and would be one under %s: alter pk_seed "
                "yourself, with a collation that keeps them apart",
                db_text(merged, 0, 0), db_text(merged, 0, 1), collation);
}
