#include "common/protocol.h"

#include "common/format.h"

// clang-format off
#define FIELDS(...) (const field[]){__VA_ARGS__, {0}}
#define NO_FIELDS (const field[]){{0}}

#define TYPE {"type", FIELD_NAME, true, 0, NAME_CHARACTERS, "the counter's name"}
#define ROW {"type", FIELD_NAME, true, 0, NAME_CHARACTERS, "the row's name, as 'pkseed seeds' lists it"}
#define COUNT {"count", FIELD_NUMBER, false, 1, COUNT_MAX, "how many values (1)"}
#define KEY {"key", FIELD_TEXT, false, 1, 128, "makes a retry return the same values"}
#define LAYOUT {"layout", FIELD_NAME, false, 0, 32, "default, twitter, js53 or a defined one"}
#define ID {"id", FIELD_TEXT, true, 1, 20, "a snowflake ID"}
#define RULE {"rule", FIELD_GRAMMAR, false, 0, 0, "such as 2|2|2; optional once defined"}
#define PARENT {"parent", FIELD_GRAMMAR, false, 0, 0, "the parent code; none for the top level"}
#define CODE {"code", FIELD_GRAMMAR, true, 0, 0, "a grade code"}
#define SCOPE {"scope", FIELD_NAME, false, 0, SCOPE_CHARACTERS, "fills {scope} in the format"}
#define DATE {"date", FIELD_TEXT, false, 0, 32, "the business day, as 2025-02-25 (today)"}
#define WIDTH {"width", FIELD_NUMBER, false, 1, WIDTH_MAX, "the fewest digits (6)"}
#define DRY_RUN {"dry_run", FIELD_FLAG, false, 0, 0, "show what would change, and change nothing"}
#define LIMIT {"limit", FIELD_NUMBER, false, 1, PAGE_MAX, "rows in a page (100)"}
#define OFFSET {"offset", FIELD_NUMBER, false, 0, INT32_MAX, "rows to skip"}
#define PAGED {"filter", FIELD_TEXT, false, 0, NAME_CHARACTERS, "only rows with this text"}, \
    {"reverse", FIELD_FLAG, false, 0, 0, "the opposite order"}, OFFSET, LIMIT
#define SORT(keys) {"sort", FIELD_NAME, false, 0, 32, keys}

#define ISSUE RIGHT_ISSUE, TRAIT_REPEATABLE
#define READ RIGHT_READ, TRAIT_REPEATABLE
#define ANYONE RIGHT_ISSUE | RIGHT_READ, TRAIT_REPEATABLE
#define CHANGE RIGHT_ADMIN, 0
#define SLOW_CHANGE RIGHT_ADMIN, TRAIT_SLOW

