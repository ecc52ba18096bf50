/* pk_code, the register: every code of a registered tree, with its label.
 *
 * A row's name is its tree's key, a tab, a letter for its depth and its plain code in lower case.
 * So the children of a code are one range, and its subtree is one range for each depth.
 *
 * Whoever adds a code holds its counter's row, and a shared lock on each of its ancestors. Whoever
 * retires or moves a subtree then needs to lock only its top. */
#pragma once

#include "daemon/store/trees/code_tree.h"

enum { REGISTER_NAME_SIZE = NAME_SIZE + CODE_LENGTH + 4 };

typedef struct {
    grade_code code;
    const char *label;    /* may be NULL */
    const char *moved_to; /* likewise */
    bool implied;         /* it is known only as the ancestor of one that was imported */
    int retired;          /* the depth of the code that it was retired with, or 0 */
} code_record;

typedef struct {
    const code_tree *tree;
    code_record record;
} tree_record;

void register_name(const code_tree *tree, const grade_code *code, char name[REGISTER_NAME_SIZE]);

/* Reading. Records last until the job ends, and each list is in order of depth and then code. */

typedef enum { REGISTER_PEEK, REGISTER_SHARE, REGISTER_LOCK } register_locking;

/* Those of the codes that are there, as `found[i]` or NULL. */
void register_read(store *store, const code_tree *tree, const grade_code *codes, size_t count,
                   register_locking locking, const code_record **found);

/* A page of the children that are not retired. */
size_t register_children(store *store, const code_tree *tree, const grade_code *parent,
                         int64_t offset, int64_t limit, code_record **records);

typedef struct {
    int64_t live;        /* children that are not retired */
    int64_t counted;     /* children above the floor that a counter could give, retired or not */
    int64_t below_floor; /* the no-reuse floor: see register_floor_name */
} family_size;

/* For parents of one depth. */
void register_count(store *store, const code_tree *tree, const grade_code *parents, size_t count,
                    family_size *sizes);

/* The lowest `count` numbers above `above` that no child has; some may be past the level's last. */
void register_free_numbers(store *store, const code_tree *tree, const grade_code *parent,
                           int64_t above, int64_t *numbers, size_t count);

/* The descendants, retired or not; at most `most`. */
size_t register_subtree(store *store, const code_tree *tree, const grade_code *top, int64_t most,
                        code_record **records);

/* The whole tree, a page at a time. `after` is NULL for the first. */
size_t register_page(store *store, const code_tree *tree, const grade_code *after, int64_t most,
                     code_record **records);

/* Those not retired whose label or printed code contains the text. */
size_t register_find(store *store, const code_tree *tree, const char *text, int64_t offset,
                     int64_t limit, code_record **records);

/* Likewise in the type's own tree and every scope's. `keys` gets the key of each one's tree. */
size_t register_find_in_all(store *store, const code_tree *tree, const char *text, int64_t offset,
                            int64_t limit, code_record **records, const char ***keys);

int64_t register_size(store *store, const code_tree *tree, int64_t most);
bool register_has_type(store *store, name type); /* in any of its trees */

/* After a counter is raised by hand or recovered, codes up to its value may exist that the register
 * does not have. A no-reuse floor keeps those from being filled or claimed. */
void register_floor_name(const code_tree *tree, const grade_code *parent,
                         char name[REGISTER_NAME_SIZE]);

typedef struct {
    const char *row;    /* its name in pk_code */
    const char *parent; /* as it is printed */
    int64_t number;
} reuse_floor;

/* It lasts until the job ends. */
reuse_floor register_floor(store *store, const code_tree *tree, const grade_code *parent,
                           int64_t number);
bool register_is_floor(const char *row);
size_t register_floors(store *store, const code_tree *tree, grade_code **parents,
                       int64_t **numbers);

/* A counter in pk_mark that moves whenever a code is taken without moving its own counter, so that
 * its high-water mark shows up a restore that loses one. */
counter_spec register_gap_mark(store *store, const code_tree *tree);

/* The SQL condition for a code's descendants at one depth. */
void register_add_range(const store *store, buffer *out, const code_tree *tree,
                        const grade_code *top, int depth);
