#include "tests/sim/sim.h"

#include <stdio.h>

typedef struct {
    char row[40];
    int64_t below, last;
    int writer;
} commitment;

static buffer commitments;
static json_t *seen;    /* "row number" -> the key that it was given for, or null */
static json_t *answers; /* key -> values */

#define EACH_COMMITMENT(each) \
    for (commitment * (each) = (commitment *)(void *)commitments.data; \
         (char *)(each) != commitments.data + commitments.length; (each)++)

void checker_reset(void) {
    buffer_extend(&commitments, 0);
    buffer_cut(&commitments, 0);
    json_decref(seen);
    json_decref(answers);
    seen = json_object();
    answers = json_object();
}

void checker_row_moved(const char *row, int64_t from, int64_t to, int writer) {
    commitment made = {.below = from, .last = to, .writer = writer};
    sim_trace("store: run %d moves %s from %jd to %jd", writer, row, from, to);
    text_copy(made.row, sizeof made.row, row);
    if (to > from)
        buffer_add(&commitments, (const char *)&made, sizeof made);

    EACH_COMMITMENT(each) {
        if (to < from && text_equal(each->row, row))
            each->last = MIN(each->last, to);
    }
}

static bool is_committed(const char *row, int64_t number, int writer) {
    EACH_COMMITMENT(each) {
        if (number > each->below && number <= each->last &&
            (writer == ANY_WRITER || writer == each->writer) && text_equal(each->row, row))
            return true;
    }
    return false;
}

void checker_value(const char *row, int64_t number, int writer, const char *key) {
    char name[80];
    snprintf(name, sizeof name, "%s %jd", row, number);
    const json_t *earlier = json_object_get(seen, name);
    if (earlier && !text_equal(json_string_value(earlier), key))
        sim_violation("repeat: %s", name);
    if (!is_committed(row, number, writer))
        sim_violation("uncommitted: %s is in no range that run %d committed", name, writer);
    json_object_set_new(seen, name, text_json(key));
}

void checker_key(const char *key, const json_t *values) {
    if (json_object_get(answers, key) && !json_equal(json_object_get(answers, key), values))
        sim_violation("key: %s got other values the second time", key);
    json_object_set_new(answers, key, json_deep_copy(values));
}

void checker_no_holes(const char *row, int64_t last) {
    for (int64_t number = 1; number <= last; number++) {
        char name[80];
        snprintf(name, sizeof name, "%s %jd", row, number);
        if (!json_object_get(seen, name))
            sim_violation("hole: no key was given %s", name);
    }
}
