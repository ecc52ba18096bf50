#include "daemon/listeners/http/tinyid.h"

#include <stdlib.h>

enum { CODE_DONE = 200, CODE_TOKEN = 5, CODE_SYSTEM = 6 };

/* A segment is the numbers after `currentId`, up to `maxId`. Its client asks for the next one when
 * it reaches `loadingId`. */
static void add_segment(const route *route, const result *result, buffer *out) {
    int64_t current = result->runs[0].first - 1;
    buffer_printf(
        out,
        route->simple
            ? "%jd,%jd,%jd,1,0"
            : "{\"currentId\":%jd,\"loadingId\":%jd,\"maxId\":%jd,\"delta\":1,\"remainder\":0}",
        current, current + TINYID_SEGMENT / 5, current + TINYID_SEGMENT);
}

static void add_ids(const route *route, const result *result, buffer *out) {
    buffer_add_text(out, route->simple ? "" : "[");
    for (const run *each = result->runs; each < result->runs + result->run_count; each++)
        for (int64_t i = 0; i < each->count; i++) {
            buffer_add_number(out, each->first + i);
            buffer_add(out, ",", 1);
        }

    buffer_cut(out, out->length - 1);
    buffer_add_text(out, route->simple ? "" : "]");
}

void tinyid_add_reply(const route *route, const result *result, buffer *out) {
    buffer_add_text(out, route->simple ? "" : "{\"data\":");
    if (result->status)
        buffer_add_text(out, route->simple ? "" : "null");
    else
        (route->segment ? add_segment : add_ids)(route, result, out);
    if (route->simple)
        return;

    json_auto_t *message = text_json(result->status ? result->message : "");
    char *quoted = must_have(json_dumps(message, JSON_ENCODE_ANY));
    buffer_printf(out, ",\"code\":%d,\"message\":%s}",
                  !result->status                      ? CODE_DONE
                  : result->status == PKSEED_FORBIDDEN ? CODE_TOKEN
                                                       : CODE_SYSTEM,
                  quoted);
    free(quoted);
}
