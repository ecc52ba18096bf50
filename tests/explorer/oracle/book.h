/* All that the oracle knows: what clients asked, what they were told, and what the operator did.
 * It never looks into a store. Each store has a book of deeds, and an import copies a book. */
#pragma once

#include "common/model/formats/calendar.h"
#include "tests/sim/sim.h"

/* Well within the 30 days for which daemons remember each other. */
#define DAEMONS_REMEMBER_MS (20 * DAY_MS)

typedef enum { SERIALS, CODES, SNOWFLAKES } family;

typedef enum {
    DEED_ISSUE,   /* values are handed out */
    DEED_DECLARE, /* values are said to exist already */
    DEED_RAISE,   /* so are all numbers up to one */
    DEED_DEFINE,
    DEED_CLOSE,
    DEED_VOID,
    DEED_RESET,  /* a row starts again, on purpose */
    DEED_LOWER,  /* a row is edited behind the daemons' backs */
    DEED_LOSS,   /* the store goes back to its backup */
    DEED_LIFT,   /* the operator vouches for every counter that was lost */
    DEED_ACCEPT, /* or lets gapless series go on without their lost keys */
    DEED_GONE,   /* a daemon's state dir is lost; `number` is the run that made it */
    DEED_IMPORT,
} deed_kind;

typedef struct {
    const sim_store *on;
    int backed_up, restored, recovered; /* moments; `recovered` is INT_MAX until then */
    int64_t restored_ms, recovered_ms;
    int runs;         /* by the time of the restore: a later state dir remembers nothing */
    bool unwitnessed; /* no daemon can be relied on to notice it */
    bool
        had_none_running; /* at the backup, so a daemon that joins does not listen for the others */
    bool was_heard;       /* all that was lost, by every daemon that had a state dir */
    bool has_margin;
} loss;

/* It is entered when it is asked for, since a request can take effect and never be answered. */
typedef struct {
    deed_kind kind;
    family family;
    const exchange *told;
    const exchange *since; /* what brought it to this store: `told`, or an import */
    const json_t *fields;  /* the request, or one row of it */
    const char *type, *scope, *key;

    json_t *values;           /* as printed; for snowflakes, runs of [first, last] */
    int64_t number;           /* of a raise */
    int width;                /* of the codes that a raise covers */
    const json_t *definition; /* under which it was surely issued; or NULL */
    bool lost;                /* the store does not have it, or may not */
    bool left_behind;         /* by the export of one scope */
    loss loss;
} deed;

typedef GPtrArray book;

#define EACH_DEED(each, in) \
    for (deed **each##_at = (deed **)(in)->pdata, *each; \
         each##_at && each##_at < (deed **)(in)->pdata + (in)->len && (each = *each##_at); \
         each##_at++)

/* book.c */
void books_open(void);
void books_close(void);
book *book_of(const sim_store *which);
void book_note_request(const exchange *asked);
void book_note_reply(const exchange *asked);
deed *book_note_event(sim_store *on, deed_kind kind, const char *name); /* that succeeded */
void book_note_export(const sim_store *from, const char *scope);        /* NULL for all */
void book_note_import(sim_store *into, bool finished);

bool succeeded(const exchange *asked);
bool was_refused(const exchange *asked); /* and so surely did nothing */
bool may_have_run(const char *op);       /* on any store */
bool deed_is(const deed *self, const char *op);
bool book_has(const book *in, deed_kind kind);
bool has_unfinished_import(const book *in);
bool has_left_behind(const book *in); /* so one scope was imported, and may be retired */

/* Whether the daemon had to know of the fact when it was asked. */
bool deed_binds(const deed *fact, const deed *asked);

/* The first request with this one's key, which may be when its values were taken. */
const deed *first_attempt(const book *in, const deed *asked);
bool had_key_to_itself(const book *in, const deed *asked); /* so its reply was no replay */

bool defines_a_part(const deed *defining); /* only one scope, or only from one date */
const json_t *definition_in(const deed *defining);
const json_t *sure_definition(const book *in, const deed *asked); /* the type's, not a part's */
bool was_ever_defined(const book *in, const deed *like, const char *field, const char *value);

/* names.c. Two spellings are surely one name, surely two, or neither. */
typedef enum {
    NAMES_FOLDED,  /* by Unicode's NFKC_Casefold, and by pk_seed's collation */
    NAMES_AS_GIVEN /* by ASCII letter case; only counters follow the collation */
} name_rule;

typedef enum { FOR_RECORDS, FOR_COUNTERS } name_use;

extern name_rule rule_of_names;

bool same_type(const deed *a, const deed *b, name_use use);
bool same_scope(const book *in, const deed *a, const deed *b, name_use use);
bool may_be_same(const char *a, const char *b); /* also if both are NULL */
bool may_be_row_of(const char *row, const char *type);
bool is_spelled_two_ways(const book *in, const deed *self);
bool import_splits_name(const book *from, const deed *self, const store_kind *into);
bool java_may_split_name(const book *in, const char *type);
void names_forget(void);

/* verdict.c */
typedef struct {
    const char *kind; /* NULL while nothing is wrong */
    char message[600];
} verdict;

extern verdict history_verdict;

void verdict_reset(void);
void violation(const char *kind, const char *format, ...) PRINTF_LIKE(2);

/* judge.c, judge_audit.c and judge_loss.c */
void judge_reply(const exchange *asked);
void judge_audit(const book *in, const exchange *asked);
bool loss_goes_unnoticed(const sim_store *on, const loss *lost);

/* Each says whether that is outside the promise, as what no daemon could know. */
bool judge_closing_after_loss(const book *in, const deed *closing);
bool judge_key_after_loss(const book *in, const deed *earlier);
bool judge_repeat_after_loss(const book *in, const deed *earlier, const deed *later);
