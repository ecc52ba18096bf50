/* Snowflake layouts. A layout's time and sequence together are a position, which only rises on a
 * node; the other fields are placed around it. */
#pragma once

#include "common/base/text.h"

enum { LAYOUT_FIELDS = 8, LAYOUT_NAME_SIZE = 33, NODE_MAX = 1023, NODE_USUAL_MAX = 127 };

typedef enum { ROLE_TIME, ROLE_NODE, ROLE_SEQUENCE, ROLE_CALLER } layout_role;

typedef struct {
    char name[LAYOUT_NAME_SIZE];
    layout_role role;
    int bits, shift;
} layout_field;

typedef struct {
    int64_t epoch_ms, tick_ms;
    layout_field fields[LAYOUT_FIELDS]; /* the most significant first */
    int count;
    int bits[ROLE_CALLER], shift[ROLE_CALLER]; /* by role */
} layout;

/* Reads `fields` ("time:41,node:10,sequence:12"), `epoch` and `tick_ms`. */
bool layout_from_json(const json_t *object, layout *parsed, fault *why);
json_t *layout_to_json(const layout *plan);

/* The names of the built-in layouts, ending with NULL. The first is the default. */
extern const char *const layout_builtin_names[];
bool layout_builtin(const char *name, layout *plan);

/* True of the default layout alone: it has no sequence, and counts ahead of the clock freely. */
bool layout_runs_ahead(const layout *plan);

double layout_top_rate(const layout *plan); /* IDs a second, on one node */
int64_t layout_last_position(const layout *plan);

/* The first position of the tick that holds this time; one past the last if there is none. */
int64_t layout_position_at(const layout *plan, int64_t unix_ms);
int64_t layout_time_of(const layout *plan, int64_t position);

/* The bits that the node and the caller's fields set. */
bool layout_fixed_bits(const layout *plan, int64_t node, const json_t *given, int64_t *bits,
                       fault *why);
int64_t layout_compose(const layout *plan, int64_t fixed_bits, int64_t position);

bool layout_read_id(const layout *plan, const char *text, int64_t *id, fault *why);
int64_t layout_field_of(const layout_field *field, int64_t id);
int64_t layout_position_of(const layout *plan, int64_t id);
int64_t layout_node_of(const layout *plan, int64_t id);
