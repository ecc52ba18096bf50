#include <string.h>

#include "tests/fuzz/fuzz.h"

#include "daemon/listeners/redis/resp.h"

/* However it is split, a command is not whole before its last byte, nor broken by what follows. */
static void try_text(const char *text) {
    static resp_command command;
    const char *problem;
    size_t used, again;
    if (resp_read(text, strlen(text), &command, &used, &problem) != RESP_WHOLE)
        return;

    SCOPED_BUFFER written = {0};
    size_t count = command.count;
    resp_add_number(&written, '*', (int64_t)count);
    for (size_t i = 0; i < count; i++)
        resp_add_bytes(&written, command.words[i].text, command.words[i].size);

    assert(resp_read(written.data, written.length, &command, &again, &problem) == RESP_WHOLE &&
           again == written.length && command.count == count);
    for (size_t size = 0; size < used && size < 200; size++)
        assert(resp_read(text, size, &command, &again, &problem) == RESP_PARTIAL);
    for (size_t size = 0; size < written.length && size < 200; size++)
        assert(resp_read(written.data, size, &command, &again, &problem) == RESP_PARTIAL);
}
