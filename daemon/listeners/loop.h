/* The event loop. It knows no listener by name: each is a listener_kind, and registers its own
 * descriptors. */
#pragma once

#include "daemon/engine/engine.h"
#include "daemon/listeners/tokens.h"

#include <sys/epoll.h>

enum { ENDPOINTS_MAX = 16 };

typedef struct {
    char *items[ENDPOINTS_MAX];
    int count;
    bool from_flags;
} text_list;

typedef struct {
    text_list listen;
    int64_t zeromq_connections;
    char *curve_key_file, *curve_clients_file;
    char *http, *http_token_file, *tokens_file, *http_cert_file, *http_key_file;
    text_list http_hosts;
    bool http_open;
    int64_t http_connections, http_idle_seconds;
    char *redis, *redis_group;
    int64_t redis_connections;
} listener_settings;

typedef struct loop loop;

typedef struct {
    /* Leaves `*self` NULL if the settings do not ask for it, and else adds its addresses to
     * `label`. What it has set is closed even if it fails. */
    bool (*open)(loop *loop, const listener_settings *settings, void **self, buffer *label,
                 fault *why);
    bool (*flush)(void *self);  /* last before sleeping; true if it has more to do at once */
    void (*serve)(void *self);  /* after the watchers, on every turn */
    void (*unlink)(void *self); /* removes its files, before an exit without `close`; may be NULL */
    void (*close)(void *TAKEN self); /* when no request waits */

    /* A reload in two steps, so that one bad file changes nothing. Both may be NULL. */
    bool (*reread)(void *self, const listener_settings *settings, fault *why);
    void (*settle)(void *self, bool keep); /* uses what `reread` has read, or drops it */
} listener_kind;

typedef struct watcher watcher;
struct watcher {
    void (*ready)(watcher *watcher, uint32_t events);
    void *context;
};

loop *loop_new(engine *engine, const listener_settings *settings, fault *why);
bool loop_listen(loop *loop, const listener_kind *kind, const listener_settings *settings,
                 buffer *label, fault *why);
void loop_turn(loop *loop, bool may_sleep, int timeout_ms);
bool loop_reload(loop *loop, const listener_settings *settings, fault *why); /* all or nothing */
void loop_unlink(loop *loop);
void loop_free(loop *TAKEN loop);

engine *loop_engine(const loop *loop);
const tokens *loop_tokens(const loop *loop);
unsigned loop_generation(const loop *loop); /* changes when they do */
void loop_read_clock(loop *loop);           /* for the engine */

/* Starts watching, or changes what is watched for. Closing the descriptor ends it. */
bool loop_watch(loop *loop, int fd, uint32_t events, watcher *watcher, fault *why);
