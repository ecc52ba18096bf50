/* What the library and the console share. Not installed. */
#pragma once

#include "common/base/fault.h"

#include <jansson.h>

/* The calling thread's last failure, behind pkseed_message. */
fault *client_fault(void);
#define REFUSE(status, ...) (fault_set(client_fault(), status, __VA_ARGS__), status)

pkseed_status client_no_memory(void); /* records that, and returns it */

/* From pairs of name and text, leaving out a NULL text. `*request` is the caller's either way. */
pkseed_status client_request(const char *const *pairs, json_t **request);

/* The same settings, with connections of its own; NULL if memory runs out. */
pkseed_client *client_copy(const pkseed_client *client);
const char *client_endpoint(const pkseed_client *client); /* the one in use */

/* Is called once a second while a reply is awaited. */
void client_on_waiting(pkseed_client *client, void (*waiting)(int seconds));

/* A new DEALER socket to that endpoint, or NULL. */
void *client_dial(const pkseed_client *client, void *context);

/* pkseed_call with JSON values. `*reply` is set whenever a daemon answered. */
pkseed_status client_ask(pkseed_client *client, const json_t *request, unsigned flags,
                         json_t **reply);
pkseed_status client_ask_text(pkseed_client *client, const char *request, unsigned flags,
                              json_t **reply);
