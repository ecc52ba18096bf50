/* The calls that issue one value: each builds its request and reads the reply. */
#include "common/base/text.h"
#include "common/client/client.h"

#include <string.h>
#include <unistr.h>

pkseed_status client_request(const char *const *pairs, json_t **request) {
    *request = json_object();
    for (; pairs[0]; pairs += 2) {
        if (pairs[1] && u8_check((const uint8_t *)pairs[1], strlen(pairs[1])))
            return REFUSE(PKSEED_BAD_REQUEST, "'%s' is not UTF-8", pairs[0]);
        if (pairs[1] && json_object_set_new(*request, pairs[0], json_string(pairs[1])) != 0)
            return client_no_memory();
    }
    return PKSEED_OK;
}

static pkseed_status issue(pkseed_client *client, const char *const *pairs, char *value) {
    json_auto_t *request = NULL, *reply = NULL;
    value[0] = '\0';

    pkseed_status status = client_request(pairs, &request);
    if (status == PKSEED_OK)
        status = client_ask(client, request, PKSEED_REPEATABLE, &reply);
    if (status != PKSEED_OK)
        return status;

    const char *first = json_string_value(json_array_get(json_object_get(reply, "ids"), 0));
    if (!first)
        return REFUSE(PKSEED_NO_REPLY, "the reply holds no value");
    text_copy(value, PKSEED_VALUE_SIZE, first);
    return json_object_get(reply, "state") ? REFUSE(PKSEED_CONFLICT, KEY_IS_VOID, first)
                                           : PKSEED_OK;
}

pkseed_status pkseed_id(pkseed_client *client, const char *layout, char value[PKSEED_VALUE_SIZE]) {
    return issue(client, (const char *[]){"op", "id", "layout", layout, NULL}, value);
}

pkseed_status pkseed_serial(pkseed_client *client, const char *type, const char *scope,
                            const char *key, char value[PKSEED_VALUE_SIZE]) {
    const char *pairs[] = {"op", "serial", "type", type, "scope", scope, "key", key, NULL};
    return issue(client, pairs, value);
}

pkseed_status pkseed_code(pkseed_client *client, const char *type, const char *rule,
                          const char *parent, const char *key, char value[PKSEED_VALUE_SIZE]) {
    const char *pairs[] = {"op",     "code", "type", type, "rule", rule,
                           "parent", parent, "key",  key,  NULL};
    return issue(client, pairs, value);
}
