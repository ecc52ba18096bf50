#include "daemon/listeners/http/tinyid.h"

#include <stdlib.h>

enum { CODE_DONE = 200, CODE_TOKEN = 5, CODE_SYSTEM = 6 };

/* A segment is the numbers after `currentId`, up to `maxId`. Its client asks for the next one when
 * it reaches `loadingId`. */
static void add_segment(const route *route, const result *result, buffer *out) {
    int64_t current = result->runs[0].first - 1;
    int64_t loading = current + TINYID_SEGMENT / 5;
    int64_t last = current + TINYID_SEGMENT;

    if (route->simple)
        buffer_printf(out, "%jd,%jd,%jd,1,0", current, loading, last);
    else
        buffer_printf(
            out, "{\"currentId\":%jd,\"loadingId\":%jd,\"maxId\":%jd,\"delta\":1,\"remainder\":0}",
            current, loading, last);
}

static void add_ids(const result *result, buffer *out) {
    for (const run *each = result->runs; each < result->runs + result->run_count; each++) {
        for (int64_t i = 0; i < each->count; i++) {
            buffer_add_number(out, each->first + i);
            buffer_add(out, ",", 1);
        }
    }

    buffer_cut(out, out->length - 1); /* the last comma */
}

/* It has no way to tell of a refusal but to be empty. */
static void add_simple_reply(const route *route, const result *result, buffer *out) {
    if (result->status)
        buffer_add_text(out, "");
    else if (route->segment)
        add_segment(route, result, out);
    else
        add_ids(result, out);
}

static void add_data(const route *route, const result *result, buffer *out) {
    if (result->status) {
        buffer_add_text(out, "null");
    } else if (route->segment) {
        add_segment(route, result, out);
    } else {
        buffer_add_text(out, "[");
        add_ids(result, out);
        buffer_add_text(out, "]");
    }
}

static int code_of(pkseed_status status) {
    switch (status) {
    case PKSEED_OK:
        return CODE_DONE;
    case PKSEED_FORBIDDEN:
        return CODE_TOKEN;
    default:
        return CODE_SYSTEM;
    }
}

void tinyid_add_reply(const route *route, const result *result, buffer *out) {
    if (route->simple) {
        add_simple_reply(route, result, out);
        return;
    }

    buffer_add_text(out, "{\"data\":");
    add_data(route, result, out);

    json_auto_t *message = text_json(result->status ? result->message : "");
    char *quoted = must_have(json_dumps(message, JSON_ENCODE_ANY));
    buffer_printf(out, ",\"code\":%d,\"message\":%s}", code_of(result->status), quoted);
    free(quoted);
}
