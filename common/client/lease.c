/* Lease mode: numbers come from a range in memory while a thread fetches the next one. */
#include "common/base/text.h"
#include "common/client/client.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { UNSTARTED, STARTING, STARTED };

/* The kernel zeroes this in a forked child, however the fork was made. The child finds an empty
 * range and no thread, and starts afresh. */
typedef struct {
    _Atomic uint64_t next, end; /* `end` is one past the range */
    atomic_int phase;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct {
        char prefix[PKSEED_VALUE_SIZE], suffix[PKSEED_VALUE_SIZE];
        int width;
    } form;                 /* of the range in use */
    json_t *in_use, *spare; /* the reply in use, and the one fetched ahead */
    size_t ranges_used;     /* of `in_use` */
    bool wanted, closing;
    unsigned failures;
    fault failure;
} lease_state;

struct pkseed_lease {
    lease_state *state;
    pkseed_client *settings;
    json_t *request;
};

/* Makes `*client` if there is none yet. */
static pkseed_status fetch(const pkseed_lease *lease, pkseed_client **client, json_t **reply) {
    if (!*client)
        *client = client_copy(lease->settings);
    if (!*client)
        return PKSEED_NO_MEMORY;

    return client_ask(*client, lease->request, PKSEED_REPEATABLE, reply);
}

static void *fetch_ahead(void *argument) {
    pkseed_lease *lease = argument;
    lease_state *state = lease->state;
    pkseed_client *client = NULL;

    pthread_mutex_lock(&state->lock);
    while (!state->closing) {
        if (!state->wanted) {
            pthread_cond_wait(&state->changed, &state->lock);
            continue;
        }

        pthread_mutex_unlock(&state->lock);
        json_t *reply = NULL;
        pkseed_status status = fetch(lease, &client, &reply);
        pthread_mutex_lock(&state->lock);

        if (status == PKSEED_OK) {
            state->spare = reply;
        } else {
            json_decref(reply);
            state->failure = *client_fault();
            state->failures++;
        }

        state->wanted = false;
        pthread_cond_broadcast(&state->changed);
    }
    pthread_mutex_unlock(&state->lock);

    pkseed_close(client);
    return NULL;
}

/* True for the one thread that is to do the starting. The others spin until it has, since there is
 * no lock yet to wait on. */
static bool win_the_start(lease_state *state) {
    for (;;) {
        int phase = UNSTARTED;
        if (atomic_compare_exchange_strong(&state->phase, &phase, STARTING))
            return true;
        if (phase == STARTED)
            return false;

        sched_yield();
    }
}

static bool ensure_started(pkseed_lease *lease) {
    lease_state *state = lease->state;
    if (state->phase == STARTED)
        return true;
    if (!win_the_start(state))
        return true;

    pthread_mutex_init(&state->lock, NULL);
    pthread_cond_init(&state->changed, NULL);

    sigset_t all, before; /* the application's signals are not for our thread */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&state->thread, NULL, fetch_ahead, lease);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (error) {
        state->phase = UNSTARTED;
        return fail(client_fault(), PKSEED_BUSY, "cannot start the lease's thread");
    }

    state->phase = STARTED;
    return true;
}

/* Ranges never overlap, so `next` cannot come back to a number that a stalled thread has read. */
static inline bool take(lease_state *state, int64_t *number) {
    uint64_t next = atomic_load(&state->next);

    while (next < atomic_load(&state->end)) {
        if (atomic_compare_exchange_weak(&state->next, &next, next + 1)) {
            *number = (int64_t)next;
            return true;
        }
    }

    return false;
}

static bool use_next_range(lease_state *state) {
    const json_t *range =
        json_array_get(json_object_get(state->in_use, "ranges"), state->ranges_used);

    int64_t first, last;
    if (!text_number(get_text(range, "first", ""), &first))
        return false;
    if (!text_number(get_text(range, "last", ""), &last))
        return false;

    state->ranges_used++;
    state->next = UINT64_MAX; /* nothing can be taken while the two words disagree */
    state->end = (uint64_t)last + 1;
    state->next = (uint64_t)first;

    return true;
}

static void use_spare(lease_state *state) {
    json_decref(state->in_use);
    state->in_use = state->spare;
    state->spare = NULL;
    state->ranges_used = 0;

    text_copy(state->form.prefix, PKSEED_VALUE_SIZE, get_text(state->in_use, "prefix", ""));
    text_copy(state->form.suffix, PKSEED_VALUE_SIZE, get_text(state->in_use, "suffix", ""));
    state->form.width = (int)get_number(state->in_use, "width", 1);
}

