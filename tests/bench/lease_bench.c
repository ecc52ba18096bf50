/* lease_bench SECONDS [ENDPOINT]: numbers from a lease, or with no endpoint from a bare atomic. */
#include "common/base/clock.h"
#include "common/pkseed.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUND = 1000000, LEASE_SIZE = 10000000 };

static _Atomic int64_t bare;

int main(int argc, char **argv) {
    pkseed_client *client = argc > 2 ? pkseed_open(argv[2]) : NULL;
    pkseed_lease *lease = NULL;
    if (argc < 2 || (client && pkseed_lease_open(client, "leased", NULL, LEASE_SIZE, &lease)))
        return 1;

    int64_t began = steady_us(), count = 0, previous = 0, number = 0, errors = 0;
    for (; steady_us() - began < strtol(argv[1], NULL, 10) * 1000000; count += ROUND)
        for (int i = 0; i < ROUND; i++, previous = number) {
            if (lease)
                errors += pkseed_lease_number(lease, &number) != PKSEED_OK;
            else
                number = ++bare;
            errors += number <= previous;
        }

    printf("{\"values_per_second\":%jd,\"errors\":%jd}\n", count * 1000000 / (steady_us() - began),
           errors);
    pkseed_lease_close(lease);
    pkseed_close(client);
    return 0;
}
