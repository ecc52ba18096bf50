/* What the library and the console share. Not installed. */
#pragma once

#include "common/fault.h"

#include <jansson.h>

/* The calling thread's last failure, behind pkseed_message. */
fault *client_fault(void);

/* The same settings, with connections of its own. */
pkseed_client *client_copy(const pkseed_client *client);
const char *client_endpoint(const pkseed_client *client); /* the one in use */

/* A new DEALER socket to that endpoint, or NULL. */
void *client_dial(const pkseed_client *client, void *context);

/* pkseed_call with JSON values. `*reply` is set whenever a daemon answered. */
pkseed_status client_ask(pkseed_client *client, const json_t *request, unsigned flags,
                         json_t **reply);
