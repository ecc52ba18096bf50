#include "console/transfer/census.h"

#include "common/model/counter_name.h"
#include "common/model/name_places.h"

#include <string.h>

/* Texts without repeats, in the order in which they came. */
typedef struct {
    GPtrArray *texts;
    GHashTable *seen;
} text_list;

typedef struct {
    const char *table, *column;
    name_place place;
} record_column;

/* clang-format off */
static const record_column record_columns[] = {
    {"pk_ledger", "space", PLACE_SPACE},
    {"pk_ledger", "counter", PLACE_ROW},
    {"pk_void", "counter", PLACE_ROW},
    {"pk_latest", "counter", PLACE_ROW},
    {"pk_claim", "tree", PLACE_TREE},
    {"pk_claim", "type", PLACE_TREE},
    {"pk_code", "name", PLACE_TREE},
};
/* clang-format on */

/* All that has a name in it. Only the first four keep letter case. */
typedef struct {
    json_t *listed, *definitions;
    text_list printed_scopes, rows;
    text_list records[COUNT_OF(record_columns)];
    json_t *counters; /* for each space of keys, the counter of its first entry */
    bool was_upgraded;

    spelling_list *spellings;
    GHashTable *serials; /* a serial type's definition, by its first spelling */
} findings;

static text_list list_new(void) {
    return (text_list){g_ptr_array_new_with_free_func(g_free),
                       g_hash_table_new(g_str_hash, g_str_equal)};
}

static void list_free(text_list *list) {
    g_hash_table_unref(list->seen);
    g_ptr_array_unref(list->texts);
}

/* What follows a tab is no part of a name. */
static void list_add(text_list *list, const char *text) {
    g_autofree char *kept = g_strndup(text, strcspn(text, "\t"));
    if (!*kept || g_hash_table_contains(list->seen, kept))
        return;

    g_hash_table_add(list->seen, kept);
    g_ptr_array_add(list->texts, g_steal_pointer(&kept));
}

static void note_records(findings *found, const char *table, const json_t *row) {
    for (size_t i = 0; i < COUNT_OF(record_columns); i++) {
        if (text_equal(table, record_columns[i].table))
            list_add(&found->records[i], get_text(row, record_columns[i].column, ""));
    }

    const char *space = get_text(row, "space", NULL);
    if (space && !json_object_get(found->counters, space))
        json_object_set_new(found->counters, space, json_string(get_text(row, "counter", "")));
}

static int note_row(void *context, const char *table, const char *text, size_t size) {
    findings *found = context;
    json_auto_t *row = json_loadb(text, size, 0, NULL);
    if (text_equal(table, "pk_name")) {
        json_array_append(found->listed, row);
    } else if (text_equal(table, "pk_definition")) {
        json_array_append(found->definitions, row);
    } else if (text_equal(table, "pk_log")) {
        found->was_upgraded |=
            text_equal(get_text(row, "action", ""), operations[OP_STORE_UPGRADE].name);
    } else if (text_equal(table, "pk_seed")) {
        list_add(&found->rows, get_text(row, "type", ""));
    } else if (text_equal(table, "pk_scope")) {
        list_add(&found->printed_scopes, get_text(row, "spelling", ""));
    } else {
        note_records(found, table, row);
    }
    return EXIT_DONE;
}

/* The names in one text. Either may be NULL. */
typedef struct {
    name_spans spans;
    exported_spelling *of[NAME_KINDS];
} text_names;

typedef struct {
    char *text;
    text_names names;
} key_space;

static const json_t *serial_definition(const findings *found, exported_spelling *type) {
    if (!type)
        return NULL;

    return g_hash_table_lookup(found->serials, spellings_first(type));
}

static exported_spelling *find_span(const findings *found, name_kind kind, const char *text,
                                    name_span span) {
    char spelling[NAME_SIZE];
    name_span_copy(text, span, spelling);
    return spellings_find(found->spellings, kind, spelling);
}

