/* libpq's own calls would wait for ever on a server that has stopped. */
#include "daemon/store/drivers/postgresql/parts.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool pg_wait(PGconn *connection, short events, unsigned seconds) {
    struct pollfd link = {.fd = PQsocket(connection), .events = events};
    if (link.fd < 0)
        return false;

    return TEMP_FAILURE_RETRY(poll(&link, 1, (int)seconds * 1000)) > 0;
}

bool pg_send(PGconn *connection, const char *sql, unsigned seconds) {
    if (!PQsendQuery(connection, sql))
        return false;

    for (;;) {
        int unsent = PQflush(connection);
        if (unsent <= 0)
            return unsent == 0;

        if (!pg_wait(connection, POLLIN | POLLOUT, seconds) || !PQconsumeInput(connection))
            return false;
    }
}

bool pg_await_result(PGconn *connection, unsigned seconds) {
    while (PQisBusy(connection)) {
        if (!pg_wait(connection, POLLIN, seconds) || !PQconsumeInput(connection))
            return false;
    }

    return true;
}
