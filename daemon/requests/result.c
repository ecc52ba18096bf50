#include "daemon/requests/result.h"

#include "common/base/text.h"

static int append(const char *text, size_t size, void *out) {
    buffer_add(out, text, size);
    return 0;
}

static void add_members(buffer *out, const json_t *object) {
    if (json_object_size(object) == 0)
        return;

    buffer_add(out, ",", 1);
    json_dump_callback(object, append, out, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(15));
}

/* Values are printed straight into the text, without a JSON tree. */
static void add_values(const result *result, buffer *out) {
    buffer_add_text(out, ",\"ids\":[");
    for (size_t i = 0; i < result->run_count; i++)
        shape_add_run(result->shape, result->runs[i].first, result->runs[i].count, out);
    out->data[out->length - 1] = ']'; /* in place of the last comma */
}

void result_add_json(const result *result, const char *tag, buffer *out) {
    buffer_add_text(out, result->status ? "{\"ok\":false" : "{\"ok\":true");

    if (result->status) {
        json_auto_t *refusal =
            json_pack("{ss so sb}", "error", pkseed_status_name(result->status), "message",
                      text_json(result->message), "retry", status_allows_retry(result->status));
        add_members(out, refusal);
    } else if (result->run_count > 0) {
        add_values(result, out);
    }

    add_members(out, result->body);

    if (tag) {
        buffer_add_text(out, ",\"tag\":");
        buffer_add_text(out, tag);
    }

    buffer_add(out, "}", 1);
}

const char *result_value(const result *result, int64_t index, char value[PKSEED_VALUE_SIZE]) {
    for (size_t i = 0; i < result->run_count; i++) {
        const run *each = &result->runs[i];
        if (index < each->count) {
            shape_print(result->shape, each->first + index, value);
            return value;
        }

        index -= each->count;
    }

    /* A task puts its values in the body. */
    const json_t *ids = json_object_get(result->body, "ids");
    return json_string_value(json_array_get(ids, (size_t)index));
}

void result_add_text(const result *result, buffer *out) {
    if (result->status) {
        buffer_printf(out, "%s: ", pkseed_status_name(result->status));
        text_add_visible(out, result->message);
        buffer_add(out, "\n", 1);
        return;
    }

    char value[PKSEED_VALUE_SIZE];
    buffer_add_text(out, result_value(result, 0, value));
}
