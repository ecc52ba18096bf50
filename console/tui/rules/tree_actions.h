/* The tree's keys that ask something of the daemon, mostly about the selected code. */
#pragma once

void tree_add_child(int key);
void tree_add_sibling(int key);
void tree_claim(int key);
void tree_rename(int key);
void tree_move(int key);
void tree_retire(int key);
void tree_restore(int key);

void tree_explain(int key);
void tree_find(int key);
void tree_choose_scope(int key);
