/* Grade-code rules such as 2|2|2, and the codes that fit them. */
#pragma once

#include "common/model/codes/mask.h"

enum { RULE_LEVELS = 16, RULE_SIZE = 3 * RULE_LEVELS + 1, CODE_LENGTH = 100 };
enum { SEPARATOR_SIZE = 8, LABEL_CHARACTERS = 500, FILL_NUMBERS_MAX = 100000 };

#define CODE_CHARACTERS "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

typedef struct {
    int levels;
    int width[RULE_LEVELS];
    int64_t start[RULE_LEVELS];    /* the first number that the counter of a level may give */
    int64_t max[RULE_LEVELS];      /* and the last */
    uint32_t letters[RULE_LEVELS]; /* as in a level_mask */

    /* The definition's start is 0, and `start` here is 1. No counter gives a level's zero, since
     * 0 in its row means that it has given nothing. That code is recorded by itself, as one that is
     * claimed by hand is. */
    bool from_zero[RULE_LEVELS];

    char separators[RULE_LEVELS][SEPARATOR_SIZE]; /* before each level */
    bool has_masks; /* they were given, though they may be all digits */
    bool require_parent;
    bool padded;
    bool registered;
    bool fills;
    bool exact_scopes; /* letter case makes another scope */
} rule;

bool rule_parse(const char *text, rule *parsed, fault *why);
bool rule_recognise(const char *text, rule *parsed); /* the same, without a message */

/* Reads the fields of rule.define. */
bool rule_from_json(const json_t *object, rule *parsed, fault *why);
json_t *rule_to_json(const rule *grades);

bool rule_is_sound(const rule *grades, fault *why); /* as a whole definition */
bool rule_has_separators(const rule *grades);
bool rule_has_letters(const rule *grades);

static inline level_mask rule_mask(const rule *grades, int level) {
    return (level_mask){grades->width[level], grades->letters[level], grades->from_zero[level]};
}

/* A level's start, as its definition has it. */
static inline int64_t rule_first(const rule *grades, int level) {
    return grades->from_zero[level] ? 0 : grades->start[level];
}

/* Whether a level's codes are just its counter's numbers, in digits. */
static inline bool rule_level_is_plain(const rule *grades, int level) {
    return !grades->letters[level] && !grades->from_zero[level];
}

static inline const char *rule_separator(const rule *grades, int level) {
    return grades->separators[level];
}

/* The one spelling of the rule's first `levels` levels. */
void rule_print(const rule *grades, int levels, char out[RULE_SIZE]);

/* Whether `longer` is `grades`, or `grades` with more levels at its end. */
bool rule_begins(const rule *grades, const rule *longer);

/* The length of a code with this many levels. */
size_t rule_length(const rule *grades, int levels);

/* How many levels a code has; the empty code has none. Fails with bad_parent. */
bool rule_depth(const rule *grades, const char *code, int *depth, fault *why);

/* The number in a code's level (from 0), if a counter could give it; else it is given by hand. */
bool rule_counted_number(const rule *grades, const char *code, int level, int64_t *number);

/* Settles the rule between the type's definition, which may be NULL, and the one in a request. */
bool rule_choose(const char *type, const rule *defined, const char *given, rule *chosen,
                 fault *why);
