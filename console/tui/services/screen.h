/* What a screen is, and what it may ask of the program around it. */
#pragma once

#include "console/tui/services/action.h"
#include "console/tui/services/notice.h"
#include "console/tui/services/popup.h"
#include "console/tui/widgets/table.h"

/* Where keys go. */
typedef struct {
    const binding *keys; /* ends with a NULL `shown` */
    table *rows;         /* the table that they move in, if any */
} view;

typedef struct {
    const char *title;
    void (*draw)(area box);
    view only;
    view (*current)(void); /* in its place, on a screen that has several */
} screen;
