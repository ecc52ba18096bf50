/* The gate's part for what a daemon remembers in guard.db, besides its counters. */
#include "daemon/store/gate/gate.h"

#include "common/base/planted.h"
#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/holds.h"
#include "daemon/store/trees/claims.h"

typedef struct {
    gate gate;
    fault why;
    bool is_foreign; /* so revisions cannot be compared, and only what is missing goes in */
} putter;

static bool begin(putter *self) {
    if (gate_begin(&self->gate))
        return true;

    db_fail(&self->gate.store->db, DB_FAILED, "%s", self->why.message);
    return false;
}

static void end_page(putter *self) {
    if (self->gate.is_open)
        gate_commit(&self->gate, NULL);
    store_end_page(self->gate.store);
}

/* A name that another spelling has taken meanwhile stays that one's. */
static void put_names_back(putter *self, note_kind kind, json_t *notes) {
    store *store = self->gate.store;
    size_t count = json_array_size(notes);
    name_question *questions = store_allocate(store, count * sizeof *questions);
    for (size_t i = 0; i < count; i++)
        questions[i] = (name_question){kind == NOTE_TYPE ? NAME_TYPE : NAME_SCOPE,
                                       .spelling = get_text(json_array_get(notes, i), "text", "")};
    names_look_up(store, questions, count);

    size_t lost = 0;
    for (size_t i = 0; i < count; i++) {
        if (questions[i].state == NAME_NEW)
            questions[lost++] = questions[i];
    }
    if (lost == 0 || !begin(self))
        return;

    meta_lock_creation(store);
    names_resolve(store, questions, lost);
    names_insert(store, questions, lost);
}

/* Their types may have gained a register since, which only a daemon that is gone had filled. */
static void register_lost_claims(putter *self, const name_cell *trees, const json_t *notes) {
    json_auto_t *by_type = json_object();
    json_auto_t *rules = json_object();
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        const char *type = trees[i].names[NAME_TYPE].key;
        if (!json_object_get(by_type, type)) {
            json_object_set_new_nocheck(by_type, type, json_array());
            json_object_set_new_nocheck(rules, type, json_null());
        }

        json_t *claim =
            json_pack("[OO]", json_object_get(note, "text"), json_object_get(note, "detail"));
        json_array_append_new(json_object_get(by_type, type), claim);
    }

    definitions_read_many(self->gate.store, KIND_RULE, rules);

    const char *type;
    const json_t *stored;
    json_object_foreach (rules, type, stored) {
        definition_body now;
        if (definition_read(KIND_RULE, stored, &now) && now.rule.registered)
            gate_register_claims(&self->gate, json_object_get(by_type, type), &now.rule);
    }
}

