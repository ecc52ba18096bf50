/* pkseed import-serials: finds the highest value of each counter in the files, tries them all, and
 * only then continues any. */
#include <string.h>

#include "console/files/serial_file.h"

enum { ROWS_A_REQUEST = 500 }; /* which fit it however long they are */

typedef struct {
    serial_file file;
    json_t *highest; /* {number, row}, by period and scope */
    json_int_t values;
} gathering;

static void take_row(sheet *sheet, char **cells) {
    gathering *self = (gathering *)sheet;
    const char *value, *scope, *format = self->file.type.scheme.form.text;
    value_reading reading;
    if (!serial_file_row(&self->file, cells, &value, &scope))
        return;
    if (!serial_file_read(&self->file, value, scope, &reading)) {
        sheet_report(
            sheet, "'%.130s' is not a value that the type prints%s: its format is %s%s", value,
            scope ? " for that scope" : "", *format ? format : "a plain number",
            value[strspn(value, "0123456789.,Ee+")]
                ? ""
                : ". If a spreadsheet has rewritten it as a number, save the column as text");
        return;
    }

    SCOPED_BUFFER counter = {0};
    buffer_printf(&counter, "%s#%s", reading.period, reading.scope);
    self->values++;
    if (reading.number > get_number(json_object_get(self->highest, counter.data), "number", 0))
        json_object_set_new_nocheck(self->highest, counter.data,
                                    json_pack("{sI s{ss ss*}}", "number",
                                              (json_int_t)reading.number, "row", "last", value,
                                              "scope", scope));
}

static int send_rows(const invocation *call, json_t *rows, bool dry_run, json_t **reply) {
    json_auto_t *request = json_copy(call->request);
    json_object_update_new(request, json_pack("{sO sb}", "rows", rows, "dry_run", dry_run));
    return command_ask(call, request, reply);
}

static int send_all(const invocation *call, json_t *highest, bool dry_run, json_int_t *continued) {
    json_auto_t *rows = json_array();
    size_t done = 0, count = json_object_size(highest);
    const char *counter;
    const json_t *each;

    *continued = 0;
    json_object_foreach (highest, counter, each) {
        json_array_append(rows, json_object_get(each, "row"));
        if (++done % ROWS_A_REQUEST && done < count)
            continue;

        json_auto_t *reply = NULL;
        int status = send_rows(call, rows, dry_run, &reply);
        if (status != EXIT_DONE && !dry_run)
            complain("the import stopped part way; it is safe to run it again");
        if (status != EXIT_DONE)
            return status;

        *continued += get_number(reply, "continued", 0);
        json_array_clear(rows);
        print_progress(dry_run ? "checking" : "importing", done, count);
    }
    return EXIT_DONE;
}

int run_import_serials(invocation *call) {
    json_auto_t *reply = NULL, *none = json_array(), *highest = json_object();
    gathering self = {.highest = highest};
    int status = send_rows(call, none, true, &reply); /* for the definition */
    if (status == EXIT_DONE)
        status = serial_file_open(&self.file, call, json_object_get(reply, "definition"),
                                  get_text(call->options, "scope", NULL));

    bool dry_run = get_flag(call->request, "dry_run");
    json_int_t continued = 0;
    self.file.sheet.take = take_row;
    if (status == EXIT_DONE)
        status = sheet_read_all(&self.file.sheet, call, 0);
    if (status == EXIT_DONE)
        status = send_all(call, highest, true, &continued);
    if (status == EXIT_DONE && !dry_run)
        status = send_all(call, highest, false, &continued);

    json_auto_t *outcome = json_pack("{sb sI sI sI sb}", "ok", true, "values", self.values,
                                     "counters", (json_int_t)json_object_size(highest), "continued",
                                     continued, "dry_run", dry_run);
    if (status == EXIT_DONE)
        print_reply(call, outcome);
    return status;
}
