/* One call of libpkseed for test_cases.py, which describes the arguments. */
#include "common/pkseed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_LENGTH = 40 };

static pkseed_status ask(pkseed_client *client, char **words, char *value) {
    if (strcmp(words[0], "id") == 0)
        return pkseed_id(client, words[1], value);
    if (strcmp(words[0], "serial") == 0)
        return pkseed_serial(client, words[1], NULL, words[2], value);
    if (strcmp(words[0], "code") == 0)
        return pkseed_code(client, words[1], NULL, NULL, NULL, value);

    char request[256];
    char *reply = NULL;
    snprintf(request, sizeof request, "{\"op\":\"scope.add\",\"scope\":\"%s\"}", words[1]);
    snprintf(value, PKSEED_VALUE_SIZE, "added");
    pkseed_status status = pkseed_call(client, request, 0, &reply);
    free(reply);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 6)
        return 2;

    pkseed_client *client = pkseed_open(argv[1]);
    int deadline_ms = (int)strtol(argv[3], NULL, 10);
    pkseed_set_deadline(client, deadline_ms, deadline_ms);

    char *keys = argv[2];
    if (*keys) {
        keys[KEY_LENGTH] = '\0';
        pkseed_set_keys(client, keys, keys + KEY_LENGTH + 1);
    }

    char value[PKSEED_VALUE_SIZE];
    pkseed_status status = ask(client, argv + 4, value);
    if (status == PKSEED_OK)
        printf("ok %s\n", value);
    else
        printf("error %s\n", pkseed_status_name(status));

    pkseed_close(client);
    return 0;
}