static bool is_split(const findings *found, const char *text, const name_spans *spans) {
    exported_spelling *type = find_span(found, NAME_TYPE, text, spans->of[NAME_TYPE]);
    if (spans->is_serial)
        return serial_type_splits_rows(serial_definition(found, type));

    /* The grade-code type A##B must not bring the names A and B with it. */
    if (!find_span(found, NAME_TYPE, text, spans->whole))
        return true;

    return type && find_span(found, NAME_SCOPE, text, spans->of[NAME_SCOPE]);
}

static name_spans find_spans(const findings *found, name_place place, const char *text) {
    name_spans spans = name_spans_find(place, text);
    if (spans.whole.length > 0 && !is_split(found, text, &spans))
        name_spans_take_whole(&spans);
    return spans;
}

static text_names add_names(findings *found, name_place place, const char *text) {
    text_names names = {.spans = find_spans(found, place, text)};
    for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
        char spelling[NAME_SIZE];
        name_span_copy(text, names.spans.of[kind], spelling);
        if (*spelling)
            names.of[kind] = spellings_add(found->spellings, kind, spelling);
    }
    return names;
}

static void bind(const text_names *names) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
        if (names->of[kind])
            spellings_first(names->of[kind])->is_bound = true;
    }
}

static void add_listed(findings *found) {
    for (size_t i = 0; i < json_array_size(found->listed); i++) {
        const json_t *row = json_array_get(found->listed, i);
        bool is_scope = text_equal(get_text(row, "kind", ""), name_kind_names[NAME_SCOPE]);

        spellings_add_listed(found->spellings, is_scope ? NAME_SCOPE : NAME_TYPE,
                             get_text(row, "spelling", ""), get_text(row, "name", ""),
                             get_number(row, "folds", 0) > 0);
    }
}

static void add_defined(findings *found, export_census *census) {
    for (size_t i = 0; i < json_array_size(found->definitions); i++) {
        const json_t *row = json_array_get(found->definitions, i);
        definition_kind kind = kind_from_name(get_text(row, "kind", ""));
        const char *key = get_text(row, "name", "");
        if (kind == KIND_SERIES)
            json_array_append_new(census->series, json_string(key));
        if (kind > KIND_LAYOUT)
            continue;

        json_array_append(census->definitions, json_array_get(found->definitions, i));
        if (kind == KIND_LAYOUT)
            continue;

        json_auto_t *body = json_loads(get_text(row, "body", ""), 0, NULL);
        text_names names = add_names(found, PLACE_TYPE, get_text(body, "name", key));
        bind(&names);

        definition_migrate(kind, body);
        if (kind == KIND_SERIAL && names.of[NAME_TYPE])
            g_hash_table_insert(found->serials, spellings_first(names.of[NAME_TYPE]),
                                json_incref(body));
    }
}

static void add_counters(findings *found) {
    for (size_t i = 0; i < found->printed_scopes.texts->len; i++)
        spellings_add(found->spellings, NAME_SCOPE, found->printed_scopes.texts->pdata[i]);

    for (size_t i = 0; i < found->rows.texts->len; i++) {
        text_names names = add_names(found, PLACE_ROW, found->rows.texts->pdata[i]);
        const json_t *definition = serial_definition(found, names.of[NAME_TYPE]);
        if (text_equal(get_text(definition, "mode", ""), mode_names[MODE_GAPLESS]))
            bind(&names);
    }
}

static void add_records(findings *found) {
    for (size_t i = 0; i < json_array_size(found->definitions); i++) {
        const json_t *row = json_array_get(found->definitions, i);
        name_place place = name_place_of_definition(get_text(row, "kind", ""));
        if (place == PLACE_ID)
            continue;

        /* Two scopes' own definitions, or their states, cannot become one's. */
        text_names names = add_names(found, place, get_text(row, "name", ""));
        definition_kind kind = kind_from_name(get_text(row, "kind", ""));
        if (kind == KIND_SERIES || kind == KIND_SCOPE)
            bind(&names);
    }

    for (size_t i = 0; i < COUNT_OF(record_columns); i++) {
        const GPtrArray *texts = found->records[i].texts;
        for (size_t j = 0; j < texts->len; j++) {
            text_names names = add_names(found, record_columns[i].place, texts->pdata[j]);
            bind(&names);
        }
    }
}

