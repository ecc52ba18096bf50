#include <stddef.h>

#include "common/protocol/arguments.h"

#include "common/model/codes/rule.h"
#include "common/model/formats/numbering.h"

// clang-format off
#define FIELDS(...) (const field[]){__VA_ARGS__, {0}}
#define NO_FIELDS (const field[]){{0}}

/* Where a field's value goes. A definition's fields stay in its document. */
#define AT(member) AT_OR(member, ABSENT)
#define AT_OR(member, value) .offset = offsetof(arguments, member), .absent = (value)
#define DOCUMENT .offset = 0

#define TYPE {"type", FIELD_NAME, true, 0, NAME_CHARACTERS, "the counter's name", AT(type)}
#define ROW {"type", FIELD_NAME, true, 0, NAME_CHARACTERS, "the row's name, as 'pkseed seeds' lists it", AT(seed.row)}
#define COUNT {"count", FIELD_NUMBER, false, 1, COUNT_MAX, "how many values (1)", AT_OR(count, 1)}
#define KEY(of) {"key", FIELD_TEXT, false, 1, 128, "makes a retry return the same values", AT(of.key)}
#define LAYOUT {"layout", FIELD_NAME, false, 0, 32, "default, twitter, js53 or a defined one", AT(id.layout)}
#define ID {"id", FIELD_TEXT, true, 1, 20, "a snowflake ID", AT(id.id)}
#define RULE {"rule", FIELD_GRAMMAR, false, 0, 0, "such as 2|2|2; optional once defined", AT(code.rule)}
#define PARENT {"parent", FIELD_GRAMMAR, false, 0, 0, "the parent code; none for the top level", AT(code.parent)}
#define CODE {"code", FIELD_GRAMMAR, true, 0, 0, "a grade code", AT(code.code)}
#define TREE {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, "the tenant whose tree it is", AT(scope)}
#define LABEL(required) {"label", FIELD_TEXT, required, 0, LABEL_CHARACTERS, "its name, in a registered tree", AT(code.label)}
#define AFTER_CODE {"after", FIELD_GRAMMAR, false, 0, 0, NULL, AT(code.after)}
#define SCOPE {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, "the tenant, where the type has {scope} or is unique by scope", AT(scope)}
#define TENANT {"scope", FIELD_NAME, true, 0, SCOPE_CHARACTERS, "the tenant", AT(scope)}
#define ONE_TYPE_OR_SCOPE {"type", FIELD_NAME, false, 0, NAME_CHARACTERS, "only this type's", AT(type)}, \
    {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, "only this tenant's", AT(scope)}
#define DATE {"date", FIELD_TEXT, false, 0, 40, "the document's day, as 2025-02-25, or an RFC 3339 time (today)", AT(serial.date)}
#define VALUE(required) {"value", FIELD_TEXT, required, 1, 128, "the number as it was issued", AT(serial.value)}
#define WIDTH {"width", FIELD_NUMBER, false, 1, WIDTH_MAX, "the fewest digits (6)", AT(serial.width)}
#define DRY_RUN {"dry_run", FIELD_FLAG, false, 0, 0, "show what would change, and change nothing", AT(dry_run)}
#define LIMIT(of) {"limit", FIELD_NUMBER, false, 1, PAGE_MAX, "rows in a page (100)", AT_OR(of.limit, PAGE_DEFAULT)}
#define OFFSET(of) {"offset", FIELD_NUMBER, false, 0, INT32_MAX, "rows to skip", AT_OR(of.offset, 0)}
#define PAGED {"filter", FIELD_TEXT, false, 0, NAME_CHARACTERS, "only rows with this text", AT(list.filter)}, \
    {"reverse", FIELD_FLAG, false, 0, 0, "the opposite order", AT(list.reverse)}, OFFSET(list), LIMIT(list)
#define ALL {"all", FIELD_FLAG, false, 0, 0, "retired types too", AT(list.all)}
#define GROUPS {"grouped", FIELD_FLAG, false, 0, 0, "one row for a type with many counters", AT(list.grouped)}, \
    {"within", FIELD_GRAMMAR, false, 0, 0, "only the counters of this group", AT(list.within)}, ALL
