/* What a keyed request asked for. A retry must ask for the same, as far as the type's definition
 * still lets it. */
#pragma once

#include "common/model/counter_name.h"

enum { TERMS_SIZE = 440, DATE_TERM_SIZE = 32 };

/* The date of an entry that was restored from the application's own list. */
#define ANY_DATE "*"

/* A key can have had two numbers: if the first was lost and then restored, or under two spellings
 * of its scope before format 3. All but one of its entries have this and more after their key, so
 * that a retry finds just the one. */
#define SUPERSEDED_KEY "\f"

typedef struct {
    definition_kind kind;
    int64_t count;
    int64_t width;
    const char *date;  /* DAY, DAY@UNIX_SECONDS for a time, or "" if not given */
    const char *scope; /* "" if not given */
    const char *rule;  /* of a grade code; "" for a defined one */
    const char *parent;

    /* As the type is defined now, or the code was asked. */
    bool takes_width;
    bool takes_date;
    bool takes_scope;
} key_terms;

/* As pk_ledger.arguments holds them. */
void key_terms_print(const key_terms *terms, char out[TERMS_SIZE]);

/* Whether `asked` repeats the request that was `stored`, and served from the row `counter`. */
bool key_terms_match(const key_terms *asked, const char *stored, const char *counter);

/* An entry's scope is its counter's, since the terms keep whichever spelling they were given. */
bool key_terms_share_scope(const key_terms *asked, const char *stored, const char *counter);

/* The day that stored terms name, or else the day in the zone on which they were issued. NO_DAY for
 * an entry that no request made. */
int key_terms_day(const char *stored, int64_t issued_ms, const char *zone);
