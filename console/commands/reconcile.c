/* pkseed reconcile: holds a gapless ledger against the application's own list. */
#include "console/commands/audit.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <uthash.h>

#include "common/base/clock.h"
#include "console/files/serial_file.h"

enum { SETTLE_MS = 3600000 }; /* a younger number's transaction may still be open */

typedef struct stored {
    UT_hash_handle hh;
    const char *path, *value, *scope, *key, *date; /* the last three may be empty */
    size_t line;
    bool matched;
    char text[]; /* its name in the table, and then those four */
} stored;

typedef struct {
    serial_file file;
    const invocation *call;
    const char *type;
    stored *list;
    json_t *findings;
    size_t open;             /* findings that have not been put right */
    char settled[TIME_SIZE]; /* numbers issued before this may be voided */
} reckoning;

static void add_name(const reckoning *self, buffer *out, const char *value, const char *scope) {
    if (self->file.type.scheme.per_scope)
        text_fold(buffer_extend(out, strlen(scope)), strlen(scope) + 1, scope);
    buffer_printf(out, "\t%s", value);
}

static stored *find(const reckoning *self, const char *value, const char *scope) {
    SCOPED_BUFFER name = {0};
    stored *found;
    add_name(self, &name, value, scope);
    HASH_FIND_STR(self->list, name.data, found);
    return found;
}

/* `outcome` is NULL if it still stands. */
static void note(reckoning *self, const char *problem, const char *value, const char *scope,
                 const char *detail, const char *outcome) {
    self->open += !outcome;
    json_array_append_new(self->findings, json_pack("{ss ss* ss ss ss*}", "problem", problem,
                                                    "scope", *scope ? scope : NULL, "value", value,
                                                    "detail", detail, "done", outcome));
}

static void note_stored(reckoning *self, const char *problem, const stored *row,
                        const char *outcome) {
    SCOPED_BUFFER place = {0};
    text_add_visible(&place, row->path);
    buffer_printf(&place, ":%zu", row->line);
    note(self, problem, row->value, row->scope, place.data, outcome);
}

static void take_row(sheet *sheet, char **cells) {
    reckoning *self = (reckoning *)sheet;
    const char *value, *scope;
    if (!serial_file_row(&self->file, cells, &value, &scope) ||
        (self->file.scope && strcasecmp(scope, self->file.scope) != 0))
        return;

    const char *texts[] = {value, scope ? scope : "", sheet_text(cells[SERIAL_KEY]),
                           cells[SERIAL_DATE]};
    SCOPED_BUFFER all = {0};
    add_name(self, &all, value, texts[1]);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_printf(&all, "%c%s", '\0', texts[i]);

    stored *row = allocate(sizeof *row + all.length + 1);
    *row = (stored){.path = sheet->path, .line = sheet->line};
    const char *at = memcpy(row->text, all.data, all.length),
               **places[] = {&row->value, &row->scope, &row->key, &row->date};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        *places[i] = at += strlen(at) + 1;

    if (find(self, row->value, row->scope)) {
        note_stored(self, "stored twice", row, NULL);
        free(row);
    } else {
        HASH_ADD_KEYPTR(hh, self->list, row->text, strlen(row->text), row);
    }
}

/* Sends the request for this type and scope. A refusal is shown unless it is `expected`. */
static bool attempt(const reckoning *self, json_t *TAKEN request, const char *scope,
                    pkseed_status expected) {
    json_auto_t *sent = request, *reply = NULL;
    json_object_update_new(
        sent, json_pack("{ss ss*}", "type", self->type, "scope", *scope ? scope : NULL));

    pkseed_status status = client_ask(self->call->client, sent, PKSEED_REPEATABLE, &reply);
    if (status != PKSEED_OK && status != expected)
        complain("%s: %s: %s", get_text(sent, "value", ""), pkseed_status_name(status),
                 pkseed_message());
    return status == PKSEED_OK && !text_equal(get_text(reply, "state", ""), "missing");
}

static int match(void *context, json_t *row, bool within_dates) {
    reckoning *self = context;
    const char *value = get_text(row, "value", NULL), *scope = get_text(row, "scope", ""),
               *state = get_text(row, "state", "");
    stored *listed = value ? find(self, value, scope) : NULL;
    if (listed)
        listed->matched = true;
    if (listed && text_equal(state, "void"))
        note_stored(self, "stored though void", listed, NULL);
    if (value && text_equal(state, "doubled"))
        note(self, "issued twice", value, scope, get_text(row, "other_key", ""), NULL);
    if (listed || !value || !within_dates || !text_equal(state, "issued"))
        return EXIT_DONE;

    bool settled = strcmp(get_text(row, "issued_at", ""), self->settled) < 0;
    bool voided = settled && get_flag(self->call->options, "void_unused") &&
                  attempt(self,
                          json_pack("{ss ss ss}", "op", "serial.void", "value", value, "reason",
                                    "never stored by the application"),
                          scope, PKSEED_OK);

    SCOPED_BUFFER detail = {0};
    buffer_printf(&detail, "key %s, at %s%s", get_text(row, "key", ""),
                  get_text(row, "issued_at", ""), settled ? "" : ", too recent to void");
    note(self, "issued and never stored", value, scope, detail.data, voided ? "voided" : NULL);
    return EXIT_DONE;
}

