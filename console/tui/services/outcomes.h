/* Saying what a request has done. */
#pragma once

#include "console/base/values.h"

void outcome_add(buffer *out, const json_t *request, const json_t *reply);
