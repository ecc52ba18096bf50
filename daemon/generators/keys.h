/* Requests with a key. A key returns its values whatever has been redefined since. */
#pragma once

#include "daemon/generators/generator.h"

/* Gives the request its exact_request. `key` may be NULL. */
void keys_make_exact_request(const issuer *issuer, request *request, const shape *shape,
                             const exact_request_key *key, bool for_ever);

/* For a request with an exact_request, which its type now refuses, for the reason in `why`: looks
 * its key up first, and answers either way. If this returns false, `why` stands, or has become
 * `busy`. */
bool keys_recall(issuer *issuer, request *TAKEN_ON_SUCCESS request, fault *why);

/* Likewise for one that would be served without its key. If that is new, the request is run again
 * with `key_is_new` set. */
bool keys_recall_or_go_on(issuer *issuer, request *TAKEN_ON_SUCCESS request, fault *why);
