#include "daemon/store/records/holds.h"

bool hold_is_on(const json_t *body) {
    return json_object_get(body, "periods") != NULL;
}

void holds_refuse(const char *type, fault *why) {
    fault_set(why, PKSEED_STORE_REWOUND,
              "this series of '%.200s' has lost ledger rows, so a retry could get a second number. "
              "Restore or void what 'pkseed audit' lists as missing, or run 'pkseed recover "
              "--accept-missing'",
              type);
}

void holds_add(store *store, int64_t revision, const char *key, const char *period, int64_t first,
               int64_t last) {
    json_auto_t *stored = definitions_read(store, KIND_MISSING, key);
    json_t *periods = json_object();
    json_object_update(periods, json_object_get(stored, "periods"));

    const json_t *earlier = json_object_get(periods, period);
    json_int_t lowest = MIN(first, get_number(earlier, "first", first));
    json_int_t highest = MAX(last, get_number(earlier, "last", last));
    json_object_set_new(periods, period, json_pack("{sI sI}", "first", lowest, "last", highest));

    json_auto_t *body = json_pack("{so}", "periods", periods);
    definitions_write(store, revision, KIND_MISSING, key, body);
}

void holds_add_for_all(store *store, int64_t revision) {
    json_auto_t *body = json_pack("{s{}}", "periods");
    definitions_write(store, revision, KIND_MISSING, EVERY_SERIES, body);
}

void holds_release(store *store, int64_t revision, const char *key) {
    definitions_write(store, revision, KIND_MISSING, key, NULL);
}

int64_t holds_release_all(store *store, int64_t revision) {
    return db_change(&store->db,
                     "UPDATE pk_definition SET body = '{}', written_in = %jd WHERE kind = %s"
                     " AND body <> '{}'",
                     revision, kind_names[KIND_MISSING]);
}
