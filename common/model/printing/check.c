#include "common/model/printing/check.h"

#include "common/pkseed.h"

#include <stdbool.h>

const char *const check_names[CHECK_KINDS] = {"",      "luhn",  "gs1",    "damm", "verhoeff",
                                              "mod11", "mod97", "mod10r", "731"};

typedef struct {
    int count;
    int digits[PKSEED_VALUE_SIZE];
} payload;

/* The last digit is weighted, and every second one before it. */
static bool is_weighted(const payload *in, int i) {
    return (in->count - i) % 2 == 1;
}

static int luhn(const payload *in) {
    int sum = 0;
    for (int i = 0; i < in->count; i++) {
        int digit = in->digits[i];
        if (is_weighted(in, i))
            digit *= 2;
        if (digit > 9)
            digit -= 9;

        sum += digit;
    }

    return (10 - sum % 10) % 10;
}

static int gs1(const payload *in) {
    int sum = 0;
    for (int i = 0; i < in->count; i++) {
        int weight = is_weighted(in, i) ? 3 : 1;
        sum += in->digits[i] * weight;
    }

    return (10 - sum % 10) % 10;
}

static int damm(const payload *in) {
    static const char quasigroup[10][11] = {"0317598642", "7092154863", "4206871359", "1750983426",
                                            "6123045978", "3674209581", "5869720134", "8945362017",
                                            "9438617205", "2581436790"};

    int state = 0;
    for (int i = 0; i < in->count; i++)
        state = quasigroup[state][in->digits[i]] - '0';

    return state;
}

/* In the symmetries of a pentagon, 0 to 4 are turns and 5 to 9 are flips. */
static bool is_flip(int symmetry) {
    return symmetry >= 5;
}

static int compose(int a, int b) {
    int turns = is_flip(a) ? a - b + 10 : a + b;
    if (is_flip(a) != is_flip(b))
        return turns % 5 + 5;

    return turns % 5;
}

static int invert(int symmetry) {
    if (is_flip(symmetry))
        return symmetry;

    return (5 - symmetry) % 5;
}

static int verhoeff(const payload *in) {
    static const int permutation[10] = {1, 5, 7, 6, 2, 8, 3, 0, 9, 4}; /* it repeats after 8 */

    int state = 0;
    for (int place = 1; place <= in->count; place++) {
        int digit = in->digits[in->count - place];
        for (int times = place % 8; times > 0; times--)
            digit = permutation[digit];

        state = compose(state, digit);
    }

    return invert(state);
}

static int mod11(const payload *in) {
    int state = 0;
    for (int i = 0; i < in->count; i++)
        state = (state + in->digits[i]) * 2 % 11;

    return (12 - state) % 11;
}

static int mod97(const payload *in) {
    int state = 0;
    for (int i = 0; i < in->count; i++)
        state = (state * 10 + in->digits[i]) % 97;

    return 98 - state * 100 % 97;
}

static int mod10r(const payload *in) {
    static const int carries[10] = {0, 9, 4, 6, 8, 2, 7, 1, 3, 5};

    int carry = 0;
    for (int i = 0; i < in->count; i++)
        carry = carries[(carry + in->digits[i]) % 10];

    return (10 - carry) % 10;
}

static int weights_731(const payload *in) {
    static const int weights[3] = {7, 3, 1}; /* from the right */

    int sum = 0;
    for (int place = 0; place < in->count; place++)
        sum += in->digits[in->count - 1 - place] * weights[place % 3];

    return (10 - sum % 10) % 10;
}

static int (*const methods[CHECK_KINDS])(const payload *) = {
    [CHECK_LUHN] = luhn,         [CHECK_GS1] = gs1,         [CHECK_DAMM] = damm,
    [CHECK_VERHOEFF] = verhoeff, [CHECK_MOD11] = mod11,     [CHECK_MOD97] = mod97,
    [CHECK_MOD10R] = mod10r,     [CHECK_731] = weights_731,
};

static void collect_digits(payload *in, const char *text, const char *end) {
    in->count = 0;
    for (const char *at = text; at < end && in->count < PKSEED_VALUE_SIZE; at++) {
        if (*at < '0' || *at > '9')
            continue;

        in->digits[in->count] = *at - '0';
        in->count++;
    }
}

char *append_check(check_kind kind, const char *text, char *end) {
    if (kind == CHECK_NONE)
        return end;

    payload in;
    collect_digits(&in, text, end);
    int check = methods[kind](&in);

    if (kind == CHECK_MOD97) {
        end[0] = (char)('0' + check / 10);
        end[1] = (char)('0' + check % 10);
        return end + 2;
    }

    end[0] = "0123456789X"[check]; /* only mod11 gives 10 */
    return end + 1;
}

/* A letter counts as two digits, from 10 for A. Anything else is passed over. */
static int add_to_mod97(int state, const char *text, const char *end) {
    for (const char *at = text; at < end; at++) {
        if (*at >= '0' && *at <= '9')
            state = (state * 10 + *at - '0') % 97;
        else if (*at >= 'A' && *at <= 'Z')
            state = (state * 100 + *at - 'A' + 10) % 97;
        else if (*at >= 'a' && *at <= 'z')
            state = (state * 100 + *at - 'a' + 10) % 97;
    }

    return state;
}

void put_rf_check(char *place, const char *end) {
    static const char head[] = "RF00"; /* the standard moves it behind the rest */

    int state = add_to_mod97(0, place + RF_LENGTH, end);
    int check = 98 - add_to_mod97(state, head, head + sizeof head - 1);

    place[0] = (char)('0' + check / 10);
    place[1] = (char)('0' + check % 10);
}
