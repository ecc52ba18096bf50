/* pkseed import: tries a whole export, stops the store from issuing, merges the file, and lets the
 * store issue again. export.c describes the file. */
#include "console/commands/command.h"

#include "console/transfer/name_survey.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PAGE_BYTES = REQUEST_BYTES - 32 * 1024, LINE_BYTES = 30 * 1024 };

/* One reading of the file. */
typedef struct {
    const invocation *call;
    bool dry_run;
    int64_t stamp;

    bool ended, meets_definitions;
    int64_t format;
    char table[40];
    name_survey names;
    buffer rows; /* of the page, as JSON */
    size_t row_count, line;
    json_t *definitions; /* "kind/name" of those in the file */
    json_int_t count, changed;
    crypto_generichash_state digest;
} pass;

static void add_folded(buffer *out, const char *text) {
    size_t length = strlen(text);
    text_fold(buffer_extend(out, length), length + 1, text);
}

/* Numbers that were issued under no definition could be printed again under this store's. */
static int check_definitions(pass *self, const json_t *defined_here) {
    const json_t *each;
    size_t index;
    json_array_foreach (defined_here, index, each) {
        SCOPED_BUFFER name = {0};
        add_folded(&name, json_string_value(each));
        self->meets_definitions = true;
        if (json_object_get(self->definitions, name.data))
            continue;

        fault why;
        fault_set(&why, PKSEED_CONFLICT,
                  "%.300s is defined in this store, and in use without a definition in the export: "
                  "define it alike in the old store, and export again",
                  json_string_value(each));
        return command_fail(self->call, &why);
    }
    return EXIT_DONE;
}

static int send_page(pass *self) {
    if (self->row_count == 0)
        return EXIT_DONE;

    SCOPED_BUFFER request = {0};
    buffer_printf(&request, "{\"op\":\"%s\",\"table\":\"%s\",\"format\":%jd,\"dry_run\":%s",
                  self->call->op->name, self->table, self->format,
                  self->dry_run ? "true" : "false");
    if (self->stamp)
        buffer_printf(&request, ",\"stamp\":%jd", self->stamp);
    buffer_printf(&request, ",\"rows\":[%s]}", self->rows.data);
    buffer_cut(&self->rows, 0);
    self->row_count = 0;

    json_auto_t *reply = NULL;
    if (client_ask_text(self->call->client, request.data, 0, &reply) != PKSEED_OK)
        return command_fail(self->call, client_fault());
    text_copy(self->names.here, sizeof self->names.here, get_text(reply, "collation", ""));
    self->changed += get_number(reply, "changed", 0);
    return check_definitions(self, json_object_get(reply, "defined"));
}

static int take_row(pass *self, const char *table, const char *row, size_t size) {
    int status = EXIT_DONE;
    if (!text_equal(table, self->table) || self->rows.length > PAGE_BYTES ||
        self->row_count == IMPORT_MAX)
        status = send_page(self);
    text_copy(self->table, sizeof self->table, table);
    if (!self->stamp)
        name_survey_add(&self->names, table, row, size);

    if (self->row_count++ > 0)
        buffer_add(&self->rows, ",", 1);
    buffer_add(&self->rows, row, size);
    self->count++;
    return status;
}

static int take_header(pass *self, const json_t *line) {
    self->format = get_number(line, "pkseed_export", 0);
    text_copy(self->names.there, sizeof self->names.there,
              get_text(line, "collation", EMBEDDED_COLLATION));
    if (self->format > STORE_FORMAT)
        return command_file_error(self->call, 0,
                                  "a later pkseed wrote this export: upgrade to read it");
    return self->format > 0 ? EXIT_DONE
                            : command_file_error(self->call, 0, "this is not from 'pkseed export'");
}

static int take_parsed(pass *self, const char *text) {
    json_auto_t *line = json_loads(text, 0, NULL);
    const char *table = get_text(line, "table", "");
    const json_t *row = json_object_get(line, "row");
    if (!self->format)
        return take_header(self, line);
    if (!self->ended && json_object_get(line, "end")) {
        self->ended = true;
        return get_number(line, "end", -1) == self->count
                   ? send_page(self)
                   : command_file_error(self->call, self->line, "rows have been added or lost");
    }
    if (self->ended || !json_is_object(row) || !*table ||
        table[strspn(table, "abcdefghijklmnopqrstuvwxyz_")])
        return command_file_error(self->call, self->line, "this is not a row of the export");

    if (text_equal(table, "pk_definition")) {
        SCOPED_BUFFER name = {0};
        buffer_printf(&name, "%s/", get_text(row, "kind", ""));
        add_folded(&name, get_text(row, "name", ""));
        json_object_set_new(self->definitions, name.data, json_true());
    }
    char *dumped = must_have(json_dumps(row, JSON_COMPACT));
    int status = take_row(self, table, dumped, strlen(dumped));
    free(dumped);
    return status;
}

