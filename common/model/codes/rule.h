/* Grade-code rules such as 2|2|2, and the codes that fit them. */
#pragma once

#include "common/base/text.h"

enum { RULE_LEVELS = 16, RULE_SIZE = 3 * RULE_LEVELS + 1, CODE_LENGTH = 100 };
enum { SEPARATOR_SIZE = 8, LABEL_CHARACTERS = 500, FILL_NUMBERS_MAX = 100000 };

#define CODE_CHARACTERS "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

typedef struct {
    int levels;
    int width[RULE_LEVELS];
    int64_t start[RULE_LEVELS]; /* the first number that the counter of a level may give */
    int64_t max[RULE_LEVELS];   /* and the last */
    char separators[RULE_LEVELS][SEPARATOR_SIZE]; /* before each level */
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
