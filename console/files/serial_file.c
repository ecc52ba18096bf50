#include "console/files/serial_file.h"

#include <string.h>

#include "console/base/ask.h"
#include "console/files/cells.h"

static const char *scope_of(const serial_file *file, char **cells) {
    if (file->sheet.columns[SERIAL_SCOPE])
        return cell_text(cells[SERIAL_SCOPE]);

    return file->scope;
}

bool serial_file_read(const serial_file *file, const char *value, const char *scope,
                      value_reading *reading) {
    return numbering_read(&file->type.scheme, &file->type.key, value, scope, reading);
}

static bool is_data(sheet *sheet, char **cells) {
    const serial_file *file = (serial_file *)sheet;
    value_reading reading;

    return serial_file_read(file, cells[SERIAL_VALUE], scope_of(file, cells), &reading);
}

int serial_file_open(serial_file *file, const invocation *call, const json_t *definition,
                     row_taker *take) {
    *file = (serial_file){
        .sheet = {.take = take, .is_data = is_data},
        .scope = get_text(call->options, "scope", NULL),
    };

    const char **columns = file->sheet.columns;
    columns[SERIAL_VALUE] = get_text(call->options, "column", NULL);
    columns[SERIAL_SCOPE] = get_text(call->options, "scope_column", NULL);
    columns[SERIAL_KEY] = get_text(call->options, "key_column", NULL);
    columns[SERIAL_DATE] = get_text(call->options, "date_column", NULL);

    fault why;
    if (!serial_type_from_json(definition, &file->type, &why))
        return command_fail(call, &why);

    if (!columns[SERIAL_VALUE])
        return command_misused(call, "--column is missing");

    bool scoped = file->scope || columns[SERIAL_SCOPE];
    if (file->type.scheme.per_scope && !scoped)
        return command_misused(
            call, "each scope of this type has numbers of its own: give --scope-column or --scope");
    if (scoped && !numbering_is_scoped(&file->type.scheme))
        return command_misused(call, "this type has no scopes");

    return EXIT_DONE;
}

static bool report_empty(serial_file *file, size_t column) {
    sheet_report(&file->sheet, "the column '%s' is empty", file->sheet.columns[column]);

    return false;
}

bool serial_file_row(serial_file *file, char **cells, const char **value, const char **scope) {
    char *bare = cell_bare(cells[SERIAL_VALUE]);
    if (!strchr(file->type.scheme.form.text, '.'))
        cell_drop_zero_fraction(bare);

    *value = bare;
    *scope = scope_of(file, cells);

    if (text_equal(*value, ""))
        return report_empty(file, SERIAL_VALUE);
    if (text_equal(*scope, ""))
        return report_empty(file, SERIAL_SCOPE);

    return true;
}
