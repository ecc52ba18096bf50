#include "console/cli/guide.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

// clang-format off
const guide_entry guide[] = {
    {"Issue", NULL},
    {"id", "-n 3 --layout js53"},
    {"serial", "invoice --scope acme --key order-17"},
    {"code", "dept --rule '2|2|2' --parent 01"},
    {"lease", "order -n 10000"},
    {"claim", "dept 0107"},
    {"peek", "invoice --scope acme"},
    {"last", "order"},
    {"start", "order 5000"},
    {"decode", "1872400000000000001 --layout twitter"},

    {"Define", NULL},
    {"define-serial", "invoice --format 'INV-{yyyy}-{seq:6}' --mode gapless"},
    {"define-rule", "dept '2|2|2' --register"},
    {"define-layout", "sharded time:41,shard:4,node:7,sequence:11 2025-01-01"},
    {"definitions", "> pkseed.json"},
    {"apply", "pkseed.json --dry-run"},
    {"retire-type", "invoce --confirm invoce"},
    {"restore-type", "invoce"},
    {"serials", "--filter inv"},
    {"rules", "--all"},
    {"layouts", "--json"},

    {"Account for serials", NULL},
    {"audit", "invoice --period 2025-02 --csv february.csv"},
    {"lookup", "invoice --key order-17"},
    {"void", "invoice INV-2025-000017 'order cancelled'"},
    {"reconcile", "invoice invoices.csv --column number"},
    {"restore-serial", "invoice INV-2025-000018 order-18"},
    {"close", "invoice 2025-03-01"},
    {"prune", "ticket --dry-run"},

    {"Keep code trees", NULL},
    {"children", "dept --parent 01"},
    {"explain", "dept 0101"},
    {"find", "dept sales"},
    {"label", "dept 0101 'Export sales'"},
    {"move", "dept 0101 --parent 02 --dry-run"},
    {"retire", "dept 0101"},
    {"restore", "dept 0101"},
    {"export-codes", "dept > dept.csv"},
    {"widen-codes", "dept dept2"},

    {"Move in and out", NULL},
    {"continue", "invoice INV-2025-004711"},
    {"import-serials", "invoice invoices.csv --scope-column tenant"},
    {"import-codes", "dept dept.csv --label-column name"},
    {"take-over", "leaf --table leaf.leaf_alloc --dry-run"},
    {"raise-node", "1872400000000000001 --layout twitter"},
    {"export", "backup.jsonl"},
    {"import", "backup.jsonl --dry-run"},

    {"Watch", NULL},
    {"status", "--json"},
    {"check", "--timeout 5000"},
    {"doctor", "--json"},
    {"ping", "--endpoint tcp://127.0.0.1:7400"},
    {"seeds", "--grouped"},
    {"segments", "--sort lasts"},
    {"daemons", "--json"},
    {"stats", "--json"},
    {"events", "--limit 20"},
    {"log", "--filter invoice"},

    {"Maintain", NULL},
    {"recover", "--dry-run"},
    {"raise", "order 100000"},
    {"reset", "trial --confirm trial"},
    {"widen", "--dry-run"},
    {"upgrade", "--dry-run"},
    {"keygen", "billing"},
    {"bench", "--clients 10 --seconds 3"},
    {0},
};
// clang-format on

enum { COMPARED = 32 };

static char plain(char letter) {
    return (char)(letter == '_' ? '-' : tolower((unsigned char)letter));
}

/* Letters added, dropped, changed or swapped. */
static size_t edits_between(const char *a, const char *b) {
    size_t rows = strnlen(a, COMPARED), columns = strnlen(b, COMPARED),
           cost[COMPARED + 1][COMPARED + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (i > 0 && j > 0)
                cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (plain(a[i - 1]) != plain(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

void nearest_offer(nearest_name *search, const char *name) {
    size_t distance = edits_between(search->typed, name);
    if (distance <= (strlen(name) + 2) / 4 && (!search->best || distance < search->distance)) {
        search->best = name;
        search->distance = distance;
    }
}

void guide_add_spelled(buffer *out, const char *field_name, bool as_operand) {
    buffer_add_text(out, as_operand ? "" : "--");
    for (const char *at = field_name; *at; at++)
        *buffer_extend(out, 1) = (char)(as_operand ? toupper(*at) : plain(*at));
}

/* Messages quote the user's own text too, which must stay as it is. */
static bool was_typed_as_a_value(const invocation *call, const char *word) {
    const char *name;
    const json_t *value;
    json_object_foreach (call->request, name, value) {
        if (!text_equal(name, "op") && text_equal(json_string_value(value), word))
            return true;
    }
    return false;
}

void guide_add_message(buffer *out, const invocation *call, const char *message) {
    for (const char *at = message; *at;) {
        char word[COMPARED];
        size_t length = *at == '\'' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
        text_copy(word, MIN(length + 1, sizeof word), at + 1);
        const field *spec = length && at[length + 1] == '\'' ? invocation_field(call, word) : NULL;

        if (spec && !was_typed_as_a_value(call, word)) {
            guide_add_spelled(out, word, spec->required);
            at += length + 2;
        } else {
            buffer_add(out, at++, 1);
        }
    }
}
