#include "console/files/serial_file.h"

#include <string.h>

static const char *scope_of(const serial_file *file, char **cells) {
    return file->sheet.columns[SERIAL_SCOPE] ? sheet_text(cells[SERIAL_SCOPE]) : file->scope;
}

bool serial_file_read(const serial_file *file, const char *value, const char *scope,
                      value_reading *reading) {
    return numbering_read(&file->type.scheme, &file->type.key, value, scope, reading);
}

static bool is_data(sheet *sheet, char **cells) {
    value_reading reading;
    const serial_file *file = (serial_file *)sheet;
    return serial_file_read(file, cells[SERIAL_VALUE], scope_of(file, cells), &reading);
}

int serial_file_open(serial_file *file, const invocation *call, const json_t *definition,
                     const char *scope) {
    const json_t *options = call->options;
    fault why;
    *file = (serial_file){
        {{get_text(options, "column", NULL), get_text(options, "scope_column", NULL),
          get_text(options, "key_column", NULL), get_text(options, "date_column", NULL)},
         .is_data = is_data},
        .scope = scope};
    if (!serial_type_from_json(definition, &file->type, &why))
        return command_fail(call, &why);

    bool scoped = scope || file->sheet.columns[SERIAL_SCOPE];
    const char *problem =
        !file->sheet.columns[SERIAL_VALUE] ? "--column is missing"
        : file->type.scheme.per_scope && !scoped
            ? "each scope of this type has numbers of its own: give --scope-column or --scope"
        : scoped && !numbering_is_scoped(&file->type.scheme) ? "this type has no scopes"
                                                             : NULL;
    if (!problem)
        return EXIT_DONE;

    fault_set(&why, PKSEED_BAD_REQUEST, "%s", problem);
    return command_usage_error(call, &why);
}

bool serial_file_row(serial_file *file, char **cells, const char **value, const char **scope) {
    char *bare = sheet_bare(cells[SERIAL_VALUE]);
    if (!strchr(file->type.scheme.form.text, '.'))
        sheet_drop_zero_fraction(bare);
    *value = bare;
    *scope = scope_of(file, cells);

    bool blank = !**value || (*scope && !**scope);
    if (blank)
        sheet_report(&file->sheet, "the column '%s' is empty",
                     file->sheet.columns[**value ? SERIAL_SCOPE : SERIAL_VALUE]);
    return !blank;
}
