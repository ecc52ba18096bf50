/* Asking the server how a collation of pk_seed compares names, and giving it a wider one. */
#include "daemon/store/drivers/mysql/parts.h"

#include <string.h>

static void add_as_name(buffer *out, const char *collation, const char *text) {
    int character_set = (int)strcspn(collation, "_");
    buffer_printf(out, "CONVERT(%s USING %.*s) COLLATE %s", text, character_set, collation,
                  collation);
}

/* A character that the table cannot hold would become '?', and equal every other such. The '#'
 * keeps blanks at the end from being ignored, as they are not within a row's name. */
static void add_digest(buffer *out, const char *collation, const char *text) {
    SCOPED_BUFFER marked = {0};
    SCOPED_BUFFER name = {0};
    buffer_printf(&marked, "CONVERT(CONCAT(%s, '#') USING utf8mb4)", text);
    add_as_name(&name, collation, marked.data);

    buffer_printf(out,
                  "IF(HEX(CONVERT(%s USING utf8mb4)) = HEX(%s), CAST(LEFT(SHA2(CONCAT('%s',"
                  " HEX(WEIGHT_STRING(%s))), 256), 32) AS BINARY), NULL)",
                  name.data, marked.data, collation, name.data);
}

static void add_start(const db *db, buffer *out, const char *mark, int64_t marks) {
    db_add(db, out, "SUBSTRING_INDEX(type, %s, %jd)", mark, marks);
}

/* A code that is in both registers is retired if either says so, and the higher floor holds. */
static void merge_register(db *db, const char *from, const char *to) {
    SCOPED_BUFFER range = {0};
    db_add(db, &range, "name > CONCAT(%s, CHAR(9)) AND name < CONCAT(%s, CHAR(10))", from, from);

    db_later(db,
             "INSERT INTO pk_code SELECT * FROM (SELECT CONCAT(%s, SUBSTR(name, %jd)) AS a,"
             " code AS b, number AS c, label AS d, implied AS e, retired AS f, moved_to AS g"
             " FROM pk_code WHERE %-s) AS other ON DUPLICATE KEY UPDATE"
             " number = GREATEST(number, c), label = COALESCE(label, d),"
             " implied = LEAST(implied, e), retired = GREATEST(retired, f),"
             " moved_to = COALESCE(moved_to, g)",
             to, (int64_t)strlen(from) + 1, range.data);
    db_later(db, "DELETE FROM pk_code WHERE %-s", range.data);
}

static const db_rows *find_merged_names(db *db, const char *collation) {
    return db_query(
        db,
        "SELECT MIN(name), MAX(name) FROM (SELECT kind, name FROM pk_name UNION ALL"
        " SELECT 'row', CAST(CONVERT(type USING utf8mb4) AS BINARY) FROM pk_seed) AS texts"
        " GROUP BY kind, CONVERT(CONCAT(name, '#') USING utf8mb4) COLLATE %-s"
        " HAVING MIN(name) <> MAX(name) LIMIT 1",
        collation);
}

const db_collating mysql_collating = {
    .add_as_name = add_as_name,
    .add_digest = add_digest,
    .add_start = add_start,
    .join_by_digest = "STRAIGHT_JOIN pk_name FORCE INDEX (collated)",
    .update_if_free = "UPDATE IGNORE",
    .merge_register = merge_register,
    .find_merged_names = find_merged_names,
};

/* The utf8mb4 collation that equates the same names, as nearly as there is one. */
static void add_wide_collation(buffer *out, const table_facts *facts) {
    if (text_starts(facts->collation, "utf8") && strstr(facts->collation, "_ci"))
        buffer_printf(out, "utf8mb4%s", strchr(facts->collation, '_'));
    else if (text_starts(facts->collation, "utf8mb4"))
        buffer_add_text(out, facts->collation);
    else if (facts->ignores_case)
        buffer_add_text(out, "utf8mb4_general_ci");
    else
        buffer_add_text(out, "utf8mb4_bin");
}

void mysql_add_widening(const table_facts *facts, buffer *statement, buffer *collation) {
    add_wide_collation(collation, facts);

    buffer_add_text(statement,
                    "ALTER TABLE pk_seed MODIFY value BIGINT NULL, MODIFY version BIGINT NULL");
    if (facts->name_length >= NAME_CHARACTERS && text_starts(facts->collation, "utf8mb4"))
        return;

    buffer_printf(statement, ", MODIFY type VARCHAR(%d) CHARACTER SET utf8mb4 COLLATE %s NOT NULL",
                  NAME_CHARACTERS, collation->data);
}
