#include "console/bench/load_results.h"

#include <stdlib.h>
#include <string.h>

#define VALUES_START "{\"ok\":true,\"ids\":[\""

enum { SPANS_MAX = 20000000 };

/* The first and last value of a reply. */
typedef struct {
    int64_t type, first, last;
} span;

/* Values that are not plain numbers are told apart by a hash. */
static int64_t identity(const char *value, bool *numeric) {
    size_t length = strcspn(value, "\"");
    int64_t number;
    uint64_t hash = 0;
    *numeric = text_digits(value, length, &number);
    for (size_t i = 0; !*numeric && i < length; i++)
        hash = (hash ^ (uint8_t)value[i]) * UINT64_C(0x100000001b3);
    return *numeric ? number : (int64_t)(hash >> 1);
}

static int64_t count_commas(const char *from, const char *to) {
    int64_t count = 0;
    for (; to - from >= 128; from += 128) { /* a fixed length, so that compilers vectorise it */
        uint8_t found = 0;
        for (int i = 0; i < 128; i++)
            found = (uint8_t)(found + (from[i] == ','));
        count += found;
    }

    for (; from < to; from++)
        count += *from == ',';
    return count;
}

void tally_reply(tally *self, const char *reply, size_t size, int64_t count, int64_t type,
                 int64_t took_us) {
    const char *first = reply + strlen(VALUES_START);
    const char *end = text_starts(reply, VALUES_START) ? memrchr(reply, ']', size) : NULL;
    if (!end || end <= first || count_commas(first, end) + 1 < count) {
        if (self->errors++ == 0)
            text_copy(self->first_error, sizeof self->first_error, reply);
        return;
    }

    self->requests++;
    self->values += count;
    if (took_us < LATENCY_SLOTS)
        self->fine[took_us]++;
    else
        self->coarse[MIN(took_us / 1000, LATENCY_SLOTS - 1)]++;

    bool numeric;
    const char *last = (const char *)memrchr(reply, '"', (size_t)(end - 1 - reply)) + 1;
    span got = {type, identity(first, &numeric), 0};
    got.last = numeric ? identity(last, &numeric) : got.first;

    /* A batch that is not one run may have another daemon's numbers inside it. */
    if (got.last - got.first != count - 1)
        got.last = got.first;
    if (self->requests <= SPANS_MAX)
        buffer_add(&self->spans, (const char *)&got, sizeof got);
}

static int by_start(const void *left, const void *right) {
    const span *a = left, *b = right;
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static json_int_t count_repeats(tally *self) {
    span *spans = (span *)(void *)self->spans.data;
    size_t count = self->spans.length / sizeof *spans;
    json_int_t repeats = 0;
    if (count > 0)
        qsort(spans, count, sizeof *spans, by_start);
    for (size_t i = 1; i < count; i++)
        repeats += spans[i].type == spans[i - 1].type && spans[i].first <= spans[i - 1].last;
    return repeats;
}

static json_int_t percentile(const tally *self, double share) {
    int64_t left = (int64_t)((double)self->requests * share);
    for (int slot = 0; slot < 2 * LATENCY_SLOTS; slot++) {
        left -= slot < LATENCY_SLOTS ? self->fine[slot] : self->coarse[slot - LATENCY_SLOTS];
        if (left < 0)
            return slot < LATENCY_SLOTS ? slot : (json_int_t)(slot - LATENCY_SLOTS) * 1000;
    }
    return 0;
}

json_t *tally_report(tally *self, double seconds) {
    json_int_t repeats = count_repeats(self);
    buffer_free(&self->spans);
    return json_pack("{sb sI sI sI sI sI sI sI sI sI so*}", "ok", self->errors + repeats == 0,
                     "requests", (json_int_t)self->requests, "values", (json_int_t)self->values,
                     "requests_per_second", (json_int_t)((double)self->requests / seconds),
                     "values_per_second", (json_int_t)((double)self->values / seconds), "p50_us",
                     percentile(self, 0.5), "p99_us", percentile(self, 0.99), "p999_us",
                     percentile(self, 0.999), "errors", (json_int_t)self->errors, "repeats",
                     repeats, "first_error", self->errors ? text_json(self->first_error) : NULL);
}
