#include "daemon/store/drivers/mysql/parts.h"

#include <errmsg.h>
#include <mysqld_error.h>

/* Errors that only one of the two servers' headers has. */
enum {
    DISK_FULL = 1021,
    CONNECTION_KILLED = 1927,
    STATEMENT_TIMEOUT = 1969,
    QUERY_TIMEOUT = 3024,
    OFFLINE_MODE = 3032,
    REPLICATION_HOOK = 3100,
    CERTIFICATION = 3101,
    SERVER_NOT_AVAILABLE = 3168,
    SESSION_KILLED = 3169,
    DISK_FULL_NO_WAIT = 3675,
    GROUP_NOT_ONLINE = 3796,
    GROUP_WAIT_BEFORE = 3797,
    GROUP_WAIT_AFTER = 3798,
    GROUP_MEMBER_LEAVING = 3799,
    CANNOT_CONVERT = 3854,
    IMPOSSIBLE_CONVERSION = 3988,
    IDLE_TOO_LONG = 4031,
    MEMORY_LIMIT = 4081,
    OFFLINE_WITH_REASON = 6400,
};

static const struct {
    unsigned first;
    unsigned last;
} link_errors[] = {
    {0, 0},                       /* the library gave no reason */
    {CR_MIN_ERROR, CR_MAX_ERROR}, /* either library's own */
    {5000, 5999},                 /* libmariadb's own */
    {9000, 9999},                 /* a proxy's, when it has no server */
    {ER_NET_READ_ERROR_FROM_PIPE, ER_NET_WRITE_INTERRUPTED},
};

static const unsigned outages[] = {
    /* It is starting, stopping, or has ended the session. */
    ER_SERVER_SHUTDOWN, ER_FORCING_CLOSE, ER_ABORTING_CONNECTION, ER_NEW_ABORTING_CONNECTION,
    ER_HANDSHAKE_ERROR, ER_BAD_HOST_ERROR, ER_QUERY_INTERRUPTED, ER_LOCK_ABORTED,
    ER_TABLE_DEF_CHANGED, CONNECTION_KILLED, SESSION_KILLED, IDLE_TOO_LONG, STATEMENT_TIMEOUT,
    QUERY_TIMEOUT, OFFLINE_MODE, OFFLINE_WITH_REASON, SERVER_NOT_AVAILABLE,

    /* It is not the primary, or is cut from its group. The first is Galera's word for that. */
    ER_UNKNOWN_COM_ERROR, ER_OPTION_PREVENTS_STATEMENT, ER_READ_ONLY_MODE, ER_INNODB_READ_ONLY,
    ER_OPEN_AS_READONLY, ER_CANT_LOCK, ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION, REPLICATION_HOOK,
    GROUP_NOT_ONLINE, GROUP_WAIT_BEFORE, GROUP_WAIT_AFTER, GROUP_MEMBER_LEAVING,

    /* It is short of connections or memory. */
    ER_CON_COUNT_ERROR, ER_TOO_MANY_USER_CONNECTIONS, ER_USER_LIMIT_REACHED, ER_CANT_CREATE_THREAD,
    ER_TOO_MANY_CONCURRENT_TRXS, ER_OUTOFMEMORY, ER_OUT_OF_RESOURCES, ER_LOCK_TABLE_FULL,
    MEMORY_LIMIT,

    /* Its disk is full or failing. */
    DISK_FULL, DISK_FULL_NO_WAIT, ER_RECORD_FILE_FULL, ER_ERROR_ON_READ, ER_ERROR_ON_WRITE,
    ER_GET_ERRNO, ER_TEMP_FILE_WRITE_FAILURE, ER_BINLOG_LOGGING_IMPOSSIBLE, ER_ERROR_DURING_COMMIT,
    ER_ERROR_DURING_ROLLBACK};

static bool is_outage(unsigned error) {
    for (size_t i = 0; i < COUNT_OF(link_errors); i++)
        if (error >= link_errors[i].first && error <= link_errors[i].last)
            return true;

    for (size_t i = 0; i < COUNT_OF(outages); i++)
        if (error == outages[i])
            return true;

    return false;
}

db_status mysql_classify(unsigned error) {
    switch (error) {
    case ER_DUP_ENTRY:
    case ER_LOCK_DEADLOCK:
    case ER_CHECKREAD:
    case ER_DATA_OUT_OF_RANGE: /* db_require */
    case CERTIFICATION:
        return DB_RACE;
    case ER_LOCK_WAIT_TIMEOUT:
        return DB_BUSY;
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_CANT_AGGREGATE_2COLLATIONS:
    case ER_CANT_AGGREGATE_3COLLATIONS:
    case ER_CANT_AGGREGATE_NCOLLATIONS:
    case ER_DATA_TOO_LONG:
    case CANNOT_CONVERT:
    case IMPOSSIBLE_CONVERSION:
        return DB_UNFIT;
    case ER_NO_SUCH_TABLE:
        return DB_MISSING;
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
    case ER_BAD_DB_ERROR:
    case ER_BAD_FIELD_ERROR:
    case ER_DUP_FIELDNAME:
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case CR_SSL_CONNECTION_ERROR:
        return DB_REFUSED;
    case CR_AUTH_PLUGIN_CANNOT_LOAD:
        return DB_BARRED;
    default:
        if (is_outage(error))
            return DB_FAILED;
        return DB_BARRED;
    }
}
