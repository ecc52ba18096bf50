/* pkseed import-serials: finds the highest value of each counter in the files, tries them all, and
 * only then continues any. */
#include <string.h>

#include "console/commands/command.h"
#include "console/files/serial_file.h"

enum { ROWS_A_REQUEST = 500 }; /* which fit it however long they are */

typedef struct {
    serial_file file; /* first, so that the sheet's callback can find the rest */
    json_t *highest;  /* {number, row}, by period and scope */
    json_int_t values;
    bool varies; /* by scope, date or range, so that only the daemon can read its values */
} serial_import;

static void report_misfit(serial_file *file, const char *value, const char *scope) {
    const char *format = file->type.scheme.form.text;
    if (!*format)
        format = "a plain number";

    const char *hint = "";
    if (strspn(value, "0123456789.,Ee+") == strlen(value))
        hint = ". If a spreadsheet has rewritten it as a number, save the column as text";

    sheet_report(&file->sheet, "'%.130s' is not a value that the type prints%s: its format is %s%s",
                 value, scope ? " for that scope" : "", format, hint);
}

static void keep_unread(serial_import *self, const char *value, const char *scope) {
    SCOPED_BUFFER name = {0};
    buffer_printf(&name, "%s\t%s", scope ? scope : "", value);

    json_t *kept = json_pack("{s{ss ss*}}", "row", "last", value, "scope", scope);
    json_object_set_new_nocheck(self->highest, name.data, kept);
    self->values++;
}

static void take_row(sheet *sheet, char **cells) {
    serial_import *self = (serial_import *)sheet;
    const char *value, *scope;
    if (!serial_file_row(&self->file, cells, &value, &scope))
        return;

    if (self->varies) {
        keep_unread(self, value, scope);
        return;
    }

    value_reading reading;
    if (!serial_file_read(&self->file, value, scope, &reading)) {
        report_misfit(&self->file, value, scope);
        return;
    }
    self->values++;

    SCOPED_BUFFER counter = {0};
    buffer_printf(&counter, "%s#%s", reading.period, reading.scope);

    const json_t *highest = json_object_get(self->highest, counter.data);
    if (reading.number <= get_number(highest, "number", 0))
        return;

    json_t *higher = json_pack("{sI s{ss ss*}}", "number", (json_int_t)reading.number, "row",
                               "last", value, "scope", scope);
    json_object_set_new_nocheck(self->highest, counter.data, higher);
}

static int send_rows(const invocation *call, json_t *rows, bool dry_run, json_t **reply) {
    json_auto_t *request = json_copy(call->request);
    json_object_set(request, "rows", rows);
    json_object_set_new(request, "dry_run", json_boolean(dry_run));

    return command_ask(call, request, reply);
}

static int send_all(const invocation *call, json_t *highest, bool dry_run, json_int_t *continued) {
    json_auto_t *rows = json_array();
    size_t count = json_object_size(highest);
    size_t done = 0;
    *continued = 0;

    const char *counter;
    const json_t *each;
    json_object_foreach (highest, counter, each) {
        json_array_append(rows, json_object_get(each, "row"));
        done++;
        if (done % ROWS_A_REQUEST != 0 && done < count)
            continue;

        json_auto_t *reply = NULL;
        int status = send_rows(call, rows, dry_run, &reply);
        if (status != EXIT_DONE) {
            if (!dry_run)
                complain("the import stopped part way; it is safe to run it again");
            return status;
        }

        *continued += get_number(reply, "continued", 0);
        json_array_clear(rows);
        print_import_progress(dry_run, done, count);
    }

    return EXIT_DONE;
}

static int read_files(serial_import *self, const invocation *call) {
    /* A dry run with no rows has the daemon give the type's definition. */
    json_auto_t *no_rows = json_array();
    json_auto_t *reply = NULL;
    int status = send_rows(call, no_rows, true, &reply);
    if (status != EXIT_DONE)
        return status;

    self->varies = get_flag(reply, "varies");
    status = serial_file_open(&self->file, call, json_object_get(reply, "definition"), take_row);
    if (status != EXIT_DONE)
        return status;

    return sheet_read_all(&self->file.sheet, call, 0);
}

int run_import_serials(invocation *call) {
    json_auto_t *highest = json_object();
    serial_import self = {.highest = highest};
    int status = read_files(&self, call);
    if (status != EXIT_DONE)
        return status;

    json_int_t continued;
    status = send_all(call, highest, true, &continued);
    if (status != EXIT_DONE)
        return status;

    bool dry_run = get_flag(call->request, "dry_run");
    if (!dry_run) {
        status = send_all(call, highest, false, &continued);
        if (status != EXIT_DONE)
            return status;
    }

    json_auto_t *outcome = json_pack("{sb sI sI sI sb}", "ok", true, "values", self.values,
                                     "counters", (json_int_t)json_object_size(highest), "continued",
                                     continued, "dry_run", dry_run);
    if (self.varies)
        json_object_del(outcome, "counters");
    print_reply(call, outcome);

    return EXIT_DONE;
}