static void want_spare(lease_state *state) {
    if (state->wanted)
        return;

    state->wanted = true;
    pthread_cond_broadcast(&state->changed);
}

/* With the lock held: makes the range in use not empty. */
static pkseed_status refill(lease_state *state) {
    unsigned earlier_failures = state->failures;

    while (state->next >= state->end) {
        if (use_next_range(state))
            break;

        if (state->spare) {
            use_spare(state);
            want_spare(state);
            continue;
        }

        if (state->failures != earlier_failures) {
            *client_fault() = state->failure;
            return state->failure.status;
        }

        want_spare(state);
        pthread_cond_wait(&state->changed, &state->lock);
    }

    return PKSEED_OK;
}

/* With the lock held. Threads that take without it may empty a range as soon as it is there. */
static pkseed_status refill_and_take(lease_state *state, int64_t *number) {
    for (;;) {
        pkseed_status status = refill(state);
        if (status != PKSEED_OK)
            return status;

        if (take(state, number))
            return PKSEED_OK;
    }
}

static void print_value(const lease_state *state, int64_t number, char *value) {
    int length = snprintf(value, PKSEED_VALUE_SIZE, "%s%0*jd%s", state->form.prefix,
                          state->form.width, number, state->form.suffix);
    if (length < 0)
        value[0] = '\0';
}

/* Takes a number, and prints it unless `value` is NULL. */
static pkseed_status take_locked(pkseed_lease *lease, int64_t *number, char *value) {
    lease_state *state = lease->state;
    if (!ensure_started(lease))
        return PKSEED_BUSY;

    pthread_mutex_lock(&state->lock);
    pkseed_status status = refill_and_take(state, number);
    if (status == PKSEED_OK && value)
        print_value(state, *number, value);
    pthread_mutex_unlock(&state->lock);

    return status;
}

pkseed_status pkseed_lease_number(pkseed_lease *lease, int64_t *number) {
    if (take(lease->state, number))
        return PKSEED_OK;

    return take_locked(lease, number, NULL);
}

pkseed_status pkseed_lease_value(pkseed_lease *lease, char value[PKSEED_VALUE_SIZE]) {
    value[0] = '\0';

    int64_t number;
    return take_locked(lease, &number, value);
}

static pkseed_status fetch_first_range(pkseed_lease *lease) {
    lease_state *state = lease->state;
    if (!ensure_started(lease))
        return PKSEED_BUSY;

    pthread_mutex_lock(&state->lock);
    pkseed_status status = refill(state);
    pthread_mutex_unlock(&state->lock);

    return status;
}

static pkseed_status prepare(pkseed_lease *lease, const char *type, const char *scope,
                             int64_t size) {
    const char *pairs[] = {"op", "serial.lease", "type", type, "scope", scope, NULL};
    pkseed_status status = client_request(pairs, &lease->request);
    if (status != PKSEED_OK)
        return status;

    if (!lease->settings)
        return client_no_memory();
    if (json_object_set_new(lease->request, "count", json_integer(size)) != 0)
        return client_no_memory();

    if (madvise(lease->state, sizeof *lease->state, MADV_WIPEONFORK) != 0)
        return REFUSE(PKSEED_FORBIDDEN, "lease mode needs Linux 4.14 or later");

    return fetch_first_range(lease);
}

pkseed_status pkseed_lease_open(const pkseed_client *client, const char *type, const char *scope,
                                int64_t size, pkseed_lease **lease) {
    *lease = NULL;

    pkseed_lease *made = calloc(1, sizeof *made);
    if (!made)
        return client_no_memory();

    made->state =
        mmap(NULL, sizeof *made->state, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (made->state == MAP_FAILED) {
        free(made);
        return client_no_memory();
    }

    made->settings = client_copy(client);
    pkseed_status status = prepare(made, type, scope, size);
    if (status != PKSEED_OK) {
        pkseed_lease_close(made);
        return status;
    }

    *lease = made;
    return PKSEED_OK;
}

void pkseed_lease_close(pkseed_lease *lease) {
    if (!lease)
        return;

    lease_state *state = lease->state;
    if (state->phase == STARTED) {
        pthread_mutex_lock(&state->lock);
        state->closing = true;
        pthread_cond_broadcast(&state->changed);
        pthread_mutex_unlock(&state->lock);

        pthread_join(state->thread, NULL);
        pthread_cond_destroy(&state->changed);
        pthread_mutex_destroy(&state->lock);
    }

    json_decref(state->in_use);
    json_decref(state->spare);
    munmap(state, sizeof *state);

    json_decref(lease->request);
    pkseed_close(lease->settings);
    free(lease);
}
