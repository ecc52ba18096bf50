/* Check characters. */
#pragma once

#include <stddef.h>

/* The ledger stores these numbers. */
typedef enum {
    CHECK_NONE,
    CHECK_LUHN,
    CHECK_GS1,
    CHECK_DAMM,
    CHECK_VERHOEFF,
    CHECK_MOD11,
    CHECK_MOD97,
    CHECK_MOD10R,
    CHECK_731,
    CHECK_KINDS
} check_kind;

extern const char *const check_names[CHECK_KINDS];

static inline size_t check_length(check_kind kind) {
    if (kind == CHECK_NONE)
        return 0;

    return kind == CHECK_MOD97 ? 2 : 1;
}

/* Writes at `end` the check over the digits from `text` to there. Returns the new end. */
char *append_check(check_kind kind, const char *text, char *end);

enum { RF_LENGTH = 2 };

/* Writes at `place` ISO 11649's digits, over the letters and digits from after them to `end`. */
void put_rf_check(char *place, const char *end);