#define EXACT_SCOPES {"exact_scopes", FIELD_FLAG, false, 0, 0, "scopes that differ in letter case are apart", DOCUMENT}
#define CONFIRM(what) {"confirm", FIELD_NAME, false, 0, NAME_CHARACTERS, what, AT(confirm)}
#define NUMBERS_AND_WHY {"value", FIELD_TEXT, true, 1, 128, "the number as it was issued", AT(serial.value), .instead = "key"}, \
    {"reason", FIELD_NAME, true, 0, 250, "why, for the audit and the log", AT(serial.reason)}, SCOPE, \
    {"key", FIELD_TEXT, false, 1, 128, "in place of the value: every number of this key", AT(serial.key)}, \
    {"to", FIELD_TEXT, false, 1, 128, "the last value of a run", AT(serial.to)}, DRY_RUN
#define SORT(keys) {"sort", FIELD_NAME, false, 0, 32, keys, AT(list.sort)}

#define ISSUE RIGHT_ISSUE, TRAIT_REPEATABLE | TRAIT_ISSUES
#define READ RIGHT_READ, TRAIT_REPEATABLE
#define ANYONE RIGHT_ISSUE | RIGHT_READ, TRAIT_REPEATABLE
#define MANAGE RIGHT_MANAGE, 0
#define BROWSE RIGHT_READ | RIGHT_MANAGE, TRAIT_REPEATABLE
#define DEFINE RIGHT_ADMIN, TRAIT_DEFINES
#define CHANGE RIGHT_ADMIN, 0
#define SLOW_CHANGE RIGHT_ADMIN, TRAIT_SLOW

