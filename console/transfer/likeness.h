/* Which spellings another store took for one, where its export does not say. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each equates all that those before it do. */
typedef enum {
    ALIKE_EXACTLY,
    ALIKE_IN_ASCII_CASE,
    ALIKE_IN_CASE,
    ALIKE_WHEN_FOLDED,
    ALIKE_WITHOUT_ACCENTS,
    LIKENESSES,
} likeness;

/* Equal for texts that are so alike. To be freed. */
char *likeness_key(likeness level, const char *text);

/* Which accents, and on which letters, only its server knows. */
bool likeness_ignores_accents(const char *collation);

/* What it is sure to equate. An unknown collation is "", and is taken for MySQL's usual one. */
likeness likeness_of_collation(const char *collation);

/* As much of that as the rows of pk_seed bear out: a store cannot
 * have two rows that it takes for one. */
likeness likeness_of_store(const char *collation, const GPtrArray *rows);
