/* pkseed audit: whether gapless numbers are whole, and every one of them as CSV. */
#include "console/commands/audit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/model/counter_name.h"
#include "console/files/sheet.h"

typedef struct {
    const invocation *call;
    const json_t *request, *summary;
    number_visitor *visit;
    void *context;
    size_t done, total;
} walk;

/* Dates sort as text. */
static bool is_within(const json_t *summary, const json_t *row) {
    const char *day = get_text(row, "date", NULL);
    return !day || (strcmp(day, get_text(summary, "from", day)) >= 0 &&
                    strcmp(day, get_text(summary, "to", day)) <= 0);
}

static int64_t first_after(const walk *self, const json_t *counter) {
    return MAX(
        MAX(get_number(counter, "first", 1) - 1, get_number(self->call->request, "after", 0)), 0);
}

/* Stops where the summary did, even if more has been issued since. */
static int visit_counter(walk *self, const json_t *counter) {
    const char *name = get_text(counter, "counter", "");
    int64_t last = get_number(counter, "last", 0);
    int status = EXIT_DONE;

    for (int64_t after = first_after(self, counter); after < last && status == EXIT_DONE;
         after += PAGE_MAX) {
        json_auto_t *page = NULL,
                    *request = json_pack("{ss sO sO* ss sI sI}", "op", "serial.audit", "type",
                                         json_object_get(self->request, "type"), "scope",
                                         json_object_get(self->request, "scope"), "counter", name,
                                         "after", (json_int_t)after, "limit",
                                         (json_int_t)MIN(last - after, PAGE_MAX));
        status = command_ask(self->call, request, &page);

        const json_t *rows = json_object_get(page, "rows");
        for (size_t i = 0; i < json_array_size(rows) && status == EXIT_DONE; i++) {
            json_t *row = json_array_get(rows, i);
            json_object_set_new(row, "scope", json_string(counter_scope_in(name)));
            status = self->visit(self->context, row, is_within(self->summary, row));
        }
        print_progress("reading", self->done += json_array_size(rows), self->total);
    }
    return status;
}

int audit_visit(const invocation *call, const json_t *request, const json_t *summary,
                number_visitor *visit, void *context) {
    walk self = {call, request, summary, visit, .context = context};
    json_auto_t *counters = json_object_get(summary, "counter")
                                ? json_pack("[O]", summary)
                                : json_incref(json_object_get(summary, "counters"));
    for (size_t i = 0; i < json_array_size(counters); i++)
        self.total += (size_t)MAX(get_number(json_array_get(counters, i), "last", 0) -
                                      first_after(&self, json_array_get(counters, i)),
                                  0);
    if (text_equal(get_text(call->options, "csv", NULL), "-"))
        self.total = 0;

    int status = EXIT_DONE;
    for (size_t i = 0; i < json_array_size(counters) && status == EXIT_DONE; i++)
        status = visit_counter(&self, json_array_get(counters, i));
    return status;
}

static const char *const columns[] = {"number",    "value",  "state",     "key",
                                      "issued_at", "reason", "voided_by", "voided_at",
                                      "other_key", "date",   "scope",     NULL};

static int write_row(void *file, json_t *row, bool within_dates) {
    if (within_dates)
        sheet_write_row(file, columns, row);
    return EXIT_DONE;
}

static int write_numbers(const invocation *call, const json_t *summary, const char *path) {
    FILE *file = text_equal(path, "-") ? stdout : fopen(path, "we");
    if (file)
        sheet_write_row(file, columns, NULL);
    int status = file ? audit_visit(call, call->request, summary, write_row, file) : EXIT_DONE;

    bool written = file && !ferror(file);
    if (file && file != stdout && fclose(file) != 0)
        written = false;
    if (written)
        return status;

    complain("cannot write %s: %s", path, strerror(errno));
    return EXIT_REFUSED;
}

int run_audit(invocation *call) {
    const char *path = get_text(call->options, "csv", NULL);
    json_auto_t *request = json_copy(call->request), *summary = NULL;
    json_object_del(request, "after");
    if (path)
        json_object_set_new(request, "by_counter", json_true());

    client_on_waiting(call->client, print_waiting);
    int status = command_ask(call, request, &summary);
    print_waiting(0);
    if (status == EXIT_DONE && path)
        status = write_numbers(call, summary, path);
    if (status != EXIT_DONE)
        return status;

    if (get_flag(summary, "more") && !path && !wants_json(call))
        complain("only the first numbers are listed: --csv FILE writes them all");
    if (path && json_object_get(json_array_get(json_object_get(summary, "rows"), 0), "number"))
        json_object_del(summary, "rows");
    for (const char *const *name =
             (const char *[]){"more", "counters", "definition", "now_ms", NULL};
         *name; name++)
        json_object_del(summary, *name);

    if (!text_equal(path, "-"))
        print_reply(call, summary);
    if (get_flag(summary, "rewound"))
        complain("a counter is rewound: the store has lost numbers that were issued. Run 'pkseed "
                 "recover'");
    return get_flag(summary, "whole") ? EXIT_DONE : EXIT_REFUSED;
}
