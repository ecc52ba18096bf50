/* Where a type and a scope stand in the texts that a store holds. */
#pragma once

#include "common/model/name.h"

typedef enum {
    PLACE_NONE,
    PLACE_TYPE,   /* the whole text */
    PLACE_SCOPE,  /* likewise */
    PLACE_ROW,    /* a counter's row in pk_seed, or that row's key */
    PLACE_ID,     /* the same after pk_seed/; an id in pk_mark has no name */
    PLACE_SERIES, /* TYPE or TYPE##SCOPE, of a serial type */
    PLACE_TREE,   /* the same of a grade-code type, perhaps followed by a tab and more */
    PLACE_SPACE,  /* either of those, after serial/ or rule/ */
} name_place;

typedef struct {
    size_t start, length; /* the length is 0 if there is no such name */
} name_span;

typedef struct {
    name_span of[NAME_KINDS];

    /* A '#' parts a type from its period or scope only if the type has those. Otherwise all
     * of `whole` is one type's name. Its length is 0 where there is no such doubt. */
    name_span whole;
    name_span
        as_code[NAME_KINDS]; /* in place of that, if the whole is a grade-code counter's row */
    bool is_serial;
} name_spans;

name_spans name_spans_find(name_place place, const char *text);

/* Settles the doubt for the whole. */
void name_spans_take_whole(name_spans *spans);

void name_span_copy(const char *text, name_span span, char spelling[NAME_SIZE]);

/* Adds the text with other names in those places. */
void name_spans_replace(const char *text, const name_spans *spans, const char *type,
                        const char *scope, buffer *out);

/* The place in the `name` of a row of pk_definition with this kind. */
name_place name_place_of_definition(const char *kind);
