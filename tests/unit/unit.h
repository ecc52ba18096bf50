#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* ours, from fault.h, has the same name */

#include "tests/unit/dice.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test(name)
#define RUN(...) \
    int main(void) { \
        const struct CMUnitTest tests[] = {__VA_ARGS__}; \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL); \
    }

/* Up to `most` of the pieces, joined. */
static inline void random_text(dice *luck, char *out, int most, const char *const *pieces,
                               int count) {
    for (int n = roll(luck, most + 1); n > 0; n--)
        for (const char *at = pieces[roll(luck, count)]; *at; at++)
            *out++ = *at;
    *out = '\0';
}