const operation operations[OP_COUNT] = {
    [OP_ID] = {"id", "id", ISSUE | TRAIT_TELLS_NO_TYPE, "Issue snowflake IDs",
        FIELDS(COUNT, LAYOUT,
            {"fields", FIELD_OBJECT, false, 0, 0, "the layout's own fields, as shard=3,line=1", AT(id.fields)})},
    [OP_SERIAL] = {"serial", "serial", ISSUE | TRAIT_KEYED, "Issue serial numbers",
        FIELDS(TYPE, COUNT, WIDTH, SCOPE, DATE, KEY(serial),
            {"retry_key", FIELD_TEXT, false, 1, 128, NULL, AT(serial.retry_key)})},
    [OP_CODE] = {"code", "code", ISSUE | TRAIT_KEYED, "Issue grade codes",
        FIELDS(TYPE, RULE, PARENT, COUNT, KEY(code), TREE, LABEL(false))},
    [OP_PING] = {"ping", "ping", ANYONE | TRAIT_TELLS_NO_TYPE, "See that the daemon answers", NO_FIELDS},
    [OP_DECODE] = {"decode", "decode", ANYONE | TRAIT_TELLS_NO_TYPE, "Split a snowflake ID into its fields",
        FIELDS(ID, LAYOUT)},
    [OP_SERIAL_LEASE] = {"serial.lease", "lease", ISSUE, "Take ranges of a cached serial",
        FIELDS(TYPE,
            {"count", FIELD_NUMBER, false, 1, LEASE_MAX, "how many numbers (1)", AT_OR(count, 1)},
            WIDTH, SCOPE, DATE)},
    [OP_CODE_CLAIM] = {"code.claim", "claim", RIGHT_ISSUE, TRAIT_ISSUES | TRAIT_KEYED, "Take one particular grade code",
        FIELDS(TYPE, CODE, RULE, TREE, LABEL(false), KEY(code))},
    [OP_CODE_EXPLAIN] = {"code.explain", "explain", RIGHT_MANAGE | ANYONE,
        "Show a code's level, ancestors and children left", FIELDS(TYPE, CODE, RULE, TREE)},
    [OP_CODE_CHILDREN] = {"code.children", "children", BROWSE, "List the codes under a parent",
        FIELDS(TYPE, RULE, PARENT, TREE, OFFSET(code), LIMIT(code))},
    [OP_CODE_FIND] = {"code.find", "find", BROWSE | TRAIT_SLOW, "Find codes by their label or a part of the code",
        FIELDS(TYPE, {"text", FIELD_TEXT, true, 0, LABEL_CHARACTERS, "what to look for", AT(code.text)},
               TREE, {"all_scopes", FIELD_FLAG, false, 0, 0, "search every tenant's tree too", AT(code.all_scopes)},
               OFFSET(code), LIMIT(code))},
    [OP_CODE_LABEL] = {"code.label", "label", MANAGE, "Rename a code", FIELDS(TYPE, CODE, LABEL(true), TREE)},
    [OP_CODE_RETIRE] = {"code.retire", "retire", MANAGE | TRAIT_SLOW, "Retire a code and all under it",
        FIELDS(TYPE, CODE, TREE)},
    [OP_CODE_RESTORE] = {"code.restore", "restore", MANAGE | TRAIT_SLOW, "Bring a retired code back",
        FIELDS(TYPE, CODE, TREE)},
    [OP_CODE_MOVE] = {"code.move", "move", MANAGE | TRAIT_SLOW | TRAIT_KEYED, "Give a subtree new codes under another parent",
        FIELDS(TYPE, CODE, PARENT, TREE, KEY(code), DRY_RUN)},
    [OP_CODE_EXPORT] = {"code.export", "export-codes", BROWSE, "Print a registered tree as CSV",
        FIELDS(TYPE, TREE, AFTER_CODE)},
    [OP_CODE_WIDEN] = {"code.widen", "widen-codes", SLOW_CHANGE, "Copy a registered tree into a type with wider levels",
        FIELDS(TYPE, {"to", FIELD_NAME, true, 0, NAME_CHARACTERS, "an empty type with 'register'", AT(new_type)},
               TREE, AFTER_CODE)},
    [OP_SERIAL_DEFINE] = {"serial.define", "define-serial", RIGHT_CONFIGURE, TRAIT_DEFINES,
        "Set a serial type's format and mode",
        FIELDS(TYPE,
            {"format", FIELD_GRAMMAR, false, 0, 0, "such as INV-{scope}-{yyyy}-{seq:6}", DOCUMENT},
            {"zone", FIELD_NAME, false, 0, 63, "an IANA time zone (UTC)", DOCUMENT},
            {"mode", FIELD_NAME, false, 0, 16, "cached, strict or gapless (cached)", DOCUMENT},
            {"start", FIELD_NUMBER, false, 1, INT64_MAX, "each counter's first number (1)", DOCUMENT},
            {"step", FIELD_NUMBER, false, 1, INT32_MAX, "the first and smallest segment (200)", DOCUMENT},
            {"max_step", FIELD_NUMBER, false, 1, INT32_MAX, "the largest segment", DOCUMENT},
               {"reset", FIELD_NAME, false, 0, 16, "never, year, fiscal_year, quarter, month, week or day (auto)", DOCUMENT},
               {"fiscal_start", FIELD_NAME, false, 0, 16, "the fiscal year's first day, as 04-01 (01-01)", DOCUMENT},
               {"unique", FIELD_NAME, false, 0, 16, "scope: each scope has numbers and keys of its own (type)", DOCUMENT},
               {"ordered", FIELD_FLAG, false, 0, 0, "refuse a date before the counter's latest", DOCUMENT},
               {"days_back", FIELD_NUMBER, false, 0, DAY_LAST, "how far before today a date may be (no limit)", DOCUMENT},
               {"days_ahead", FIELD_NUMBER, false, 0, DAY_LAST, "how far after today a date may be (no limit)", DOCUMENT},
               {"scramble", FIELD_FLAG, false, 0, 0, "hide the order of {seq:N}; this is not encryption", DOCUMENT},
               {"day_starts", FIELD_NAME, false, 0, 8, "when the business day begins, as 04:00 (00:00)", DOCUMENT},
               {"ranges", FIELD_FLAG, false, 0, 0, "numbers come only from ranges that were added", DOCUMENT},
               {"known_scopes", FIELD_FLAG, false, 0, 0, "refuse a scope that was never added", DOCUMENT},
               EXACT_SCOPES,
               {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, "only for this tenant; the rest follows the type", AT(scope)},
               {"effective", FIELD_NAME, false, 0, 40, "only for documents from this day on", AT(serial.date)})},
    [OP_RULE_DEFINE] = {"rule.define", "define-rule", DEFINE, "Store a grade-code type's rule",
        FIELDS(TYPE,
            {"rule", FIELD_GRAMMAR, true, 0, 0, "widths joined by |, such as 2|2|2", DOCUMENT},
            {"start", FIELD_NUMBERS, false, 0, 0, "each level's first number, as 1001,1,1", DOCUMENT},
            {"max", FIELD_NUMBERS, false, 0, 0, "each level's last counted number", DOCUMENT},
            {"masks", FIELD_TEXTS, false, 0, 0, "each level's characters, A for a letter and 9 for a digit, as [\"A\",\"99\"]", DOCUMENT},
            {"require_parent", FIELD_FLAG, false, 0, 0, "refuse a parent known not to exist", DOCUMENT},
               {"separator", FIELD_TEXTS, false, 0, 0, "between levels; or one for each boundary, as [\".\",\"\"]", DOCUMENT},
               {"pad", FIELD_FLAG, false, 0, 0, "fill each code to full width with zeros", DOCUMENT},
               {"register", FIELD_FLAG, false, 0, 0, "record every code, with a label", DOCUMENT},
               {"fill", FIELD_FLAG, false, 0, 0, "issue the lowest code that was never used", DOCUMENT},
               EXACT_SCOPES)},
    [OP_LAYOUT_DEFINE] = {"layout.define", "define-layout", DEFINE, "Store a snowflake layout",
        FIELDS({"layout", FIELD_NAME, true, 0, 32, "its name", AT(id.layout)},
            {"fields", FIELD_TEXT, true, 1, 320, "such as time:41,shard:4,node:7,sequence:11", DOCUMENT},
            {"epoch", FIELD_TEXT, true, 1, 32, "a day (2025-01-01) or Unix milliseconds", DOCUMENT},
            {"tick_ms", FIELD_NUMBER, false, 1, 10000, "the unit of the time field (1)", DOCUMENT})},
    [OP_DEFINITIONS_APPLY] = {"definitions.apply", "apply", SLOW_CHANGE, "Make the store's definitions match a file",
        FIELDS({"rows", FIELD_LIST, true, 0, IMPORT_MAX, NULL, AT(seed.rows)}, DRY_RUN)},
    [OP_TYPE_RETIRE] = {"type.retire", "retire-type", CHANGE, "Stop a type and hide it; its counters stay",
        FIELDS(TYPE, CONFIRM("the name once more"))},
    [OP_TYPE_RESTORE] = {"type.restore", "restore-type", CHANGE, "Bring a retired type back",
        FIELDS(TYPE, CONFIRM("the name once more, if it may issue in another store"))},
    [OP_SCOPE_ADD] = {"scope.add", "add-scope", RIGHT_CONFIGURE, TRAIT_OF_SCOPES, "Make a tenant known",
        FIELDS(TENANT)},
    [OP_SCOPE_SHOW] = {"scope.show", "show-scope", BROWSE | TRAIT_OF_SCOPES, "Show a tenant's series and trees",
        FIELDS(TENANT)},
    [OP_SCOPE_RETIRE] = {"scope.retire", "retire-scope", SLOW_CHANGE, "Stop a tenant, under every type",
        FIELDS(TENANT, CONFIRM("the name once more"))},
    [OP_SCOPE_RESTORE] = {"scope.restore", "restore-scope", CHANGE, "Bring a retired tenant back",
        FIELDS(TENANT, CONFIRM("the name once more, if it may issue in another store"))},
    [OP_SCOPE_ERASE] = {"scope.erase", "erase-scope", SLOW_CHANGE, "Delete a retired tenant's ledger, keys and labels",
        FIELDS(TENANT, CONFIRM("the name once more"), DRY_RUN)},
    [OP_RANGE_ADD] = {"range.add", "add-range", RIGHT_CONFIGURE, 0, "Enter a range of numbers that was granted",
        FIELDS(TYPE, {"first", FIELD_NUMBER, true, 1, INT64_MAX, "its first number", AT(range.first)},
               {"last", FIELD_NUMBER, true, 1, INT64_MAX, "its last number", AT(range.last)},
               {"reference", FIELD_NAME, true, 0, 100, "the grant's own number or code", AT(range.reference)}, SCOPE,
               {"valid_from", FIELD_TEXT, false, 1, 40, "the first day that it may be used for", AT(range.valid_from)},
               {"valid_until", FIELD_TEXT, false, 1, 40, "the last such day", AT(range.valid_until)})},
    [OP_SERIAL_SKIP] = {"serial.skip", "skip", RIGHT_CONFIGURE, 0, "Have a gapless series go on at a higher number",
        FIELDS(TYPE, {"next", FIELD_TEXT, true, 1, 128, "the next value, as it will be printed", AT(serial.value)},
               {"reason", FIELD_NAME, true, 0, 120, "why, for the audit and the log", AT(serial.reason)},
               CONFIRM("that value once more"), SCOPE)},
    [OP_SERIAL_VOID] = {"serial.void", "void", MANAGE, "Mark gapless numbers as void", FIELDS(TYPE, NUMBERS_AND_WHY)},
    [OP_SERIAL_UNVOID] = {"serial.unvoid", "unvoid", MANAGE, "Give void numbers back to their keys",
        FIELDS(TYPE, NUMBERS_AND_WHY)},
    [OP_SERIAL_AUDIT] = {"serial.audit", "audit", RIGHT_READ | RIGHT_MANAGE, TRAIT_REPEATABLE | TRAIT_SLOW,
        "Account for every number of a gapless type",
        FIELDS(TYPE, SCOPE, DATE,
               {"period", FIELD_NAME, false, 0, PERIOD_SIZE - 1, "in place of a date, as 2025-02", AT(serial.period)},
               {"from", FIELD_TEXT, false, 1, 40, "or the documents from this day", AT(serial.from)},
               {"to", FIELD_TEXT, false, 1, 40, "and up to this day", AT(serial.to)},
               {"by_counter", FIELD_FLAG, false, 0, 0, NULL, AT(serial.by_counter)},
               {"counter", FIELD_TEXT, false, 1, NAME_CHARACTERS, NULL, AT(serial.counter)},
               {"after", FIELD_NUMBER, false, 0, INT64_MAX - PAGE_MAX, "list numbers above this", AT(serial.after)},
               LIMIT(serial))},
    [OP_SERIAL_PEEK] = {"serial.peek", "peek", RIGHT_ISSUE, TRAIT_REPEATABLE | TRAIT_LOOKS,
        "Show the next serial, without taking it", FIELDS(TYPE, SCOPE, DATE, WIDTH)},
    [OP_SERIAL_LOOKUP] = {"serial.lookup", "lookup", BROWSE | TRAIT_FINDS_SCOPES,
        "Find a serial in the ledger, by its value or its key",
        FIELDS(TYPE, VALUE(false),
               {"key", FIELD_TEXT, false, 1, 128, "or the key that it was asked for with", AT(serial.key)}, SCOPE,
               OFFSET(serial), {"limit", FIELD_NUMBER, false, 1, PAGE_MAX, "rows in a page (1000)", AT_OR(serial.limit, PAGE_MAX)})},
    [OP_SERIAL_CONTINUE] = {"serial.continue", "continue", CHANGE, "Go on after a number that was issued elsewhere",
        FIELDS(TYPE,
               {"last", FIELD_TEXT, true, 1, 128, "the last value, as it was printed", AT(serial.value)}, SCOPE, DRY_RUN)},
    [OP_SERIAL_IMPORT] = {"serial.import", "import-serials", SLOW_CHANGE, "Go on after existing serials, read from CSV",
        FIELDS(TYPE, {"rows", FIELD_LIST, true, 0, IMPORT_MAX, NULL, AT(serial.rows)}, DRY_RUN)},
    [OP_SERIAL_RESTORE] = {"serial.restore", "restore-serial", CHANGE, "Enter a gapless number that a restore lost",
        FIELDS(TYPE, VALUE(true),
               {"key", FIELD_TEXT, true, 1, 128, "the key that it was asked for with", AT(serial.key)}, SCOPE,
               {"date", FIELD_TEXT, false, 1, 40, "the document's day (unknown)", AT(serial.date)}, COUNT,
               CONFIRM("the value once more, if it leaves others missing"), DRY_RUN)},
    [OP_SERIAL_CLOSE] = {"serial.close", "close", RIGHT_CONFIGURE, TRAIT_SLOW, "Stop issuing and voiding on earlier dates",
        FIELDS(TYPE,
               {"before", FIELD_TEXT, true, 1, 40, "the first day that stays open", AT(serial.date)},
               {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, "only this tenant; none closes it for every tenant", AT(scope)},
               {"exempt", FIELD_FLAG, false, 0, 0, "this tenant keeps its own date, even an earlier one", AT(serial.exempt)},
               CONFIRM("the type's name, for a day after tomorrow"))},
    [OP_SERIAL_PRUNE] = {"serial.prune", "prune", SLOW_CHANGE, "Delete the counters of closed periods, for good",
        FIELDS(TYPE, DRY_RUN)},
    [OP_SERIAL_LAST] = {"serial.last", "last", RIGHT_ISSUE, TRAIT_REPEATABLE | TRAIT_LOOKS,
        "Show a number no lower than any of a plain type's", FIELDS(TYPE)},
    [OP_SERIAL_START] = {"serial.start", "start", RIGHT_ISSUE, TRAIT_ISSUES,
        "Have a plain type go on after a number",
        FIELDS(TYPE,
               {"after", FIELD_NUMBER, true, 0, INT64_MAX, "it issues only above this", AT(serial.after)})},
    [OP_SEEDS] = {"seeds", "seeds", READ, "List the rows of pk_seed",
        FIELDS(PAGED, GROUPS, SORT("type, value or version"),
            {"after", FIELD_GRAMMAR, false, 0, 0, "continue past this type, in type order", AT(list.after)})},
    [OP_SEGMENTS] = {"segments", "segments", READ, "List the segments in this daemon's memory",
        FIELDS(PAGED, GROUPS, SORT("type, rate, remaining or lasts"))},
    [OP_RULES] = {"rules", "rules", READ | TRAIT_TELLS_NO_TYPE, "List the defined rules", FIELDS(PAGED, ALL)},
    [OP_SERIALS] = {"serials", "serials", READ | TRAIT_TELLS_NO_TYPE, "List the defined serial types", FIELDS(PAGED, ALL)},
    [OP_LAYOUTS] = {"layouts", "layouts", READ, "List the snowflake layouts", FIELDS(PAGED)},
    [OP_CLOSINGS] = {"closings", "closings", READ, "List how far types and scopes are closed",
        FIELDS({"type", FIELD_NAME, false, 0, NAME_CHARACTERS, "only this type's", AT(type)},
            {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, "and only those that bear on this scope", AT(scope)}, PAGED)},
    [OP_SCOPES] = {"scopes", "scopes", READ | TRAIT_OF_SCOPES, "List the tenants", FIELDS(PAGED)},
    [OP_SCOPE_SERIALS] = {"scope.serials", "scope-serials", READ | TRAIT_OF_SCOPES | TRAIT_FINDS_SCOPES,
        "List the tenants' own definitions",
        FIELDS(ONE_TYPE_OR_SCOPE, PAGED)},
    [OP_RANGES] = {"ranges", "ranges", RIGHT_CONFIGURE | READ | TRAIT_OF_SCOPES | TRAIT_FINDS_SCOPES,
        "List the granted ranges, and what is left of each", FIELDS(ONE_TYPE_OR_SCOPE, PAGED)},
    [OP_DAEMONS] = {"daemons", "daemons", READ, "List the daemons on this store", FIELDS(PAGED)},
    [OP_LOG] = {"log", "log", READ, "List administrative changes, newest first", FIELDS(PAGED)},
    [OP_EVENTS] = {"events", "events", READ, "List this daemon's recent events", FIELDS(PAGED)},
    [OP_STATUS] = {"status", "status", READ, "Show health and alerts", NO_FIELDS},
    [OP_STATS] = {"stats", "stats", READ, "Show totals; --json adds the last two minutes", NO_FIELDS},
    [OP_DOCTOR] = {"doctor", "doctor", READ,
        "Check the store's settings, schema, privileges and clock", NO_FIELDS},
    [OP_SEED_RAISE] = {"seed.raise", "raise", CHANGE | TRAIT_NAMES_A_ROW, "Raise a row of pk_seed",
        FIELDS(ROW, {"value", FIELD_NUMBER, true, 0, INT64_MAX, "the new last reserved number", AT(seed.value)},
            {"version", FIELD_NUMBER, false, 0, INT64_MAX, "refuse if the row has changed", AT(seed.version)}, DRY_RUN)},
    [OP_SEED_RECOVER] = {"seed.recover", "recover", SLOW_CHANGE,
        "Put back what a restore has lost, and issue again",
        FIELDS({"margin", FIELD_NUMBER, false, 0, INT64_MAX,
            "only if an alert asks for one: skip this many more", AT(seed.margin)},
            {"all", FIELD_FLAG, false, 0, 0, "every counter skips the margin: no daemon remembers the lost time", AT(seed.all)},
            {"lift", FIELD_FLAG, false, 0, 0, "only let new counters start at their first number again", AT(seed.lift)},
            {"accept_missing", FIELD_FLAG, false, 0, 0, "let gapless series that lost ledger rows go on; a retry may get a second number", AT(seed.accept_missing)},
            DRY_RUN)},
    [OP_SEED_RESET] = {"seed.reset", "reset", CHANGE | TRAIT_NAMES_A_ROW,
        "Start a counter again, so that its numbers repeat",
        FIELDS(ROW, CONFIRM("the name once more"))},
    [OP_NODE_RAISE] = {"node.raise", "raise-node", CHANGE,
        "Start a node's snowflakes above an ID", FIELDS(ID, LAYOUT, DRY_RUN)},
    [OP_CODE_IMPORT] = {"code.import", "import-codes", SLOW_CHANGE,
        "Keep existing codes, read from CSV, from being issued",
        FIELDS(TYPE, {"codes", FIELD_LIST, true, 0, IMPORT_MAX, NULL, AT(code.codes)},
               {"labels", FIELD_LIST, false, 0, IMPORT_MAX, NULL, AT(code.labels)}, RULE, TREE, DRY_RUN)},
    [OP_SEED_IMPORT] = {"seed.import", "take-over", SLOW_CHANGE,
        "Take counters over from Leaf, Tinyid or Redis",
        FIELDS({"source", FIELD_NAME, true, 0, 16, "leaf, tinyid or redis", AT(seed.source)},
            {"table", FIELD_NAME, false, 0, 129, "[DATABASE.]TABLE on the store's server", AT(seed.table)},
            {"margin", FIELD_NUMBER, false, 0, INT32_MAX, "skip this many more", AT_OR(seed.margin, 0)},
               {"every_site", FIELD_FLAG, false, 0, 0, "every Tinyid site has stopped, and is being taken over", AT(seed.every_site)},
               {"rows", FIELD_LIST, false, 0, IMPORT_MAX, NULL, AT(seed.rows)}, DRY_RUN)},
    [OP_TABLE_WIDEN] = {"table.widen", "widen", SLOW_CHANGE, "Widen an adopted pk_seed",
        FIELDS(DRY_RUN)},
    [OP_STORE_EXPORT] = {"store.export", "export", RIGHT_ADMIN, TRAIT_REPEATABLE | TRAIT_SLOW,
        "Write everything stored to a file",
        FIELDS({"table", FIELD_NAME, false, 0, 32, NULL, AT(transfer.table)},
            {"after", FIELD_LIST, false, 0, 3, NULL, AT(transfer.after)},
            {"move", FIELD_NUMBER, false, 0, INT64_MAX, NULL, AT_OR(transfer.move, 0)},
            {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, "only this tenant, with the definitions that it needs", AT(scope)})},
    [OP_STORE_IMPORT] = {"store.import", "import", SLOW_CHANGE, "Merge an export into this store",
        FIELDS({"table", FIELD_NAME, false, 0, 32, NULL, AT(transfer.table)},
            {"rows", FIELD_LIST, false, 0, IMPORT_MAX, NULL, AT(transfer.rows)},
            {"format", FIELD_NUMBER, false, 1, INT32_MAX, NULL, AT_OR(transfer.format, 1)},
            {"margin", FIELD_NUMBER, false, 0, INT64_MAX, NULL, AT_OR(transfer.margin, 0)},
            {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, NULL, AT(scope)},
            {"move", FIELD_NUMBER, false, 0, INT64_MAX, NULL, AT_OR(transfer.move, 0)},
            {"stage", FIELD_NAME, false, 0, 16, NULL, AT(transfer.stage)},
            {"stamp", FIELD_NUMBER, false, 1, INT64_MAX, NULL, AT_OR(transfer.stamp, 0)}, DRY_RUN)},
    [OP_STORE_UPGRADE] = {"store.upgrade", "upgrade", SLOW_CHANGE,
        "Migrate the store without waiting for older daemons",
        FIELDS({"now", FIELD_FLAG, false, 0, 0, "they reserve nothing from then on", AT(transfer.now)}, DRY_RUN)},
};
// clang-format on
