/* Writes replies. Issued values are printed straight into the text, without a JSON tree. */
#include "daemon/generators/engine.h"

#include <stdio.h>

#define VALUES_START "{\"ok\":true,\"ids\":["

static int append(const char *text, size_t size, void *out) {
    buffer_add(out, text, size);
    return 0;
}

static void add_json(buffer *out, const json_t *value) {
    json_dump_callback(value, append, out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static void finish(engine *core, request *r, pkseed_status status) {
    request_unpark(core, r);
    stats_count_request(&core->stats, core->now_ms, r->op, status, r->count,
                        core->hooks.stopwatch_us() - r->began_us);
    r->answered = true;
    r->via->deliver(r, status, &core->room.reply);
    if (!r->held)
        request_free(r);
}

/* The reply so far lacks only its closing brace. */
static void finish_object(engine *core, request *r, pkseed_status status) {
    buffer *out = &core->room.reply;
    const json_t *tag = json_object_get(r->args, "tag");
    if (tag) {
        buffer_add_text(out, ",\"tag\":");
        add_json(out, tag);
    }
    buffer_add(out, "}", 1);
    finish(core, r, status);
}

static void send_object(engine *core, request *r, pkseed_status status, json_t *object) {
    buffer *out = &core->room.reply;
    buffer_cut(out, 0);
    add_json(out, must_have(object));
    buffer_cut(out, out->length - 1);
    json_decref(object);
    finish_object(core, r, status);
}

void request_reply(engine *core, request *r, json_t *body) {
    json_t *object = json_pack("{sb}", "ok", true);
    json_object_update_new(object, must_have(body));
    send_object(core, r, PKSEED_OK, object);
}

void request_fail(engine *core, request *r, const fault *why) {
    const char *name = pkseed_status_name(why->status);
    if (!r->plain) {
        send_object(core, r, why->status,
                    json_pack("{sb ss so sb}", "ok", false, "error", name, "message",
                              text_json(why->message), "retry", status_allows_retry(why->status)));
        return;
    }
    buffer *out = &core->room.reply;
    buffer_cut(out, 0);
    buffer_printf(out, "%s: ", name);
    text_add_visible(out, why->message);
    buffer_add(out, "\n", 1);
    finish(core, r, why->status);
}

void request_refuse(engine *core, request *r, pkseed_status status, const char *format, ...) {
    fault why = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.message, sizeof why.message, format, arguments);
    va_end(arguments);
    request_fail(core, r, &why);
}

void reply_begin_values(engine *core) {
    buffer_cut(&core->room.reply, 0);
}

void reply_add_run(engine *core, const request *r, const shape *form, int64_t first,
                   int64_t count) {
    buffer *out = &core->room.reply;
    if (r->plain) {
        char value[PKSEED_VALUE_SIZE];
        shape_print(form, first, value);
        buffer_add_text(out, value);
        return;
    }
    if (out->length == 0)
        buffer_add(out, VALUES_START, sizeof VALUES_START - 1);
    shape_add_run(form, first, count, out);
}

void reply_send_values(engine *core, request *r) {
    buffer *out = &core->room.reply;
    if (r->plain) {
        finish(core, r, PKSEED_OK);
        return;
    }
    out->data[out->length - 1] = ']'; /* in place of the last comma */
    finish_object(core, r, PKSEED_OK);
}
