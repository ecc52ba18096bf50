/* cc client.c $(pkg-config --cflags --libs pkseed) && ./a.out [ENDPOINT] */
#include <pkseed.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(pkseed_status status) {
    if (status == PKSEED_OK)
        return;
    fprintf(stderr, "%s: %s\n", pkseed_status_name(status), pkseed_message());
    exit(1);
}

int main(int argc, char **argv) {
    char value[PKSEED_VALUE_SIZE];
    pkseed_client *client = pkseed_open(argc > 1 ? argv[1] : NULL);
    check(client ? PKSEED_OK : PKSEED_BAD_REQUEST);

    check(pkseed_id(client, NULL, value));
    puts(value);
    check(pkseed_serial(client, "user", NULL, NULL, value));
    puts(value);
    check(pkseed_code(client, "dept", "2|2|2", NULL, NULL, value));
    puts(value);

    /* A lease takes 1,000 numbers at a time and hands them out from memory. */
    pkseed_lease *lease;
    int64_t number;
    check(pkseed_lease_open(client, "event", NULL, 1000, &lease));
    check(pkseed_lease_number(lease, &number));
    printf("%" PRId64 "\n", number);

    pkseed_lease_close(lease);
    pkseed_close(client);
    return 0;
}
