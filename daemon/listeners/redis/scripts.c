/* There is no Lua here. But Redisson's ID generator is two fixed scripts, and it retries a refusal
 * for ever. So they are known by their SHA-1, and their work is done with counters.
 *
 * Both take two keys: the counter, and one that holds the size of a client's blocks. */
#include "daemon/listeners/redis/session.h"

#include <glib.h>
#include <string.h>
#include <sys/param.h>

enum { KEY_COUNT = 2, COUNTER, BLOCK_SIZE, FIRST_VALUE, SIZE_VALUE }; /* places in the command */
enum { DEFAULT_BLOCK = 5000 };

/* A step that makes no request has replied with an error, and returns false. */
typedef struct {
    const char *digest;
    size_t words;
    bool (*first_step)(session *self, const resp_word *words);
    void (*second_step)(session *self, const resp_word *words);
} script;

static bool start_counter(session *self, const resp_word *words) {
    int64_t first;
    int64_t size;
    if (!counting_read_number(self, words[FIRST_VALUE], &first))
        return false;
    if (!counting_read_number(self, words[SIZE_VALUE], &size))
        return false;

    if (first < 0 || size < 1 || size > LEASE_MAX) {
        resp_add_error(session_reply(self), "BAD_REQUEST",
                       "IDs cannot start below 0, and a block is 1 to %d of them", LEASE_MAX);
        return false;
    }

    counting_start(self, words[COUNTER], MAX(first - 1, 0), AS_SCRIPT_STEP);
    return true;
}

static void keep_block_size(session *self, const resp_word *words) {
    if (!self->script.step_succeeded)
        return;

    int64_t size;
    if (counting_read_number(self, words[SIZE_VALUE], &size))
        counting_start(self, words[BLOCK_SIZE], size, AS_STARTED);
}

static bool read_block_size(session *self, const resp_word *words) {
    counting_read(self, words[BLOCK_SIZE], AS_SCRIPT_NUMBER);
    return true;
}

/* The client goes by the size in the reply, so any will do where its own cannot be read. */
static void take_block(session *self, const resp_word *words) {
    int64_t size = MIN(self->script.number, LEASE_MAX);
    if (size == 0)
        size = DEFAULT_BLOCK;

    counting_take(self, words[COUNTER], size, AS_BLOCK);
}

static const script scripts[] = {
    {"3c1028765bf9c80606aa6fce12132bf9e3d5a9a1", 7, start_counter, keep_block_size}, /* tryInit */
    {"e57ac7b74498ebd39874c49d73184be9513f8789", 5, read_block_size, take_block},    /* nextId */
};

static const script *find_by_digest(resp_word digest) {
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        if (resp_is(digest, scripts[i].digest))
            return &scripts[i];

    return NULL;
}

static const script *find_by_text(resp_word text) {
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)text.text, text.size);

    return find_by_digest((resp_word){digest, strlen(digest)});
}

static void refuse(session *self, const char *code) {
    resp_add_error(session_reply(self), code,
                   "pkseed runs no scripts but those of Redisson's ID generator: use INCR");
}

static void run_step(session *self, const script *known, const resp_word *words, size_t count) {
    if (self->script.half_done) {
        self->script.half_done = false;
        known->second_step(self, words);
        return;
    }

    if (count != known->words || !resp_is(words[KEY_COUNT], "2")) {
        resp_add_error(session_reply(self), "ERR", "wrong number of arguments for that script");
        return;
    }

    self->script.step_succeeded = false;
    self->script.number = 0;
    self->script.half_done = known->first_step(self, words);
}

void run_eval(session *self, const resp_word *words, size_t count) {
    const script *known = find_by_text(words[1]);

    if (known)
        run_step(self, known, words, count);
    else
        refuse(self, "ERR");
}

void run_evalsha(session *self, const resp_word *words, size_t count) {
    const script *known = find_by_digest(words[1]);

    if (known)
        run_step(self, known, words, count);
    else
        refuse(self, "NOSCRIPT");
}

void run_script(session *self, const resp_word *words, size_t count) {
    const script *known = NULL;
    if (count == 3 && resp_is(words[1], "load"))
        known = find_by_text(words[2]);

    if (known)
        resp_add_text(session_reply(self), known->digest);
    else
        refuse(self, "ERR");
}
