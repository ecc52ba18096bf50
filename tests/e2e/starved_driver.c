/* starved_driver ENDPOINT: makes each of libpkseed's allocations fail in turn, and prints what
 * every call then returns. It is linked with calloc wrapped. */
#include "common/pkseed.h"

#include <errno.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

static atomic_int countdown;

static bool starves(void) {
    if (countdown-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_calloc(size_t count, size_t size) {
    return starves() ? NULL : __real_calloc(count, size);
}

static void *json_allocate(size_t size) {
    return starves() ? NULL : malloc(size);
}

static pkseed_status use_everything(pkseed_client *client) {
    char value[PKSEED_VALUE_SIZE], *reply = NULL;
    pkseed_lease *lease = NULL;
    pkseed_status status = pkseed_serial(client, "t", NULL, NULL, value);
    if (status == PKSEED_OK)
        puts(value);
    if (status == PKSEED_OK &&
        (status = pkseed_call(client, "{\"op\":\"ping\"}", 0, &reply)) == PKSEED_OK)
        status = pkseed_lease_open(client, "t", NULL, 5, &lease);
    if (status == PKSEED_OK && (status = pkseed_lease_value(lease, value)) == PKSEED_OK)
        puts(value);

    free(reply);
    pkseed_lease_close(lease);
    return status;
}

int main(int argc, char **argv) {
    json_set_alloc_funcs(json_allocate, free);
    for (int failing = 0; argc == 2 && countdown <= 0; failing++) {
        countdown = failing;
        pkseed_client *client = pkseed_open(argv[1]);
        puts(client ? pkseed_status_name(use_everything(client)) : pkseed_message());
        pkseed_close(client);
    }
    return 0;
}
