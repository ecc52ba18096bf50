#include "console/transfer/export_file.h"

#include "console/files/workbook.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LINE_BYTES = 30 * 1024, LINES_A_REPORT = 1000, STAMP_BYTES = 7, START_BYTES = 64 * 1024 };

typedef struct {
    export_file *source;
    row_visitor *visit;
    void *context;

    size_t line;
    bool has_header, has_ended;
    char table[40]; /* of the row before */
    crypto_generichash_state digest;
} reading;

/* A pipe can be read only once. */
static FILE *copy_of(FILE *pipe) {
    FILE *copy = tmpfile();
    char block[BUFSIZ];
    while (copy && !feof(pipe) && !ferror(pipe)) {
        size_t size = fread(block, 1, sizeof block, pipe);
        if (fwrite(block, 1, size, copy) != size) {
            fclose(copy);
            return NULL;
        }
    }
    return copy;
}

static int check_not_workbook(const export_file *self) {
    char start[START_BYTES];
    size_t size = 0;
    if (fseek(self->file, 0, SEEK_SET) == 0)
        size = fread(start, 1, sizeof start, self->file);

    const char *workbook = workbook_kind(start, size);
    if (!workbook)
        return EXIT_DONE;

    SCOPED_BUFFER problem = {0};
    buffer_printf(&problem,
                  "this is %s, not a file from 'pkseed export'. To bring a list in, save its sheet "
                  "as CSV in UTF-8, and give that to 'pkseed import-serials' or 'import-codes'",
                  workbook);
    return command_file_error(self->call, 0, problem.data);
}

int export_file_open(export_file *self, const invocation *call) {
    *self = (export_file){call, .file = fopen(operand(call, 0), "re")};
    if (self->file && ftell(self->file) < 0) {
        FILE *pipe = self->file;
        self->file = copy_of(pipe);
        fclose(pipe);
    }

    if (!self->file)
        return command_file_error(call, 0, strerror(errno));

    int status = check_not_workbook(self);
    if (status != EXIT_DONE)
        export_file_close(self);
    return status;
}

void export_file_close(export_file *self) {
    fclose(self->file);
}

static int take_header(reading *self, const json_t *line) {
    export_file *source = self->source;
    source->format = get_number(line, "pkseed_export", 0);
    if (source->format <= 0)
        return command_file_error(source->call, 0, "this is not from 'pkseed export'");
    if (source->format > STORE_FORMAT)
        return command_file_error(source->call, 0,
                                  "a later pkseed wrote this export: upgrade to read it");

    const char *unstated = source->format == 1 ? "" : EMBEDDED_COLLATION;
    text_copy(source->collation, sizeof source->collation, get_text(line, "collation", unstated));
    source->margin = get_number(line, "margin", 0);
    text_copy(source->scope, sizeof source->scope, get_text(line, "scope", ""));
    source->move = get_number(line, "move", 0);
    source->erased = get_flag(line, "erased");
    self->has_header = true;
    return EXIT_DONE;
}

static int take_end(reading *self, const json_t *line) {
    self->has_ended = true;
    if (get_number(line, "end", -1) != self->source->rows)
        return command_file_error(self->source->call, self->line, "rows have been added or lost");

    return EXIT_DONE;
}

static int take_row(reading *self, const char *row, size_t size) {
    self->source->rows++;
    return self->visit(self->context, self->table, row, size);
}

static bool is_table_name(const char *text) {
    return *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz_")];
}

static int take_parsed(reading *self, const char *text) {
    json_auto_t *line = json_loads(text, 0, NULL);
    if (!self->has_header)
        return take_header(self, line);
    if (!self->has_ended && json_object_get(line, "end"))
        return take_end(self, line);

    const char *table = get_text(line, "table", "");
    const json_t *row = json_object_get(line, "row");
    if (self->has_ended || !json_is_object(row) || !is_table_name(table))
        return command_file_error(self->source->call, self->line,
                                  "this is not a row of the export");

    text_copy(self->table, sizeof self->table, table);
    char *dumped = must_have(json_dumps(row, JSON_COMPACT));
    int status = take_row(self, dumped, strlen(dumped));
    free(dumped);
    return status;
}

/* A line just as export.c writes it, of the same table as the last, needs no parsing. */
static int take_line(reading *self, const char *text, size_t length) {
    crypto_generichash_update(&self->digest, (const uint8_t *)text, length);

    char start[sizeof self->table + 32];
    snprintf(start, sizeof start, "{\"table\":\"%s\",\"row\":", self->table);
    bool is_plain = text_starts(text, start) && text_equal(text + length - 2, "}}");
    if (is_plain && *self->table && !self->has_ended)
        return take_row(self, text + strlen(start), length - strlen(start) - 1);

    return take_parsed(self, text);
}

static char *trimmed(char *text) {
    if (text_starts(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);

    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

static int64_t stamp_of(reading *self) {
    uint8_t digest[crypto_generichash_BYTES_MIN];
    crypto_generichash_final(&self->digest, digest, sizeof digest);

    int64_t stamp = 1;
    for (int i = 0; i < STAMP_BYTES; i++)
        stamp = stamp << 8 | digest[i];
    return stamp;
}

int export_file_read(export_file *self, const char *doing, row_visitor *visit, void *context) {
    struct stat about;
    if (fseek(self->file, 0, SEEK_SET) != 0 || fstat(fileno(self->file), &about) != 0)
        return command_file_error(self->call, 0, strerror(errno));

    reading pass = {self, visit, .context = context};
    crypto_generichash_init(&pass.digest, NULL, 0, crypto_generichash_BYTES_MIN);
    self->rows = 0;

    char text[LINE_BYTES];
    while (fgets(text, sizeof text, self->file)) {
        const char *line = trimmed(text);
        pass.line++;

        int status = *line ? take_line(&pass, line, strlen(line)) : EXIT_DONE;
        if (status != EXIT_DONE)
            return status;
        if (pass.has_ended || pass.line % LINES_A_REPORT == 0)
            print_progress(doing, (size_t)ftell(self->file), (size_t)about.st_size);
    }

    if (!pass.has_ended)
        return command_file_error(self->call, 0, "the export has been cut short");

    self->stamp = stamp_of(&pass);
    return EXIT_DONE;
}
