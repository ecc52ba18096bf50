/* The replies of Tinyid's routes, as its own server gives them. */
#pragma once

#include "daemon/listeners/http/routes.h"
#include "daemon/requests/result.h"

enum { TINYID_SEGMENT = 10000 };

void tinyid_add_reply(const route *route, const result *result, buffer *out);
