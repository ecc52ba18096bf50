/* libpkseed: the C client of pkseedd. See libpkseed(3). */
#ifndef PKSEED_H
#define PKSEED_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The protocol's errors, and three that arise in the client. The numbers never change. */
typedef enum pkseed_status {
    PKSEED_OK = 0,
    PKSEED_BAD_REQUEST = 1,
    PKSEED_BAD_RULE = 2,
    PKSEED_BAD_PARENT = 3,
    PKSEED_LAST_LEVEL = 4,
    PKSEED_EXHAUSTED = 5,
    PKSEED_NOT_FOUND = 6,
    PKSEED_CONFLICT = 7,
    PKSEED_FORBIDDEN = 8,
    PKSEED_STORE_REWOUND = 9,
    PKSEED_UNAVAILABLE = 10,
    PKSEED_BUSY = 11,
    PKSEED_CLOCK = 12,
    PKSEED_UNREACHABLE = 13, /* no daemon took the request */
    PKSEED_NO_REPLY = 14,    /* a daemon took it, and the outcome is unknown */
    PKSEED_NO_MEMORY = 15    /* in this process; the request may have been carried out */
} pkseed_status;

/* Room for any issued value and its terminator. */
#define PKSEED_VALUE_SIZE 129

const char *pkseed_status_name(pkseed_status status);

/* Why this thread's last call failed. */
const char *pkseed_message(void);

/* One thread at a time may use a client. A forked child may go on using it. */
typedef struct pkseed_client pkseed_client;

/* `endpoints` is a comma-separated list, tried in turn. NULL means PKSEED_ENDPOINT, or else the
 * daemon's default socket. Returns NULL on a malformed list, or if memory runs out. */
pkseed_client *pkseed_open(const char *endpoints);
void pkseed_close(pkseed_client *client);

/* The longest that one call takes (5000), and the part of it spent finding a daemon (all). */
void pkseed_set_deadline(pkseed_client *client, int total_ms, int connect_ms);

/* Turns CURVE on for tcp:// endpoints. Both keys are 40 characters of Z85. */
pkseed_status pkseed_set_keys(pkseed_client *client, const char *server_public_key,
                              const char *client_secret_key);

/* One value each. Optional arguments may be NULL. */
pkseed_status pkseed_id(pkseed_client *client, const char *layout, char value[PKSEED_VALUE_SIZE]);
pkseed_status pkseed_serial(pkseed_client *client, const char *type, const char *scope,
                            const char *key, char value[PKSEED_VALUE_SIZE]);
pkseed_status pkseed_code(pkseed_client *client, const char *type, const char *rule,
                          const char *parent, const char *key, char value[PKSEED_VALUE_SIZE]);

/* The request may be sent again, to any endpoint, after silence or an error that allows a retry. */
#define PKSEED_REPEATABLE 1u

/* Sends any JSON request. `*reply` is the daemon's JSON, to be freed, or NULL if none came. */
pkseed_status pkseed_call(pkseed_client *client, const char *request, unsigned flags, char **reply);

/* Hands out a cached serial from ranges held in this process. Any number of threads may share a
 * lease, and a forked child takes ranges of its own. */
typedef struct pkseed_lease pkseed_lease;

/* Copies the client's settings. `size` is how many numbers each range has: what is left of two
 * ranges is skipped when the lease closes. */
pkseed_status pkseed_lease_open(const pkseed_client *client, const char *type, const char *scope,
                                int64_t size, pkseed_lease **lease);
pkseed_status pkseed_lease_number(pkseed_lease *lease, int64_t *number);
pkseed_status pkseed_lease_value(pkseed_lease *lease, char value[PKSEED_VALUE_SIZE]);
void pkseed_lease_close(pkseed_lease *lease);

#ifdef __cplusplus
}
#endif

#endif