static void put_claims_back(putter *self, note_kind kind, json_t *notes) {
    store *store = self->gate.store;
    size_t count = json_array_size(notes);
    name_cell *cells = store_allocate(store, count * sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = (name_cell){PLACE_TREE, .text = get_text(json_array_get(notes, i), "text", "")};
    cells_resolve(store, cells, count, CELLS_LOOK_UP, &self->why);

    for (size_t i = 0; i < count; i++)
        json_object_set_new(json_array_get(notes, i), "text",
                            text_json(store_kept_key(store, cells[i].resolved)));

    if (!begin(self))
        return;

    write_lost_claims(store, kind, notes);
    if (kind == NOTE_CLAIM)
        register_lost_claims(self, cells, notes);
}

static void for_each_page_of_notes(putter *self, note_kind kind,
                                   void (*put_back)(putter *, note_kind, json_t *)) {
    store *store = self->gate.store;
    json_auto_t *after = NULL;

    while (store_ok(store)) {
        json_auto_t *page =
            high_water_notes(store->high_water, &store->db, kind, after, ROWS_AT_ONCE);
        size_t count = json_array_size(page);
        if (count == 0)
            return;

        json_decref(after);
        after = json_deep_copy(json_array_get(page, count - 1));
        put_back(self, kind, page);
        end_page(self);
    }
}

/* A register that was lost with its definition had the codes that the counters had passed, and the
 * claims. */
static void hide_past_codes(putter *self, name type, const rule *grades) {
    store *store = self->gate.store;
    seed_row *rows;
    size_t count = seeds_of_rule(store, type, &rows);

    row_set **sets = rows_new_sets(store, count);
    for (size_t i = 0; i < count; i++) {
        sets[i]->spec = (counter_spec){KIND_RULE, rows[i].name, .rule = grades};
        sets[i]->target = rows[i].value;
    }
    gate_hide_codes(&self->gate, sets, count);

    json_auto_t *claims = claims_of_type(store, type, INT64_MAX);
    gate_register_claims(&self->gate, claims, grades);
}

/* A cached row may have had numbers handed back in the lost time, which then went to keys. It is
 * not below any mark for that, so nothing else would hold its series. */
static void hold_each_series(putter *self, name type, const serial_type *serial,
                             const seed_row *rows, size_t count) {
    store *store = self->gate.store;
    for (const seed_row *row = rows; row < rows + count; row++) {
        counter_parts parts = {.name.period = ""};
        if (serial->owns_split_rows)
            counter_split(KIND_SERIAL, store_kept_key(store, row->name), &parts);

        char key[NAME_SIZE];
        counter_scope_name(type.key, parts.name.scope, key);
        holds_add(store, self->gate.state.revision, key, parts.name.period, row->value, row->value);
    }
}

static void cover_past_numbers(putter *self, name type, const serial_type *serial,
                               bool was_cached) {
    unsigned which = SEEDS_OWN;
    if (serial->owns_split_rows)
        which |= SEEDS_PARTS;

    seed_row *rows;
    size_t count = seeds_of_type(self->gate.store, KIND_SERIAL, type, which, 0, &rows);
    count = seeds_keep_used_serials(self->gate.store, rows, count);
    gate_record_earlier(&self->gate, type, rows, count);
    if (was_cached)
        hold_each_series(self, type, serial, rows, count);
}

/* What was written together with a definition, and so was lost with it. */
static void redo_the_past(putter *self, definition_kind kind, name type, const json_t *body) {
    json_auto_t *stored = definitions_read(self->gate.store, kind, type.key);
    definition_body now;
    if (!definition_read(kind, body, &now))
        return;

    const char *mode = get_text(stored, "mode", mode_names[MODE_CACHED]);
    bool was_gapless = text_equal(mode, mode_names[MODE_GAPLESS]);
    if (kind == KIND_SERIAL && now.serial.mode == MODE_GAPLESS && !was_gapless)
        cover_past_numbers(self, type, &now.serial, text_equal(mode, mode_names[MODE_CACHED]));
    if (kind == KIND_RULE && now.rule.registered && !get_flag(stored, "register"))
        hide_past_codes(self, type, &now.rule);
}

/* The newest revision wins. */
static bool is_lost(const putter *self, definition_kind kind, const json_t *own, const char *key,
                    const json_t *revisions) {
    int64_t stored = get_number(revisions, key, -1);
    if (self->is_foreign)
        return stored < 0 || kind == KIND_CLOSED;

    return stored < get_number(own, "revision", 0);
}

/* The daemon that recorded its names may be gone. */
static name_cell name_definition(putter *self, definition_kind kind, const json_t *own) {
    const char *key = get_text(own, "key", "");
    const char *spelling = get_text(json_object_get(own, "body"), "name", key);
    name_cell cell = {name_place_of_definition(kind_names[kind]), .text = spelling};

    bool resolved = cell.place != PLACE_NONE &&
                    cells_resolve(self->gate.store, &cell, 1, CELLS_RECORD, &self->why);
    if (!resolved)
        cell.resolved = key;
    return cell;
}

static void put_definition_back(putter *self, definition_kind kind, const json_t *own) {
    store *store = self->gate.store;
    const json_t *body = json_object_get(own, "body");
    name_cell cell = name_definition(self, kind, own);
    const char *key = store_kept_key(store, cell.resolved);

    json_auto_t *revisions = definitions_revisions(store, kind, &key, 1);
    if (!is_lost(self, kind, own, key, revisions))
        return;

    int64_t revision = get_number(own, "revision", 0);
    if (self->is_foreign)
        revision = self->gate.state.revision;
    if (kind == KIND_SERIAL || kind == KIND_RULE)
        redo_the_past(self, kind, (name){cell.resolved, key}, body);

    if (kind == KIND_CLOSED && self->is_foreign)
        closings_merge(store, revision, key, body);
    else
        definitions_write(store, revision, kind, key, body);
}

static void put_page_back(putter *self, definition_kind kind, const json_t *page) {
    store *store = self->gate.store;
    size_t count = json_array_size(page);
    const char **keys = store_allocate(store, count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = get_text(json_array_get(page, i), "key", "");

    json_auto_t *revisions = definitions_revisions(store, kind, keys, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *own = json_array_get(page, i);
        if (!is_lost(self, kind, own, keys[i], revisions))
            continue;

        if (self->gate.is_open || begin(self))
            put_definition_back(self, kind, own);
    }
}

static void put_definitions_back(putter *self, definition_kind kind) {
    store *store = self->gate.store;
    char after[COUNTER_ID_SIZE] = "";

    while (store_ok(store)) {
        json_auto_t *page = high_water_definitions(store->high_water, &store->db, kind_names[kind],
                                                   after, ROWS_AT_ONCE);
        size_t count = json_array_size(page);
        if (count == 0)
            return;

        text_copy(after, sizeof after, get_text(json_array_get(page, count - 1), "key", ""));
        put_page_back(self, kind, page);
        end_page(self);
    }
}

static void catch_up(putter *self) {
    store *store = self->gate.store;
    high_water_visit visit = high_water_last_visit(store->high_water);
    if (begin(self))
        meta_catch_up(store, &self->gate.state, visit.revision, visit.recoveries);
    end_page(self);
}

void gate_put_back(store *store, const store_state *state) {
    putter self = {.is_foreign = state->foreign};
    self.gate = (gate){store, REASON_RECOVER, .now_ms = state->now_ms, .why = &self.why};

    catch_up(&self);
    if (!PLANTED(names_are_not_put_back)) {
        for_each_page_of_notes(&self, NOTE_TYPE, put_names_back);
        for_each_page_of_notes(&self, NOTE_SCOPE, put_names_back);
    }

    /* Types come first, and say what the others' keys mean. */
    for (definition_kind kind = 0; kind < KIND_COUNT; kind++) {
        if (kind_is_lasting(kind) && !PLANTED(definitions_are_not_put_back))
            put_definitions_back(&self, kind);
    }

    if (!PLANTED(claims_are_not_put_back)) {
        for_each_page_of_notes(&self, NOTE_CLAIM, put_claims_back);
        for_each_page_of_notes(&self, NOTE_CODE, put_claims_back);
    }

    gate_free(&self.gate);
}
