#include "console/transfer/import_pass.h"

#include "common/model/key_terms.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = REQUEST_BYTES - 32 * 1024 };

typedef struct {
    import_pass *pass;
    char table[40];
    buffer rows; /* of the page, as JSON */
    size_t row_count;

    size_t names_sent;
    json_t *landings;    /* the first spelling that has each "kind/landing" */
    json_t *definitions; /* the export's, as "kind/key" with this store's keys */
    GHashTable *merged_spaces;
    json_t *keys; /* those that have been sent, of the spaces that are merged */
} sender;

static int refuse(const sender *self, const fault *why) {
    return command_fail(self->pass->source->call, why);
}

/* A type's closing bears on all of this store's scopes, and the export may know only some. */
static bool is_of_other_scope(const sender *self, const char *defined) {
    if (!text_equal(self->table, "pk_definition"))
        return false;

    g_autofree char *landing =
        g_strdup_printf("%s/%s", name_kind_names[NAME_SCOPE], counter_scope_in(defined));
    return !json_object_get(self->landings, landing);
}

/* Numbers that were issued under no definition could be printed again under this store's. */
static int check_definitions(sender *self, const json_t *defined_here) {
    for (size_t i = 0; i < json_array_size(defined_here); i++) {
        const char *defined = json_string_value(json_array_get(defined_here, i));
        self->pass->meets_definitions = true;
        if (json_object_get(self->definitions, defined) || is_of_other_scope(self, defined))
            continue;

        fault why;
        fault_set(&why, PKSEED_CONFLICT,
                  "%.300s is defined in this store, and in use without a definition in the export: "
                  "define it alike in the old store, and export again",
                  defined);
        return refuse(self, &why);
    }
    return EXIT_DONE;
}

/* Names with nothing but counters may merge: they go on from the higher. */
static int check_landing(sender *self, exported_spelling *spelling, const char *lands) {
    exported_spelling *first = spellings_first(spelling);
    if (spelling == first) {
        g_free(first->lands);
        first->lands = g_strdup(lands);
    }

    g_autofree char *key = g_strdup_printf("%s/%s", name_kind_names[spelling->kind], lands);
    int64_t earlier = get_number(self->landings, key, (int64_t)first->order);
    exported_spelling *other = spellings_first(self->pass->census->spellings.all->pdata[earlier]);
    json_object_set_new(self->landings, key, json_integer(earlier));
    if (other == first)
        return EXIT_DONE;

    /* They become one only if their first spellings do. */
    bool merge = text_equal(other->lands, first->lands);
    if (merge && !other->is_bound && !first->is_bound)
        return EXIT_DONE;

    /* An export that lists no names learns them from a store that compares as its own did. */
    const export_file *source = self->pass->source;
    if (source->format < 3 && text_equal(source->collation, self->pass->collation)) {
        spellings_join(other, first);
        return EXIT_DONE;
    }

    fault why;
    fault_set(&why, PKSEED_CONFLICT,
              "'%.200s' and '%.200s' were apart in the old store, but this one compares names by "
              "%s, and would mix their numbers",
              other->text, first->text, self->pass->collation);
    return refuse(self, &why);
}

static int check_landings(sender *self, const json_t *lands) {
    const GPtrArray *spellings = self->pass->census->spellings.all;
    for (size_t i = 0; i < json_array_size(lands); i++) {
        exported_spelling *spelling = spellings->pdata[self->names_sent];
        self->names_sent++;

        int status = check_landing(self, spelling, json_string_value(json_array_get(lands, i)));
        if (status != EXIT_DONE)
            return status;
    }
    return EXIT_DONE;
}

static void add_scope(const export_file *source, buffer *request) {
    json_auto_t *scope = text_json(source->scope);
    char *quoted = must_have(json_dumps(scope, JSON_ENCODE_ANY));
    buffer_printf(request, ",\"scope\":%s,\"move\":%jd", quoted, source->move);
    free(quoted);
}

static int send_page(sender *self) {
    import_pass *pass = self->pass;
    const invocation *call = pass->source->call;
    if (self->row_count == 0)
        return EXIT_DONE;

    SCOPED_BUFFER request = {0};
    buffer_printf(&request, "{\"op\":\"%s\",\"table\":\"%s\",\"format\":%jd,\"dry_run\":%s",
                  call->op->name, self->table, pass->source->format,
                  pass->dry_run ? "true" : "false");
    if (pass->stamp)
        buffer_printf(&request, ",\"stamp\":%jd", pass->stamp);
    if (*pass->source->scope)
        add_scope(pass->source, &request);
    buffer_printf(&request, ",\"rows\":[%s]}", self->rows.data);
    buffer_cut(&self->rows, 0);
    self->row_count = 0;

    json_auto_t *reply = NULL;
    if (client_ask_text(call->client, request.data, 0, &reply) != PKSEED_OK)
        return refuse(self, client_fault());

    text_copy(pass->collation, sizeof pass->collation, get_text(reply, "collation", ""));
    if (text_equal(self->table, "pk_name"))
        return check_landings(self, json_object_get(reply, "lands"));

    pass->changed += get_number(reply, "changed", 0);
    return check_definitions(self, json_object_get(reply, "defined"));
}