/* Whether it is from before the ledger began. */
static bool is_earlier(const reckoning *self, const json_t *last_earlier, const stored *row) {
    value_reading reading;
    if (!serial_file_read(&self->file, row->value, *row->scope ? row->scope : NULL, &reading))
        return false;

    char name[NAME_SIZE];
    fault ignored;
    counter_row(
        &(counter_name){KIND_SERIAL, self->type, .scope = reading.scope, .period = reading.period},
        name, &ignored);
    text_fold(name, sizeof name, name);
    return reading.number < self->file.type.start ||
           reading.number <= get_number(last_earlier, name, 0);
}

/* Returns how many it has restored. */
static int64_t judge_unmatched(reckoning *self, const json_t *summary) {
    const json_t *options = self->call->options, *counter;
    json_auto_t *last_earlier = json_object();
    size_t index;
    json_array_foreach (json_object_get(summary, "counters"), index, counter) {
        char name[NAME_SIZE];
        text_fold(name, sizeof name, get_text(counter, "counter", ""));
        json_object_set(last_earlier, name, json_object_get(counter, "last_earlier"));
    }

    /* It may be of other dates, or newer than the audit. */
    int64_t entered = 0;
    for (const stored *row = self->list; row; row = row->hh.next) {
        if (row->matched || is_earlier(self, last_earlier, row) ||
            attempt(self, json_pack("{ss ss}", "op", "serial.lookup", "value", row->value),
                    row->scope, PKSEED_NOT_FOUND))
            continue;

        bool restored =
            get_flag(options, "restore") &&
            attempt(self,
                    json_pack("{ss ss ss ss*}", "op", "serial.restore", "value", row->value, "key",
                              row->key, "date", *row->date ? row->date : NULL),
                    row->scope, PKSEED_OK);
        note_stored(self, "stored and never issued", row, restored ? "restored" : NULL);
        entered += restored;
    }
    return entered;
}

/* Restoring a number from beyond its counter, such as a mistyped one, passes over others. */
static int note_new_holes(reckoning *self, const json_t *request, const json_t *before) {
    json_auto_t *after = NULL;
    int status = command_ask(self->call, request, &after);
    int64_t missing = get_number(after, "missing", 0);

    SCOPED_BUFFER detail = {0};
    buffer_printf(&detail, "%jd numbers are now missing: restore or void them", missing);
    if (missing > get_number(before, "missing", 0))
        note(self, "restored beyond the counter", "", "", detail.data, NULL);
    return status;
}

/* A list knows nothing of what was issued after it was written. */
static int64_t age_of_files(const invocation *call) {
    int64_t age_ms = 0;
    struct stat about;
    for (size_t i = 1; operand(call, i); i++)
        if (stat(operand(call, i), &about) == 0)
            age_ms = MAX(age_ms, wall_ms() - (int64_t)about.st_mtim.tv_sec * 1000 -
                                     about.st_mtim.tv_nsec / 1000000);
    return age_ms;
}

static int check_options(const invocation *call) {
    const json_t *options = call->options;
    if (get_flag(options, "readonly") &&
        (get_flag(options, "restore") || get_flag(options, "void_unused")))
        return command_fail(call,
                            &(fault){PKSEED_FORBIDDEN, "--readonly allows no issuing or change"});
    return !get_flag(options, "restore") || get_text(options, "key_column", NULL)
               ? EXIT_DONE
               : command_usage_error(call,
                                     &(fault){PKSEED_BAD_REQUEST, "--restore needs --key-column"});
}

static int reckon(reckoning *self, const json_t *request, const json_t *summary) {
    const invocation *call = self->call;
    if (get_flag(summary, "rewound"))
        return command_fail(call, &(fault){PKSEED_STORE_REWOUND,
                                           "a counter is rewound: run 'pkseed recover' first"});

    int status = serial_file_open(&self->file, call, json_object_get(summary, "definition"),
                                  get_text(call->options, "scope", NULL));
    self->file.sheet.take = take_row;
    if (status != EXIT_DONE || (status = sheet_read_all(&self->file.sheet, call, 1)) != EXIT_DONE)
        return status;
    if (!self->list && get_flag(call->options, "void_unused"))
        return command_fail(
            call, &(fault){PKSEED_BAD_REQUEST,
                           "the list is empty, so --void-unused would void every number"});

    text_time(self->settled, get_number(summary, "now_ms", 0) - age_of_files(call) - SETTLE_MS);
    if ((status = audit_visit(call, request, summary, match, self)) != EXIT_DONE)
        return status;
    if (judge_unmatched(self, summary) > 0)
        status = note_new_holes(self, request, summary);

    json_auto_t *reply =
        json_pack("{sb sO sI sI}", "ok", true, "rows", self->findings, "stored",
                  (json_int_t)HASH_COUNT(self->list), "problems", (json_int_t)self->open);
    print_reply(call, reply);
    return self->open ? EXIT_REFUSED : status;
}

int run_reconcile(invocation *call) {
    const json_t *options = call->options;
    json_auto_t *findings = json_array(), *summary = NULL;
    json_auto_t *request = json_pack(
        "{ss so ss sO* sO* sb}", "op", "serial.audit", "type", text_json(operand(call, 0)), "from",
        get_text(options, "from", "1970-01-01"), "to", json_object_get(options, "to"), "scope",
        json_object_get(options, "scope"), "by_counter", true);
    reckoning self = {.call = call, .type = get_text(request, "type", ""), .findings = findings};

    int status = check_options(call);
    if (status == EXIT_DONE && (status = command_ask(call, request, &summary)) == EXIT_DONE)
        status = reckon(&self, request, summary);

    stored *row = self.list;
    HASH_CLEAR(hh, self.list);
    for (stored *next; row; row = next) {
        next = row->hh.next;
        free(row);
    }
    return status;
}
