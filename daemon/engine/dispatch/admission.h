/* Resolves a request's spellings into names, and checks those against its grant. From here on,
 * nothing looks at how the request was spelled. */
#pragma once

#include "daemon/engine/state.h"

typedef enum { ADMITTED, ADMISSION_WAITS, ADMISSION_REFUSED } admission;

/* Fills in `request->names`. `kind` is that of the definition that its type would have. If it must
 * wait, the lookups that it needs have been asked for. */
admission admission_run(engine *engine, request *request, definition_kind kind, fault *why);
