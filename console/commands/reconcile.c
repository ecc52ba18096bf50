/* pkseed reconcile: compares a gapless ledger with the application's own list. */
#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "console/commands/audit_reader.h"
#include "console/commands/command.h"
#include "console/commands/scope_names.h"
#include "console/files/cells.h"
#include "console/files/serial_file.h"

enum { SETTLE_MS = 3600000 }; /* a younger number's transaction may still be open */
enum { FIRST_FILE = 1 };      /* of the operands, after the type */

/* A row of the application's list. */
typedef struct {
    const char *value;
    const char *scope, *key, *date; /* may be empty */
    const char *path;
    size_t line;
    bool in_audit;
} listed_number;

typedef struct {
    serial_file file; /* first, so that the sheet's callback can find the rest */
    const invocation *call;
    const char *type;
    scope_names scopes;

    GPtrArray *listed;   /* of listed_number, in the order of the files */
    GHashTable *by_name; /* the same, by what add_name gives */
    GStringChunk *text;  /* their strings and names */

    json_t *findings;
    size_t unresolved;              /* findings that have not been put right */
    char settled_before[TIME_SIZE]; /* numbers issued before this may be voided */
} reconciliation;

static const char *null_if_empty(const char *text) {
    return *text ? text : NULL;
}

/* What tells one number from another. */
static void add_name(reconciliation *self, buffer *out, const char *value, const char *scope) {
    if (self->file.type.scheme.per_scope)
        buffer_add_text(out, scope_names_find(&self->scopes, scope));

    buffer_printf(out, "\t%s", value);
}

static listed_number *find_listed(reconciliation *self, const char *value, const char *scope) {
    SCOPED_BUFFER name = {0};
    add_name(self, &name, value, scope);

    return g_hash_table_lookup(self->by_name, name.data);
}

/* `remedy` is what was done about it, or NULL if it still stands. */
static void add_finding(reconciliation *self, const char *problem, const char *value,
                        const char *scope, const char *detail, const char *remedy) {
    json_t *finding =
        json_pack("{ss ss* ss ss ss*}", "problem", problem, "scope", null_if_empty(scope), "value",
                  value, "detail", detail, "done", remedy);
    json_array_append_new(self->findings, finding);

    if (!remedy)
        self->unresolved++;
}

static void add_finding_at(reconciliation *self, const char *problem, const listed_number *number,
                           const char *remedy) {
    SCOPED_BUFFER place = {0};
    text_add_visible(&place, number->path);
    buffer_printf(&place, ":%zu", number->line);

    add_finding(self, problem, number->value, number->scope, place.data, remedy);
}

/* Copies the row, and its strings too. */
static void keep_listed(reconciliation *self, const listed_number *row) {
    listed_number *kept = g_memdup2(row, sizeof *row);
    kept->value = g_string_chunk_insert(self->text, row->value);
    kept->scope = g_string_chunk_insert(self->text, row->scope);
    kept->key = g_string_chunk_insert(self->text, row->key);
    kept->date = g_string_chunk_insert(self->text, row->date);
    g_ptr_array_add(self->listed, kept);

    SCOPED_BUFFER name = {0};
    add_name(self, &name, row->value, row->scope);
    char *kept_name = g_string_chunk_insert(self->text, name.data);
    g_hash_table_insert(self->by_name, kept_name, kept);
}

static bool is_same_scope(reconciliation *self, const char *a, const char *b) {
    return text_equal(scope_names_find(&self->scopes, a), scope_names_find(&self->scopes, b));
}

static void take_row(sheet *sheet, char **cells) {
    reconciliation *self = (reconciliation *)sheet;
    const char *value, *scope;
    if (!serial_file_row(&self->file, cells, &value, &scope))
        return;

    if (self->file.scope && !is_same_scope(self, scope, self->file.scope))
        return;

    listed_number row = {
        .value = value,
        .scope = scope ? scope : "",
        .key = cell_text(cells[SERIAL_KEY]),
        .date = cells[SERIAL_DATE],
        .path = sheet->path,
        .line = sheet->line,
    };

    if (find_listed(self, row.value, row.scope))
        add_finding_at(self, "stored twice", &row, NULL);
    else
        keep_listed(self, &row);
}

/* Sends a request about one number of this type and scope. True if the ledger then has the number.
 * A refusal is shown unless it is `expected`. */