/* A key that drew from a counter in another spelling shows that the two were one, whatever the
 * collation was. */
static void join_by_keys(findings *found, GArray *spaces) {
    const char *space;
    const json_t *counter;
    json_object_foreach (found->counters, space, counter) {
        text_names asked = add_names(found, PLACE_SPACE, space);
        text_names drawn = add_names(found, PLACE_ROW, json_string_value(counter));

        /* A code's row can be taken for a serial's, and its scope is then misread. */
        bool are_alike = asked.spans.is_serial == drawn.spans.is_serial;
        if (are_alike && asked.of[NAME_SCOPE] && drawn.of[NAME_SCOPE])
            spellings_join(asked.of[NAME_SCOPE], drawn.of[NAME_SCOPE]);

        key_space kept = {g_strdup(space), asked};
        g_array_append_val(spaces, kept);
    }
}

static const char *first_text(exported_spelling *spelling) {
    return spelling ? spellings_first(spelling)->text : NULL;
}

GHashTable *export_census_merged_spaces(const export_census *self) {
    g_autoptr(GHashTable) by_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *merged = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < self->spaces->len; i++) {
        const key_space *space = &g_array_index(self->spaces, key_space, i);
        const text_names *names = &space->names;
        SCOPED_BUFFER resolved = {0};
        name_spans_replace(space->text, &names->spans, first_text(names->of[NAME_TYPE]),
                           first_text(names->of[NAME_SCOPE]), &resolved);

        char *first = g_hash_table_lookup(by_names, buffer_text(&resolved));
        if (!first) {
            g_hash_table_insert(by_names, g_strdup(buffer_text(&resolved)), space->text);
            continue;
        }
        g_hash_table_insert(merged, first, first);
        g_hash_table_insert(merged, space->text, first);
    }
    return merged;
}

static void release_json(void *value) {
    json_decref(value);
}

static void findings_init(findings *found, spelling_list *spellings) {
    *found = (findings){
        json_array(),          json_array(), list_new(), list_new(), .counters = json_object(),
        .spellings = spellings};
    found->serials = g_hash_table_new_full(NULL, NULL, NULL, release_json);
    for (size_t i = 0; i < COUNT_OF(record_columns); i++)
        found->records[i] = list_new();
}

static void findings_free(findings *found) {
    json_decref(found->listed);
    json_decref(found->definitions);
    json_decref(found->counters);
    g_hash_table_unref(found->serials);

    list_free(&found->printed_scopes);
    list_free(&found->rows);
    for (size_t i = 0; i < COUNT_OF(record_columns); i++)
        list_free(&found->records[i]);
}

int export_census_take(export_census *self, export_file *source) {
    findings found;
    findings_init(&found, &self->spellings);
    int status = export_file_read(source, "reading", note_row, &found);

    spellings_init(&self->spellings, likeness_of_store(source->collation, found.rows.texts));
    self->was_upgraded = found.was_upgraded;
    self->definitions = json_array();
    self->series = json_array();
    self->spaces = g_array_new(false, false, sizeof(key_space));

    /* In this order, a name's first spelling is the one that its store printed. */
    add_listed(&found);
    add_defined(&found, self);
    add_counters(&found);
    add_records(&found);

    join_by_keys(&found, self->spaces);
    findings_free(&found);
    return status;
}

void export_census_free(export_census *self) {
    spellings_free(&self->spellings);
    json_decref(self->definitions);
    json_decref(self->series);

    for (size_t i = 0; i < self->spaces->len; i++)
        g_free(g_array_index(self->spaces, key_space, i).text);
    g_array_unref(self->spaces);
}
