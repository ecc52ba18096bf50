#include "daemon/engine/series_lookups.h"

#include "common/base/planted.h"
#include "daemon/store/recovery/freeze.h"

#include <stdlib.h>

enum { SERIES_A_TRIP = 2000, RETRY_MS = 100, UNKNOWN_KEPT_MS = 1000 };

typedef struct {
    job job;
    series_lookups *owner;
    store_state known;
    GPtrArray *keys;

    json_t *records; /* by key */
    json_t *added;   /* by the scope's key */
    change_list change_list;
} lookup_job;

void series_lookups_init(series_lookups *lookups, membership *member, size_t most_cached) {
    *lookups = (series_lookups){member, .most_cached = most_cached};
    lookups->wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void series_lookups_free(series_lookups *lookups) {
    g_hash_table_unref(lookups->wanted);
}

bool series_lookups_wait(series_lookups *lookups, const char *key, request *request, fault *why) {
    bool is_first = g_hash_table_add(lookups->wanted, g_strdup(key));
    return request_park_among_others(request, &lookups->waiting, is_first, why);
}

static void index_bodies(json_t *bodies, const json_t *changes) {
    json_object_clear(bodies);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        json_object_set_nocheck(bodies, get_text(change, "key", ""),
                                json_object_get(change, "body"));
    }
}

/* The change list comes last, so that the engine knows of every change that the records rest on. */
static void run_lookups(job *job, store *store) {
    lookup_job *self = (lookup_job *)job;
    const char *const *keys = (void *)self->keys->pdata;
    size_t count = self->keys->len;

    const char **scopes = store_allocate(store, count * sizeof *scopes);
    for (size_t i = 0; i < count; i++)
        scopes[i] = counter_scope_in(keys[i]);

    json_auto_t *records = definitions_as_changes(store, KIND_SERIES, keys, count);
    json_auto_t *added = definitions_as_changes(store, KIND_ADDED, scopes, count);
    change_list_read(store, &self->known, &self->change_list);
    if (!self->change_list.changes) {
        db_fail(&store->db, DB_FAILED, "the daemons are checking in on its server");
        return;
    }

    index_bodies(self->records, records);
    index_bodies(self->added, added);
    json_array_extend(records, added);
    high_water_keep_definitions(store->high_water, &store->db, store->fence, records);
}

static void cache_one(const lookup_job *self, const catalog *catalog, const char *key) {
    char type[NAME_SIZE];
    counter_scope_type(key, type);
    const definition *known = catalog_find_key(catalog, KIND_SERIAL, type);
    if (!known)
        return;

    const json_t *record = NULL;
    if (known->as.serial.has_series && !PLANTED(own_definition_is_not_looked_up))
        record = json_object_get(self->records, key);

    const char *scope = counter_scope_in(key);
    bool is_unknown =
        known->as.serial.known_scopes && *scope && !json_object_get(self->added, scope);
    series_cache_put(catalog->series, key, known->body, record, is_unknown);
}

/* A freeze that waits for an operator is not worth waiting out. */
static void refuse_if_frozen(series_lookups *lookups, const store_state *state) {
    fault why;
    if (state->freeze == FREEZE_NONE || freeze_is_passing(state) || freeze_allows(state, &why))
        return;

    while (lookups->waiting.first)
        request_fail(lookups->waiting.first, &why);
}

static void take_lookups(job *job) {
    lookup_job *self = (lookup_job *)job;
    series_lookups *lookups = self->owner;
    membership *member = lookups->member;
    lookups->under_way = false;

    membership_learn(member, &self->change_list);
    if (job->status == DB_OK) {
        for (size_t i = 0; i < self->keys->len; i++)
            cache_one(self, member->catalog, self->keys->pdata[i]);
    } else {
        lookups->retry_ms = member->room->runtime->now_ms + RETRY_MS;
        requests_note_trouble(member->room, job->error);
        refuse_if_frozen(lookups, &self->change_list.state);
    }
    series_cache_watch(member->catalog->series, false);

    change_list_free(&self->change_list);
    g_ptr_array_unref(self->keys);
    json_decref(self->records);
    json_decref(self->added);
    free(self);

    /* Those that must still wait ask again. */
    g_hash_table_remove_all(lookups->wanted);
    requests_resume(&lookups->waiting);
}

static void start_lookups(series_lookups *lookups) {
    const catalog *catalog = lookups->member->catalog;
    lookup_job *self = allocate(sizeof *self);
    *self = (lookup_job){{.pool = POOL_NAMES, .run = run_lookups, .done = take_lookups},
                         lookups,
                         catalog->state,
                         g_ptr_array_new_with_free_func(g_free),
                         .records = json_object(),
                         .added = json_object()};

    GHashTableIter place;
    void *key;
    g_hash_table_iter_init(&place, lookups->wanted);
    while (self->keys->len < SERIES_A_TRIP && g_hash_table_iter_next(&place, &key, NULL))
        g_ptr_array_add(self->keys, g_strdup(key));

    lookups->under_way = true;
    series_cache_watch(catalog->series, true);
    runtime_submit(lookups->member->room->runtime, &self->job);
}

static void forget_old_answers(series_lookups *lookups) {
    const membership *member = lookups->member;
    series_cache *cache = member->catalog->series;
    int64_t now_ms = member->room->runtime->now_ms;
    if (now_ms < lookups->forget_ms)
        return;

    lookups->forget_ms = now_ms + UNKNOWN_KEPT_MS;
    series_cache_forget_unknown(cache);
    if (series_cache_count(cache) > lookups->most_cached) {
        series_cache_forget_all(cache);
        requests_resume_all(member->room);
    }
}

void series_lookups_advance(series_lookups *lookups) {
    forget_old_answers(lookups);

    bool may_ask =
        !lookups->under_way && lookups->member->room->runtime->now_ms >= lookups->retry_ms;
    if (may_ask && lookups->waiting.first)
        start_lookups(lookups);
}