static bool ask_about(const reconciliation *self, json_t *request, const char *scope,
                      pkseed_status expected) {
    json_t *address = json_pack("{ss ss*}", "type", self->type, "scope", null_if_empty(scope));
    json_object_update_new(request, address);

    json_auto_t *reply = NULL;
    pkseed_status status = client_ask(self->call->client, request, PKSEED_REPEATABLE, &reply);
    if (status == PKSEED_OK)
        return !text_equal(get_text(reply, "state", ""), "missing");

    if (status != expected)
        complain("%s: %s: %s", get_text(request, "value", ""), pkseed_status_name(status),
                 pkseed_message());

    return false;
}

static bool void_number(const reconciliation *self, const char *value, const char *scope) {
    json_auto_t *request = json_pack("{ss ss ss}", "op", "serial.void", "value", value, "reason",
                                     "never stored by the application");

    return ask_about(self, request, scope, PKSEED_OK);
}

static bool look_up_number(const reconciliation *self, const listed_number *number) {
    json_auto_t *request = json_pack("{ss ss}", "op", "serial.lookup", "value", number->value);

    return ask_about(self, request, number->scope, PKSEED_NOT_FOUND);
}

static bool restore_number(const reconciliation *self, const listed_number *number) {
    json_auto_t *request =
        json_pack("{ss ss ss ss*}", "op", "serial.restore", "value", number->value, "key",
                  number->key, "date", null_if_empty(number->date));

    return ask_about(self, request, number->scope, PKSEED_OK);
}

static void handle_never_stored(reconciliation *self, const json_t *row) {
    const char *value = get_text(row, "value", "");
    const char *scope = get_text(row, "scope", "");
    const char *issued_at = get_text(row, "issued_at", "");

    SCOPED_BUFFER detail = {0};
    buffer_printf(&detail, "key %s, at %s", get_text(row, "key", ""), issued_at);

    const char *remedy = NULL;
    if (strcmp(issued_at, self->settled_before) >= 0) {
        buffer_add_text(&detail, ", too recent to void");
    } else if (get_flag(self->call->options, "void_unused")) {
        if (void_number(self, value, scope))
            remedy = "voided";
    }

    add_finding(self, "issued and never stored", value, scope, detail.data, remedy);
}

static int compare_ledger_row(void *context, json_t *row, bool within_dates) {
    reconciliation *self = context;
    const char *value = get_text(row, "value", NULL);
    const char *scope = get_text(row, "scope", "");
    const char *state = get_text(row, "state", "");
    if (!value)
        return EXIT_DONE;

    listed_number *listed = find_listed(self, value, scope);
    if (listed)
        listed->in_audit = true;

    if (listed && text_equal(state, "void"))
        add_finding_at(self, "stored though void", listed, NULL);
    else if (text_equal(state, "doubled"))
        add_finding(self, "issued twice", value, scope, get_text(row, "other_key", ""), NULL);
    else if (!listed && within_dates && text_equal(state, "issued"))
        handle_never_stored(self, row);

    return EXIT_DONE;
}

/* Each counter's last number from before its ledger began, by its period and scope. */
static json_t *read_last_earlier(const json_t *summary) {
    bool splits_rows = serial_type_splits_rows(json_object_get(summary, "definition"));
    json_t *last_earlier = json_object();
    const json_t *counter;
    size_t index;

    json_array_foreach (json_object_get(summary, "counters"), index, counter) {
        counter_parts parts;
        bool has_parts = counter_split(KIND_SERIAL, get_text(counter, "counter", ""), &parts);
        const char *period = has_parts && splits_rows ? parts.name.period : "";

        g_autofree char *name = g_strdup_printf("%s\t%s", period, get_text(counter, "scope", ""));
        json_object_set(last_earlier, name, json_object_get(counter, "last_earlier"));
    }

    return last_earlier;
}

static bool is_before_ledger(reconciliation *self, const json_t *last_earlier,
                             const listed_number *number) {
    value_reading reading;
    if (!serial_file_read(&self->file, number->value, null_if_empty(number->scope), &reading))
        return false;

    if (reading.number < self->file.type.start)
        return true;

    const char *scope = scope_names_find(&self->scopes, reading.scope);
    g_autofree char *name = g_strdup_printf("%s\t%s", reading.period, scope);

    return reading.number <= get_number(last_earlier, name, 0);
}

/* Goes through the listed numbers that the audit did not have. Returns how many it has restored. */
static size_t handle_never_issued(reconciliation *self, const json_t *summary) {
    json_auto_t *last_earlier = read_last_earlier(summary);
    size_t restored = 0;

    for (size_t i = 0; i < self->listed->len; i++) {
        const listed_number *number = g_ptr_array_index(self->listed, i);
        if (number->in_audit || is_before_ledger(self, last_earlier, number))
            continue;

        /* It may be of other dates, or newer than the audit. */
        if (look_up_number(self, number))
            continue;

        const char *remedy = NULL;
        if (get_flag(self->call->options, "restore")) {
            if (restore_number(self, number)) {
                remedy = "restored";
                restored++;
            }
        }

        add_finding_at(self, "stored and never issued", number, remedy);
    }

    return restored;
}

