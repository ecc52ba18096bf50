/* Makes up histories. Each seed first casts a few names, dates, formats and operations, and then
 * uses only those, so that its steps keep meeting each other. No step aims at any one fault. */
#pragma once

#include "tests/explorer/script.h"

enum { CHOICES_MAX = 8 };

typedef struct {
    const char *of[CHOICES_MAX];
    int count;
} choices;

/* What a history is about. */
enum { ABOUT_SERIALS = 1, ABOUT_CODES = 2, ABOUT_SNOWFLAKES = 4, ABOUT_ANY = 7 };

typedef struct {
    dice luck;
    unsigned subjects;
    choices types, scopes, dates, formats, modes, zones, layouts;
    const char *rule, *wide_rule, *separator;
    int daemons; /* on each store */
    int store;   /* that clients use now */

    script *lines;
    int keys;
} cast;

extern cast play;
extern char **features_wanted; /* which every history then uses; or NULL */

/* generate.c: runs the history as it makes it. NULL for `kind` is any store. */
script *generate_history(uint64_t seed, const store_kind *kind);
void send_request(json_t *TAKEN request, bool waits); /* unless it is NULL */

/* reckoning.c */
void reckon_up(void);

/* themes.c */
void themes_draw(void);
unsigned themes_subjects(void);
bool uses(const char *feature, int histories); /* by a theme, or else in one of so many */

/* cast.c */
void cast_draw(uint64_t seed);
void draw_formats(void);    /* others of the same sort */
const char *some_day(void); /* which need not be in the cast */
void add_choice(choices *to, const char *text);
int below(int sides);
bool chance(int one_in_how_many);
const char *pick(const choices *from);
#define PICK(...) pick_listed((const char *const[]){__VA_ARGS__, NULL})
const char *pick_listed(const char *const *list);

/* The name of a row that one of the cast's types may count in. */
const char *some_row(void);

/* An earlier deed on the store in use, that succeeded; or NULL. */
const deed *some_deed(deed_kind kind, family of);
const json_t *last_definition(family of, const char *type); /* or NULL */

/* The same printed value with a slightly higher number. */
json_t *value_after(const char *value);

json_t *new_request(const char *op, const char *type);
void set_text(json_t *request, const char *field, const char *text); /* unless it is NULL */
void set_number(json_t *request, const char *field, int64_t number);
void set_flag(json_t *request, const char *field, bool flag);
void set_new_key(json_t *request);
void set_some_count(json_t *request);

/* A way to make one request, or NULL if the history has nothing to make it from yet. */
typedef struct {
    const char *name;
    unsigned subjects;
    int weight;
    int histories; /* one in so many has it at all */
    json_t *(*make)(void);
} request_maker;

/* Each ends with a NULL name. */
extern const request_maker serial_makers[], series_makers[], code_makers[], other_makers[];

json_t *define_some_serial(void);
json_t *define_some_part(void); /* of a scope or a date, if the history has such; else as above */
json_t *define_some_rule(void);
json_t *remedy_for(const exchange *refused); /* or NULL */
json_t *close_periods(void);
json_t *prune_periods(void);
bool takes_scope(const json_t *definition);
void set_some_format(json_t *request);

/* A value that a client has, or else one that is about to be issued. NULL if there is none. */
json_t *request_about_value(const char *op, const char *field, bool issued);

/* With those of the scope, the day and a new key that the type has a use for. */
json_t *fitting_serial_request(const char *type, const char *scope, const char *day);
json_t *audit_of(const char *type, const char *scope, const char *day); /* NULL for all days */
json_t *claim_of(const char *type, const char *scope, const char *code);
