/* Asking the person at the terminal before what cannot be undone. A script is never asked. */
#pragma once

#include "console/base/invocation.h"

bool confirm_can_ask(const invocation *call);

/* Whether what is typed is the word. */
bool confirm_by_typing(const char *word);

/* For a refusal that ends in CONFIRM_ADVICE: tells the effect, and has the word typed. Returns the
 * word if it was, and otherwise NULL. */
const char *confirm_refusal(const invocation *call, const fault *refusal);

/* Whether the request changes something for good, though the daemon takes it without `confirm`. */
bool confirm_wants_preview(const invocation *call);