const operation operations[OP_COUNT] = {
    [OP_ID] = {"id", "id", ISSUE, "Issue snowflake IDs",
        FIELDS(COUNT, LAYOUT,
            {"fields", FIELD_OBJECT, false, 0, 0, "the layout's own fields, as shard=3,line=1"})},
    [OP_SERIAL] = {"serial", "serial", ISSUE, "Issue serial numbers",
        FIELDS(TYPE, COUNT, WIDTH, SCOPE, DATE, KEY)},
    [OP_CODE] = {"code", "code", ISSUE, "Issue grade codes",
        FIELDS(TYPE, RULE, PARENT, COUNT, KEY)},
    [OP_PING] = {"ping", "ping", ANYONE, "See that the daemon answers", NO_FIELDS},
    [OP_DECODE] = {"decode", "decode", ANYONE, "Split a snowflake ID into its fields",
        FIELDS(ID, LAYOUT)},
    [OP_SERIAL_LEASE] = {"serial.lease", "lease", ISSUE, "Take ranges of a cached serial",
        FIELDS(TYPE, {"count", FIELD_NUMBER, false, 1, LEASE_MAX, "how many numbers (1)"},
            WIDTH, SCOPE, DATE)},
    [OP_CODE_CLAIM] = {"code.claim", "claim", RIGHT_ISSUE, 0, "Take one particular grade code",
        FIELDS(TYPE, CODE, RULE)},
    [OP_CODE_EXPLAIN] = {"code.explain", "explain", ANYONE,
        "Show a code's level, ancestors and children left", FIELDS(TYPE, CODE, RULE)},
    [OP_CODE_CHILDREN] = {"code.children", "children", READ, "List the codes under a parent",
        FIELDS(TYPE, RULE, PARENT, OFFSET, LIMIT)},
    [OP_SERIAL_DEFINE] = {"serial.define", "define-serial", CHANGE,
        "Set a serial type's format and mode",
        FIELDS(TYPE,
            {"format", FIELD_GRAMMAR, false, 0, 0, "such as INV-{scope}-{yyyy}-{seq:6}"},
            {"zone", FIELD_NAME, false, 0, 63, "an IANA time zone (UTC)"},
            {"mode", FIELD_NAME, false, 0, 16, "cached, strict or gapless (cached)"},
            {"start", FIELD_NUMBER, false, 1, INT64_MAX, "each counter's first number (1)"},
            {"step", FIELD_NUMBER, false, 1, INT32_MAX, "the first and smallest segment (200)"},
            {"max_step", FIELD_NUMBER, false, 1, INT32_MAX, "the largest segment"})},
    [OP_RULE_DEFINE] = {"rule.define", "define-rule", CHANGE, "Store a grade-code type's rule",
        FIELDS(TYPE, {"rule", FIELD_GRAMMAR, true, 0, 0, "widths joined by |, such as 2|2|2"},
            {"start", FIELD_NUMBERS, false, 0, 0, "each level's first number, as 1001,1,1"},
            {"max", FIELD_NUMBERS, false, 0, 0, "each level's last counted number"},
            {"require_parent", FIELD_FLAG, false, 0, 0, "refuse a parent known not to exist"})},
    [OP_LAYOUT_DEFINE] = {"layout.define", "define-layout", CHANGE, "Store a snowflake layout",
        FIELDS({"layout", FIELD_NAME, true, 0, 32, "its name"},
            {"fields", FIELD_TEXT, true, 1, 320, "such as time:41,shard:4,node:7,sequence:11"},
            {"epoch", FIELD_TEXT, true, 1, 32, "a day (2025-01-01) or Unix milliseconds"},
            {"tick_ms", FIELD_NUMBER, false, 1, 10000, "the unit of the time field (1)"})},
    [OP_SERIAL_VOID] = {"serial.void", "void", CHANGE, "Mark a gapless number as void",
        FIELDS(TYPE, {"value", FIELD_TEXT, true, 1, 128, "the number as it was issued"},
            {"reason", FIELD_NAME, true, 0, 250, "why, for the audit"})},
    [OP_SERIAL_AUDIT] = {"serial.audit", "audit", RIGHT_READ, TRAIT_REPEATABLE | TRAIT_SLOW,
        "Account for every number of a gapless period",
        FIELDS(TYPE, SCOPE, DATE,
            {"period", FIELD_NAME, false, 0, PERIOD_SIZE - 1, "in place of a date, as 2025-02"},
            {"after", FIELD_NUMBER, false, 0, INT64_MAX - PAGE_MAX, "list numbers above this"},
            LIMIT)},
    [OP_SEEDS] = {"seeds", "seeds", READ, "List the rows of pk_seed",
        FIELDS(PAGED, SORT("type, value or version"),
            {"after", FIELD_GRAMMAR, false, 0, 0, "continue past this type, in type order"})},
    [OP_SEGMENTS] = {"segments", "segments", READ, "List the segments in this daemon's memory",
        FIELDS(PAGED, SORT("type, rate, remaining or lasts"))},
    [OP_RULES] = {"rules", "rules", READ, "List the defined rules", FIELDS(PAGED)},
    [OP_SERIALS] = {"serials", "serials", READ, "List the defined serial types", FIELDS(PAGED)},
    [OP_LAYOUTS] = {"layouts", "layouts", READ, "List the snowflake layouts", FIELDS(PAGED)},
    [OP_DAEMONS] = {"daemons", "daemons", READ, "List the daemons on this store", FIELDS(PAGED)},
    [OP_LOG] = {"log", "log", READ, "List administrative changes, newest first", FIELDS(PAGED)},
    [OP_EVENTS] = {"events", "events", READ, "List this daemon's recent events", FIELDS(PAGED)},
    [OP_STATUS] = {"status", "status", READ, "Show health and alerts", NO_FIELDS},
    [OP_STATS] = {"stats", "stats", READ, "Show totals; --json adds the last two minutes", NO_FIELDS},
    [OP_DOCTOR] = {"doctor", "doctor", READ,
        "Check the store's settings, schema, privileges and clock", NO_FIELDS},
    [OP_SEED_RAISE] = {"seed.raise", "raise", CHANGE, "Raise a row of pk_seed",
        FIELDS(ROW, {"value", FIELD_NUMBER, true, 0, INT64_MAX, "the new last reserved number"},
            {"version", FIELD_NUMBER, false, 0, INT64_MAX, "refuse if the row has changed"})},
    [OP_SEED_RECOVER] = {"seed.recover", "recover", SLOW_CHANGE,
        "Skip rewound counters past all that was reserved",
        FIELDS({"margin", FIELD_NUMBER, false, 0, INT64_MAX,
            "skip this many more, for writers that cannot be asked"}, DRY_RUN)},
    [OP_SEED_RESET] = {"seed.reset", "reset", CHANGE,
        "Start a counter again, so that its numbers repeat",
        FIELDS(ROW, {"confirm", FIELD_NAME, false, 0, NAME_CHARACTERS, "the name once more"})},
    [OP_NODE_RAISE] = {"node.raise", "raise-node", CHANGE,
        "Start a node's snowflakes above an ID", FIELDS(ID, LAYOUT, DRY_RUN)},
    [OP_CODE_IMPORT] = {"code.import", "import-codes", SLOW_CHANGE,
        "Keep existing codes, read from CSV, from being issued",
        FIELDS(TYPE, {"codes", FIELD_LIST, true, 0, IMPORT_MAX, NULL}, RULE, DRY_RUN)},
    [OP_SEED_IMPORT] = {"seed.import", "take-over", SLOW_CHANGE,
        "Take counters over from Leaf or Tinyid",
        FIELDS({"source", FIELD_NAME, true, 0, 16, "leaf or tinyid"},
            {"table", FIELD_NAME, false, 0, 129, "[DATABASE.]TABLE on the store's server"},
            {"margin", FIELD_NUMBER, false, 0, INT32_MAX, "skip this many more"}, DRY_RUN)},
    [OP_TABLE_WIDEN] = {"table.widen", "widen", SLOW_CHANGE, "Widen an adopted pk_seed",
        FIELDS(DRY_RUN)},
    [OP_STORE_EXPORT] = {"store.export", "export", RIGHT_ADMIN, TRAIT_REPEATABLE | TRAIT_SLOW,
        "Write everything stored to a file",
        FIELDS({"table", FIELD_NAME, false, 0, 32, NULL},
            {"after", FIELD_LIST, false, 0, 2, NULL})},
    [OP_STORE_IMPORT] = {"store.import", "import", SLOW_CHANGE, "Merge an export into this store",
        FIELDS({"table", FIELD_NAME, true, 0, 32, NULL},
            {"rows", FIELD_LIST, true, 0, IMPORT_MAX, NULL}, DRY_RUN)},
};
// clang-format on
