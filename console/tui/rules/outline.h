/* A tree of codes as lines, of which only what is unfolded has been fetched. */
#pragma once

#include <glib.h>

#include "common/protocol/protocol.h"
#include "console/tui/widgets/source.h"

/* Starts zeroed. */
typedef struct {
    json_t *base;         /* the type and scope, for every request */
    json_t *children;     /* by parent: {rows, more, children_left}, and whether that is `fresh` */
    GHashTable *unfolded; /* a set of codes */
    json_t *lines;  /* each {code, row, parent, level}; or, with no row, a parent's further pages */
    json_t *wanted; /* the request for a further page */
    source data;
    bool outdated; /* the request under way is from before a change */
} outline;

void outline_open(outline *self, json_t *TAKEN base);

/* Call on every draw: takes in a reply, asks for what is missing, and makes `lines` again. */
void outline_update(outline *self);

void outline_set_unfolded(outline *self, const char *code, bool unfolded);
bool outline_is_unfolded(const outline *self, const char *code);
void outline_fetch_more(outline *self, const char *parent);
void outline_refresh(outline *self);

/* The operation with the tree's type and scope, and these fields. */
json_t *outline_request(const outline *self, const char *op, json_t *TAKEN fields);
