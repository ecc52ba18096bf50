#include "daemon/store/drivers/postgresql/parts.h"

#include <glib.h>
#include <string.h>

/* The first whose `state` begins the server's counts. */
static const struct {
    const char *state;
    db_status status;
} states[] = {
    {"23505", DB_RACE},                        /* a key that exists */
    {"22003", DB_RACE},                        /* db_require */
    {"40001", DB_RACE},    {"40P01", DB_RACE}, /* a deadlock */
    {"55P03", DB_BUSY},

    {"22001", DB_UNFIT}, /* too long */
    {"22021", DB_UNFIT}, /* not UTF-8 */
    {"42P01", DB_MISSING},

    {"28", DB_REFUSED},    /* the account or its password */
    {"3D", DB_REFUSED},    /* no such database */
    {"3F", DB_REFUSED},    /* no such schema */
    {"42501", DB_REFUSED}, /* a privilege */
    {"42703", DB_REFUSED}, /* no such column */
    {"23502", DB_REFUSED}, /* another's column, with no default */

    {"08", DB_FAILED},    /* the link, or a pooler that has no server */
    {"25006", DB_FAILED}, /* read-only */
    {"25P03", DB_FAILED}, /* idle for too long in a transaction */
    {"42P10", DB_FAILED}, /* a key is missing, as while a dump loads */
    {"53", DB_FAILED},    /* out of disk, memory or connections */
    {"57", DB_FAILED},    /* starting, stopping, or cancelled */
    {"58", DB_FAILED},    /* a failing disk */
};

db_status pg_classify(const char *state) {
    if (!state)
        return DB_FAILED;

    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (text_starts(state, states[i].state))
            return states[i].status;
    }

    return DB_BARRED;
}

/* A failed connection has only its text. That has the server's SQLSTATE, or else it comes from
 * libpq or PgBouncer, in English. */
db_status pg_classify_refusal(const PGconn *connection) {
    static const char *const refusals[] = {" 28000: ",
                                           " 28P01: ",
                                           " 3D000: ",
                                           " 42501: ",
                                           "authentication failed",
                                           "no such database",
                                           "unsupported startup parameter",
                                           "certificate verify failed",
                                           "certificate file",
                                           "does not match host name",
                                           "does not support SSL",
                                           "private key file",
                                           "invalid sslmode",
                                           "definition of service"};
    if (PQconnectionNeedsPassword(connection))
        return DB_REFUSED;

    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (strstr(PQerrorMessage(connection), refusals[i]))
            return DB_REFUSED;
    }

    return DB_FAILED;
}

void pg_add_message(buffer *out, const char *libpq_message) {
    g_auto(GStrv) lines = g_strsplit(libpq_message, "\n", -1);
    for (char **line = lines; *line; line++) {
        bool is_advice = g_ascii_isspace(**line);
        if (!**line || is_advice || text_starts(*line, "LOCATION: "))
            continue;

        if (line > lines)
            buffer_add_text(out, " ");
        buffer_add_text(out, *line);
    }
}