/* Restoring a number from beyond its counter, such as a mistyped one, passes over others. */
static int find_new_holes(reconciliation *self, const json_t *request, const json_t *before) {
    json_auto_t *after = NULL;
    int status = command_ask(self->call, request, &after);
    if (status != EXIT_DONE)
        return status;

    int64_t missing = get_number(after, "missing", 0);
    if (missing > get_number(before, "missing", 0)) {
        SCOPED_BUFFER detail = {0};
        buffer_printf(&detail, "%jd numbers are now missing: restore or void them", missing);
        add_finding(self, "restored beyond the counter", "", "", detail.data, NULL);
    }

    return EXIT_DONE;
}

static int64_t age_of_oldest_file(const invocation *call) {
    int64_t age_ms = 0;

    for (size_t i = FIRST_FILE; operand(call, i); i++) {
        struct stat about;
        if (stat(operand(call, i), &about) != 0)
            continue;

        int64_t written_ms = (int64_t)about.st_mtim.tv_sec * 1000 + about.st_mtim.tv_nsec / 1000000;
        age_ms = MAX(age_ms, wall_ms() - written_ms);
    }

    return age_ms;
}

static int read_list(reconciliation *self, const json_t *summary) {
    const invocation *call = self->call;

    const json_t *definition = json_object_get(summary, "definition");
    int status = serial_file_open(&self->file, call, definition, take_row);
    if (status != EXIT_DONE)
        return status;

    status = sheet_read_all(&self->file.sheet, call, FIRST_FILE);
    if (status != EXIT_DONE)
        return status;
    if (self->scopes.status != EXIT_DONE)
        return self->scopes.status;

    if (self->listed->len == 0 && get_flag(call->options, "void_unused"))
        return command_refuse(call, PKSEED_BAD_REQUEST,
                              "the list is empty, so --void-unused would void every number");

    /* A list knows nothing of what was issued after it was written. */
    int64_t written_ms = get_number(summary, "now_ms", 0) - age_of_oldest_file(call);
    text_time(self->settled_before, written_ms - SETTLE_MS);

    return EXIT_DONE;
}

static int reconcile(reconciliation *self, const json_t *request) {
    const invocation *call = self->call;

    json_auto_t *summary = NULL;
    int status = command_ask(call, request, &summary);
    if (status != EXIT_DONE)
        return status;

    if (get_flag(summary, "rewound"))
        return command_refuse(call, PKSEED_STORE_REWOUND,
                              "a counter is rewound: run 'pkseed recover' first");

    scope_names_init(&self->scopes, call, self->type, summary);
    status = read_list(self, summary);
    if (status != EXIT_DONE)
        return status;

    status = audit_visit(call, request, summary, compare_ledger_row, self);
    if (status != EXIT_DONE)
        return status;

    size_t restored = handle_never_issued(self, summary);
    if (restored > 0)
        status = find_new_holes(self, request, summary);

    json_auto_t *reply =
        json_pack("{sb sO sI sI}", "ok", true, "rows", self->findings, "stored",
                  (json_int_t)self->listed->len, "problems", (json_int_t)self->unresolved);
    print_reply(call, reply);

    if (self->unresolved > 0)
        return EXIT_REFUSED;

    return status;
}

int run_reconcile(invocation *call) {
    const json_t *options = call->options;
    bool restores = get_flag(options, "restore");
    bool writes = restores || get_flag(options, "void_unused");

    if (writes && get_flag(options, "readonly"))
        return command_refuse_readonly(call);
    if (restores && !get_text(options, "key_column", NULL))
        return command_misused(call, "--restore needs --key-column");

    json_auto_t *request = json_pack(
        "{ss so ss sO* sO* sb}", "op", "serial.audit", "type", text_json(operand(call, 0)), "from",
        get_text(options, "from", "1970-01-01"), "to", json_object_get(options, "to"), "scope",
        json_object_get(options, "scope"), "by_counter", true);

    reconciliation self = {
        .call = call,
        .type = get_text(request, "type", ""),
        .listed = g_ptr_array_new_with_free_func(g_free),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .text = g_string_chunk_new(1 << 20),
        .findings = json_array(),
    };
    int status = reconcile(&self, request);

    scope_names_free(&self.scopes);
    g_ptr_array_unref(self.listed);
    g_hash_table_unref(self.by_name);
    g_string_chunk_free(self.text);
    json_decref(self.findings);

    return status;
}
