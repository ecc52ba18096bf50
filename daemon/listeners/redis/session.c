/* What the commands need of a session: its token, and the order of its replies. */
#include "daemon/listeners/redis/session.h"

#include <stdlib.h>
#include <utlist.h>

void session_schedule(session *self) {
    if (self->is_scheduled)
        return;

    self->is_scheduled = true;
    self->next_scheduled = self->port->scheduled;
    self->port->scheduled = self;
}

void session_authenticate(session *self) {
    const loop *loop = self->port->loop;
    grant *granted = tokens_find(loop_tokens(loop), self->token.data, self->token.length);

    grant_release(self->grant);
    self->grant = grant_hold(granted);
    self->generation = loop_generation(loop);
}

slot *session_add_slot(session *self) {
    slot *added = allocate(sizeof *added);
    DL_APPEND(self->slots, added);
    self->slot_count++;

    return added;
}

buffer *session_reply(session *self) {
    if (!self->slots)
        return &self->out;

    slot *added = session_add_slot(self);
    added->done = true;

    return &added->text;
}

void session_await_replies(session *self) {
    if (self->slots)
        self->awaits_replies = true;
}

static void drop_first_slot(session *self) {
    slot *first = self->slots;
    DL_DELETE(self->slots, first);
    self->slot_count--;

    buffer_free(&first->text);
    free(first);
}

void session_collect_replies(session *self) {
    while (self->slots && self->slots->done) {
        buffer_add(&self->out, buffer_text(&self->slots->text), self->slots->text.length);
        drop_first_slot(self);
    }

    if (!self->slots)
        self->awaits_replies = false;
}

void session_drop_replies(session *self) {
    for (redis_request *each = self->waiting; each; each = each->next)
        each->from = NULL;

    while (self->slots)
        drop_first_slot(self);
}