/* A line as export.c writes it, of the table in hand, is passed on for the daemon alone to parse.
 */
static int take_line(pass *self, const char *text, size_t length) {
    char start[sizeof self->table + 32];
    size_t skipped =
        (size_t)snprintf(start, sizeof start, "{\"table\":\"%s\",\"row\":", self->table);
    crypto_generichash_update(&self->digest, (const uint8_t *)text, length);

    if (self->row_count > 0 && !text_equal(self->table, "pk_definition") &&
        text_starts(text, start) && text_equal(text + length - 2, "}}"))
        return take_row(self, self->table, text + skipped, length - skipped - 1);
    return take_parsed(self, text);
}

static int read_through(pass *self, FILE *file) {
    struct stat about;
    if (fstat(fileno(file), &about) != 0 || (self->stamp && fseek(file, 0, SEEK_SET) != 0))
        return command_file_error(self->call, 0, strerror(errno));

    char text[LINE_BYTES];
    int status = EXIT_DONE;
    self->definitions = json_object();
    crypto_generichash_init(&self->digest, NULL, 0, crypto_generichash_BYTES_MIN);
    while (status == EXIT_DONE && fgets(text, sizeof text, file)) {
        char *line = text + (text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
        size_t length = strlen(line);
        while (length > 0 && strchr(" \t\r\n", line[length - 1]))
            line[--length] = '\0';

        self->line++;
        if (length > 0)
            status = take_line(self, line, length);
        if (self->ended || self->line % 1000 == 0)
            print_progress(self->dry_run ? "checking" : "importing", (size_t)ftell(file),
                           (size_t)about.st_size);
    }

    json_decref(self->definitions);
    buffer_free(&self->rows);
    return status == EXIT_DONE && !self->ended
               ? command_file_error(self->call, 0, "the export has been cut short")
               : status;
}

static int pass_stage(const invocation *call, const char *stage, int64_t stamp, json_t **reply) {
    json_auto_t *request = json_copy(call->request);
    json_object_update_new(request, json_pack("{ss so*}", "stage", stage, "stamp",
                                              stamp ? json_integer(stamp) : NULL));
    json_decref(*reply);
    return command_ask(call, request, reply);
}

/* The same file always has the same stamp, so that only it can finish its import. */
static int64_t stamp_of(pass *trial) {
    uint8_t digest[crypto_generichash_BYTES_MIN];
    int64_t stamp = 1;
    crypto_generichash_final(&trial->digest, digest, sizeof digest);
    for (int i = 0; i < 7; i++)
        stamp = stamp << 8 | digest[i];
    return stamp;
}

/* `outcome` comes in as the trial. */
static int import(const invocation *call, FILE *file, pass *outcome) {
    json_auto_t *reply = NULL;
    int64_t stamp = stamp_of(outcome);
    int status = pass_stage(call, "begin", stamp, &reply);
    if (status != EXIT_DONE)
        return status;

    /* Types that are defined here too may have issued something since the trial. */
    if (outcome->meets_definitions)
        status = read_through(&(pass){call, true, .stamp = stamp}, file);
    if (status != EXIT_DONE && !get_flag(reply, "was_unfinished")) {
        pass_stage(call, "abandon", stamp, &reply);
        return status;
    }

    *outcome = (pass){call, false, .stamp = stamp};
    if (status == EXIT_DONE && (status = read_through(outcome, file)) == EXIT_DONE)
        status = pass_stage(call, "end", stamp, &reply);
    if (status != EXIT_DONE)
        complain(
            "the import has not finished, and nothing is issued until it has: run it again, or "
            "run 'pkseed import --abandon'");
    return status;
}

int run_import(invocation *call) {
    json_auto_t *reply = NULL;
    bool abandon = get_flag(call->options, "abandon"), dry_run = get_flag(call->request, "dry_run");
    if (abandon == (operand(call, 0) != NULL))
        return command_usage_error(call,
                                   &(fault){PKSEED_BAD_REQUEST, "give FILE, or else --abandon"});

    int status;
    if (abandon) {
        status = pass_stage(call, "abandon", 0, &reply);
    } else {
        FILE *file = fopen(operand(call, 0), "re");
        if (!file)
            return command_file_error(call, 0, strerror(errno));

        pass outcome = {call, .dry_run = true};
        status = !dry_run && ftell(file) < 0
                     ? command_file_error(call, 0, "it must be a file, not a pipe")
                     : read_through(&outcome, file);
        fault why;
        if (status == EXIT_DONE && !name_survey_judge(&outcome.names, &why))
            status = command_fail(call, &why);
        name_survey_free(&outcome.names);

        if (status == EXIT_DONE && !dry_run)
            status = import(call, file, &outcome);
        fclose(file);
        reply = json_pack("{sb sI sI sb}", "ok", true, "read", outcome.count, "changed",
                          outcome.changed, "dry_run", dry_run);
    }

    if (status == EXIT_DONE)
        print_reply(call, reply);
    return status;
}