static int add_row(sender *self, const char *table, const char *row, size_t size) {
    bool is_full = self->rows.length > PAGE_BYTES || self->row_count == IMPORT_MAX;
    int status = EXIT_DONE;
    if (is_full || !text_equal(table, self->table))
        status = send_page(self);

    text_copy(self->table, sizeof self->table, table);
    if (self->row_count > 0)
        buffer_add_text(&self->rows, ",");
    buffer_add(&self->rows, row, size);
    self->row_count++;
    return status;
}

static int add_parsed_row(sender *self, const char *table, const json_t *row) {
    char *text = must_have(json_dumps(row, JSON_COMPACT));
    int status = add_row(self, table, text, strlen(text));
    free(text);
    return status;
}

static int send_rows(sender *self, const char *table, const json_t *rows) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        int status = add_parsed_row(self, table, json_array_get(rows, i));
        if (status != EXIT_DONE)
            return status;
    }
    return send_page(self);
}

static void note_definitions(sender *self) {
    const export_census *census = self->pass->census;
    for (size_t i = 0; i < json_array_size(census->definitions); i++) {
        const json_t *definition = json_array_get(census->definitions, i);
        const char *kind = get_text(definition, "kind", "");
        const char *key = get_text(definition, "name", "");

        exported_spelling *type = spellings_find(&census->spellings, NAME_TYPE, key);
        if (type && !text_equal(kind, kind_names[KIND_LAYOUT]))
            key = spellings_first(type)->lands;

        g_autofree char *defined = g_strdup_printf("%s/%s", kind, key);
        json_object_set_new(self->definitions, defined, json_true());
    }
}

static const char *landing_of(const export_census *census, name_kind kind, const char *key) {
    exported_spelling *spelling = spellings_find(&census->spellings, kind, key);
    return spelling ? spellings_first(spelling)->lands : key;
}

static void note_series(sender *self) {
    const export_census *census = self->pass->census;
    for (size_t i = 0; i < json_array_size(census->series); i++) {
        const char *given = json_string_value(json_array_get(census->series, i));
        char type[NAME_SIZE];
        counter_scope_type(given, type);

        const char *scope = counter_scope_in(given);
        if (*scope)
            scope = landing_of(census, NAME_SCOPE, scope);

        char key[NAME_SIZE];
        counter_scope_name(landing_of(census, NAME_TYPE, type), scope, key);
        g_autofree char *defined = g_strdup_printf("%s/%s", kind_names[KIND_SERIES], key);
        json_object_set_new(self->definitions, defined, json_true());
    }
}

/* In formats 1 and 2 a key could get a number under each spelling. The audit needs both entries. */
static int add_ledger_row(sender *self, const char *text, size_t size) {
    json_auto_t *row = json_loadb(text, size, 0, NULL);
    const char *key = get_text(row, "request_key", "");
    const char *space = g_hash_table_lookup(self->merged_spaces, get_text(row, "space", ""));
    if (!space)
        return add_row(self, "pk_ledger", text, size);

    g_autofree char *entry = g_strdup_printf("%s\t%s", space, key);
    if (json_object_get(self->keys, entry))
        json_object_set_new(row, "request_key",
                            json_sprintf("%s" SUPERSEDED_KEY "%jd.%jd", key,
                                         get_number(row, "issued_ms", 0),
                                         get_number(row, "first_number", 0)));

    json_object_set_new(self->keys, entry, json_true());
    return add_parsed_row(self, "pk_ledger", row);
}

static bool is_sent_first(const char *table, const char *text, size_t size) {
    if (!text_equal(table, "pk_definition"))
        return text_equal(table, "pk_name");

    json_auto_t *row = json_loadb(text, size, 0, NULL);
    return kind_from_name(get_text(row, "kind", "")) <= KIND_LAYOUT;
}

static int take_row(void *context, const char *table, const char *row, size_t size) {
    sender *self = context;
    bool has_merged_spaces = g_hash_table_size(self->merged_spaces) > 0;
    if (is_sent_first(table, row, size))
        return EXIT_DONE;
    if (text_equal(table, "pk_ledger") && has_merged_spaces)
        return add_ledger_row(self, row, size);

    return add_row(self, table, row, size);
}

/* Names and then types go first: all other rows are read by them. */
static int send_all(sender *self) {
    import_pass *pass = self->pass;
    json_auto_t *names = spellings_to_rows(&pass->census->spellings);
    int status = send_rows(self, "pk_name", names);
    if (status != EXIT_DONE || pass->names_only)
        return status;

    status = send_rows(self, "pk_definition", pass->census->definitions);
    if (status != EXIT_DONE)
        return status;

    note_definitions(self);
    note_series(self);
    self->merged_spaces = export_census_merged_spaces(pass->census);
    status =
        export_file_read(pass->source, pass->dry_run ? "checking" : "importing", take_row, self);
    if (status != EXIT_DONE)
        return status;

    return send_page(self);
}

int import_pass_run(import_pass *self) {
    json_auto_t *landings = json_object();
    json_auto_t *definitions = json_object();
    json_auto_t *keys = json_object();
    sender sender = {self, .landings = landings, .definitions = definitions, .keys = keys};

    int status = send_all(&sender);
    buffer_free(&sender.rows);
    g_clear_pointer(&sender.merged_spaces, g_hash_table_unref);
    return status;
}
