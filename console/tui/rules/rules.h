#pragma once

#include "console/tui/services/screen.h"

extern const screen rules_screen;

void rules_show_list(operation_id listing); /* of rules, serial types or layouts */
