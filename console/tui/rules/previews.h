/* What a definition would give, shown while it is typed. */
#pragma once

#include "common/base/text.h"

bool preview_rule(const json_t *request, buffer *out, fault *why);
bool preview_serial(const json_t *request, buffer *out, fault *why);
bool preview_layout(const json_t *request, buffer *out, fault *why);
