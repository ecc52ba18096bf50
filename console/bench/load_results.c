#include "console/bench/load_results.h"

#include <stdlib.h>
#include <string.h>

/* Replies are not parsed as JSON, which would take longer than the daemon does to make them. */
#define VALUES_START "{\"ok\":true,\"ids\":[\""

enum { SPANS_MAX = 20000000, BLOCK_BYTES = 128 };

/* The first and last value of a reply. */
typedef struct {
    int64_t type, first, last;
} span;

/* A value in a reply ends at its quote. */
static bool read_number(const char *value, int64_t *number) {
    return text_digits(value, strcspn(value, "\""), number);
}

/* Values that are not plain numbers are told apart by a hash. */
static int64_t hash_of(const char *value) {
    uint64_t hash = 0;
    for (const char *at = value; *at && *at != '"'; at++)
        hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);

    return (int64_t)(hash >> 1);
}

static int64_t count_commas(const char *from, const char *to) {
    int64_t count = 0;

    /* A fixed length, a narrow sum and no branch, so that compilers vectorise it. */
    for (; to - from >= BLOCK_BYTES; from += BLOCK_BYTES) {
        uint8_t found = 0;
        for (int i = 0; i < BLOCK_BYTES; i++)
            found = (uint8_t)(found + (from[i] == ','));
        count += found;
    }

    for (; from < to; from++)
        if (*from == ',')
            count++;

    return count;
}

/* The bracket that ends the reply's values, or NULL if it has fewer than `count`. */
static const char *end_of_values(const char *reply, size_t size, int64_t count) {
    if (!text_starts(reply, VALUES_START))
        return NULL;

    const char *first = reply + strlen(VALUES_START);
    const char *end = memrchr(reply, ']', size);
    if (!end || end <= first)
        return NULL;

    if (count_commas(first, end) + 1 < count)
        return NULL;

    return end;
}

static span span_of(const char *reply, const char *end, int64_t count, int64_t type) {
    const char *first_text = reply + strlen(VALUES_START);
    int64_t first;
    if (!read_number(first_text, &first)) {
        int64_t hash = hash_of(first_text);
        return (span){type, hash, hash};
    }

    const char *closing_quote = end - 1;
    const char *opening_quote = memrchr(reply, '"', (size_t)(closing_quote - reply));
    int64_t last;
    bool numeric = read_number(opening_quote + 1, &last);

    /* A batch that is not one run may have another daemon's numbers inside it. */
    if (!numeric || last - first != count - 1)
        last = first;

    return (span){type, first, last};
}

void load_results_add(load_results *self, const char *reply, size_t size, int64_t count,
                      int64_t type, int64_t took_us) {
    const char *end = end_of_values(reply, size, count);
    if (!end) {
        if (self->errors == 0)
            text_copy(self->first_error, sizeof self->first_error, reply);
        self->errors++;
        return;
    }

    self->requests++;
    self->values += count;

    if (took_us < LATENCY_SLOTS)
        self->by_microsecond[took_us]++;
    else
        self->by_millisecond[MIN(took_us / 1000, LATENCY_SLOTS - 1)]++;

    if (self->requests <= SPANS_MAX) {
        span received = span_of(reply, end, count, type);
        buffer_add(&self->spans, (const char *)&received, sizeof received);
    }
}

static int compare(int64_t a, int64_t b) {
    if (a < b)
        return -1;

    return a > b;
}

static int by_start(const void *left, const void *right) {
    const span *a = left;
    const span *b = right;
    if (a->type != b->type)
        return compare(a->type, b->type);

    return compare(a->first, b->first);
}

static json_int_t sort_and_count_repeats(load_results *self) {
    span *spans = (span *)(void *)self->spans.data;
    size_t count = self->spans.length / sizeof *spans;
    if (count == 0)
        return 0;

    qsort(spans, count, sizeof *spans, by_start);

    json_int_t repeats = 0;
    for (size_t i = 1; i < count; i++)
        if (spans[i].type == spans[i - 1].type && spans[i].first <= spans[i - 1].last)
            repeats++;

    return repeats;
}

static json_int_t percentile_us(const load_results *self, double share) {
    int64_t left = (int64_t)((double)self->requests * share);

    for (json_int_t us = 0; us < LATENCY_SLOTS; us++) {
        left -= self->by_microsecond[us];
        if (left < 0)
            return us;
    }

    for (json_int_t ms = 0; ms < LATENCY_SLOTS; ms++) {
        left -= self->by_millisecond[ms];
        if (left < 0)
            return ms * 1000;
    }

    return 0;
}

static void set_number(json_t *report, const char *name, json_int_t number) {
    json_object_set_new(report, name, json_integer(number));
}

json_t *load_results_report(load_results *self, double seconds) {
    json_int_t repeats = sort_and_count_repeats(self);
    buffer_free(&self->spans);

    json_t *report = json_pack("{sb}", "ok", self->errors + repeats == 0);
    set_number(report, "requests", self->requests);
    set_number(report, "values", self->values);
    set_number(report, "requests_per_second", (json_int_t)((double)self->requests / seconds));
    set_number(report, "values_per_second", (json_int_t)((double)self->values / seconds));

    set_number(report, "p50_us", percentile_us(self, 0.5));
    set_number(report, "p99_us", percentile_us(self, 0.99));
    set_number(report, "p999_us", percentile_us(self, 0.999));

    set_number(report, "errors", self->errors);
    set_number(report, "repeats", repeats);
    if (self->errors > 0)
        json_object_set_new(report, "first_error", text_json(self->first_error));

    return report;
}
