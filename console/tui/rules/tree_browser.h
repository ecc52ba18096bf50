/* The tree on screen: its lines or those of a search, and the one that is selected. */
#pragma once

#include "common/model/codes/rule.h"
#include "console/tui/services/screen.h"

bool browser_open(const json_t *rule_row); /* false if the rule cannot be read */
void browser_show_scope(const char *type, const char *scope);
void browser_refresh(void);
void browser_draw(area box);

const rule *browser_rule(void);
json_t *browser_type_and_scope(void); /* as fields of a request */

/* The operation with those and these fields. */
json_t *browser_request(const char *op, json_t *TAKEN fields);

const char *browser_selected_code(void);   /* or NULL */
const char *browser_selected_label(void);  /* or NULL */
const char *browser_selected_parent(void); /* empty at the top */

/* Unfolds the code's ancestors, and selects it once it has been fetched. */
void browser_reveal(const char *printed);

/* Shows a search's rows in place of the tree. */
void browser_show_found(const json_t *rows);
bool browser_shows_found(void);
void browser_end_search(void);

/* Keys' actions. */
void browser_move(int key);
void browser_unfold(int key);
void browser_fold(int key);
