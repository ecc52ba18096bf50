/* The calls that issue one value: each builds its request and reads the reply. */
#include "common/base/text.h"
#include "common/client/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unistr.h>

enum { OWN_KEY_SIZE = 33 };

pkseed_status client_request(const char *const *pairs, json_t **request) {
    *request = json_object();

    for (size_t i = 0; pairs[i]; i += 2) {
        const char *name = pairs[i];
        const char *text = pairs[i + 1];
        if (!text)
            continue;

        if (u8_check((const uint8_t *)text, strlen(text)))
            return REFUSE(PKSEED_BAD_REQUEST, "'%s' is not UTF-8", name);
        if (json_object_set_new(*request, name, json_string(text)) != 0)
            return client_no_memory();
    }

    return PKSEED_OK;
}

static pkseed_status issue(pkseed_client *client, const char *const *pairs, char *value) {
    value[0] = '\0';

    json_auto_t *request = NULL;
    pkseed_status status = client_request(pairs, &request);
    if (status != PKSEED_OK)
        return status;

    json_auto_t *reply = NULL;
    status = client_ask(client, request, PKSEED_REPEATABLE, &reply);
    if (status != PKSEED_OK)
        return status;

    const char *first = json_string_value(json_array_get(json_object_get(reply, "ids"), 0));
    if (!first)
        return REFUSE(PKSEED_NO_REPLY, "the reply holds no value");

    text_copy(value, PKSEED_VALUE_SIZE, first);
    if (json_object_get(reply, "state"))
        return REFUSE(PKSEED_CONFLICT, KEY_IS_VOID, first);

    return PKSEED_OK;
}

/* NULL if the system has no random bytes yet. */
static const char *make_key(char key[OWN_KEY_SIZE]) {
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits) != 0)
        return NULL;

    snprintf(key, OWN_KEY_SIZE, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return key;
}

pkseed_status pkseed_id(pkseed_client *client, const char *layout, char value[PKSEED_VALUE_SIZE]) {
    const char *pairs[] = {"op", "id", "layout", layout, NULL};
    return issue(client, pairs, value);
}

pkseed_status pkseed_serial(pkseed_client *client, const char *type, const char *scope,
                            const char *key, char value[PKSEED_VALUE_SIZE]) {
    const char *pairs[] = {"op", "serial", "type", type, "scope", scope, "key", key, NULL};
    return issue(client, pairs, value);
}

pkseed_status pkseed_code(pkseed_client *client, const char *type, const char *rule,
                          const char *parent, const char *key, char value[PKSEED_VALUE_SIZE]) {
    /* Or a lost reply would use a code up, and a level may have only 99. */
    char own_key[OWN_KEY_SIZE];
    if (!key)
        key = make_key(own_key);

    const char *pairs[] = {"op",     "code", "type", type, "rule", rule,
                           "parent", parent, "key",  key,  NULL};
    return issue(client, pairs, value);
}
