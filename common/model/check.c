#include "common/model/check.h"

#include "common/pkseed.h"

const char *const check_names[CHECK_KINDS] = {"",         "luhn",  "gs1",  "damm",
                                              "verhoeff", "mod11", "mod97"};

typedef struct {
    int count;
    int digits[PKSEED_VALUE_SIZE];
} payload;

static int luhn(const payload *in) {
    int sum = 0;
    for (int i = 0; i < in->count; i++) {
        int weighted = in->digits[i] * ((in->count - i) % 2 ? 2 : 1);
        sum += weighted > 9 ? weighted - 9 : weighted;
    }
    return (10 - sum % 10) % 10;
}

static int gs1(const payload *in) {
    int sum = 0;
    for (int i = 0; i < in->count; i++)
        sum += in->digits[i] * ((in->count - i) % 2 ? 3 : 1);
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
static int compose(int a, int b) {
    return (a < 5 ? a + b : a - b + 10) % 5 + ((a < 5) != (b < 5) ? 5 : 0);
}

static int verhoeff(const payload *in) {
    int state = 0;
    for (int place = 1; place <= in->count; place++) {
        int digit = in->digits[in->count - place];
        for (int times = place % 8; times > 0; times--)
            digit = "1576283094"[digit] - '0';
        state = compose(state, digit);
    }
    return state < 5 ? (5 - state) % 5 : state;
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

char *check_append(check_kind kind, const char *text, char *end) {
    static int (*const methods[CHECK_KINDS])(const payload *) = {NULL,     luhn,  gs1,  damm,
                                                                 verhoeff, mod11, mod97};
    if (kind == CHECK_NONE)
        return end;

    payload in;
    in.count = 0;
    for (; text < end && in.count < PKSEED_VALUE_SIZE; text++)
        if (*text >= '0' && *text <= '9')
            in.digits[in.count++] = *text - '0';

    int check = methods[kind](&in);
    if (kind == CHECK_MOD97) {
        *end++ = (char)('0' + check / 10);
        check %= 10;
    }
    *end = "0123456789X"[check];
    return end + 1;
}
