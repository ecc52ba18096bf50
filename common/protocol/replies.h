/* What each operation replies, for those that are served over HTTP. */
#pragma once

#include "common/protocol/protocol.h"

/* A JSON Schema of the reply when `ok` is true. NULL for an operation that needs `admin`. */
json_t *reply_schema(operation_id op);
