#include "daemon/store/drivers/mysql/parts.h"

#include <errmsg.h>
#include <mysql.h>
#include <string.h>

enum { CONNECT_SECONDS = 2 };

/* libmariadb 3.4 and Oracle's library, which is numbered higher, use no authority unless told. */
enum { NEEDS_AUTHORITY_SINCE = 30400 };
#define SYSTEM_AUTHORITIES "/etc/ssl/certs"

/* Every variable that our SQL depends on. A comment with a version is read by that server alone. */
static const char *const session_setup[] = {
    "ROLLBACK AND NO CHAIN NO RELEASE", /* whatever init_connect may have begun */

    /* COMMIT must end the transaction, and a statement outside one must commit. */
    "SET SESSION completion_type = 'NO_CHAIN', autocommit = 1,"
    /* Without strict mode a full column clamps while the update succeeds. */
    " sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', unique_checks = 1,"
    /* A statement must see, sort and change all of its rows, however long that takes. */
    " sql_select_limit = 18446744073709551615, max_join_size = 18446744073709551615,"
    " sql_big_selects = 1, sql_safe_updates = 0, sql_auto_is_null = 0, max_sort_length = 4096,"
    " time_zone = '+00:00', timestamp = DEFAULT, lock_wait_timeout = 3,"
    /* With 0, MariaDB would abort the transaction of a SKIP LOCKED that skips. */
    " innodb_lock_wait_timeout = 1,"
    /* A list of names is a lookup of each, and needs no estimate. */
    " eq_range_index_dive_limit = 2,"
    /* This frees the locks of a daemon that is paused inside a transaction. */
    " wait_timeout = 15"
    " /*M! , max_statement_time = 0, query_cache_type = OFF, in_predicate_conversion_threshold = 0,"
    " idle_transaction_timeout = 0, idle_write_transaction_timeout = 0,"
    " idle_readonly_transaction_timeout = 0 */"
    " /*!80014 , max_execution_time = 0,"
    " group_replication_consistency = 'BEFORE_ON_PRIMARY_FAILOVER' */",

    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
};

/* The library reads an option file when it connects, over whatever was set before. Dialling a name
 * that is no host's has it read the file now, so that our own options come after. */
static void read_option_file(MYSQL *connection, const char *path) {
    mysql_options(connection, MYSQL_READ_DEFAULT_FILE, path);
    mysql_real_connect(connection, "..", NULL, NULL, NULL, 1, "/", CLIENT_REMEMBER_OPTIONS);
}

static void set_tls(MYSQL *connection, const db_options *options) {
    const store_url *url = options->url;
    if (url->tls_ca)
        mysql_options(connection, MYSQL_OPT_SSL_CA, url->tls_ca);
    else if (!options->option_file && mysql_get_client_version() >= NEEDS_AUTHORITY_SINCE)
        mysql_options(connection, MYSQL_OPT_SSL_CAPATH, SYSTEM_AUTHORITIES);
    if (url->tls_cert)
        mysql_options(connection, MYSQL_OPT_SSL_CERT, url->tls_cert);
    if (url->tls_key)
        mysql_options(connection, MYSQL_OPT_SSL_KEY, url->tls_key);

#ifdef MARIADB_PACKAGE_VERSION_ID
    mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &(my_bool){1});
    mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){1});
#else
    mysql_options(connection, MYSQL_OPT_SSL_MODE, &(unsigned){SSL_MODE_VERIFY_IDENTITY});
#endif
}

static void set_options(MYSQL *connection, const db_options *options) {
    const store_url *url = options->url;
#ifdef MARIADB_PACKAGE_VERSION_ID
    /* Since 3.4 this is on by default, and would demand TLS of every server. */
    mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_bool){0});
#endif
    if (options->option_file)
        read_option_file(connection, options->option_file);

    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_SECONDS});
    mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &options->patience_seconds);
    mysql_options(connection, MYSQL_OPT_WRITE_TIMEOUT, &options->patience_seconds);
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});

    unsigned protocol = url->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    mysql_options(connection, MYSQL_OPT_PROTOCOL, &protocol);

    if (url->server_key)
        mysql_options(connection, MYSQL_SERVER_PUBLIC_KEY, url->server_key);
#ifdef MARIADB_PACKAGE_VERSION_ID
    /* A silent reconnection would have none of the session's settings. */
    mysql_options(connection, MYSQL_OPT_RECONNECT, &(my_bool){0});
#else
    mysql_options(connection, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){!url->server_key});
#endif
    if (url->tls)
        set_tls(connection, options);
}

/* NULL if it fails. */
static MYSQL_RES *ask(MYSQL *connection, const char *query) {
    int error = mysql_query(connection, query);
    if (error)
        return NULL;

    return mysql_store_result(connection);
}

/* The first releases that have SKIP LOCKED, without which nothing can be reserved. */
static bool is_too_old(const char *version) {
    const char *oldest = strstr(version, "MariaDB") ? "10.6" : "8.0";
    return strverscmp(version, oldest) < 0;
}

/* By SQL, since a proxy greets with a version of its own. LIMIT overrides sql_select_limit. */
static db_status check_version(MYSQL *connection, buffer *problem) {
    MYSQL_RES *result = ask(connection, "SELECT VERSION() LIMIT 1");
    if (!result)
        return mysql_classify(mysql_errno(connection));

    db_status status = DB_OK;
    MYSQL_ROW row = mysql_fetch_row(result);
    if (row && row[0] && is_too_old(row[0])) {
        buffer_printf(problem,
                      "the server's version is %.60s, and pkseed needs MySQL 8.0 or MariaDB 10.6, "
                      "or later: upgrade it",
                      row[0]);
        status = DB_REFUSED;
    }

    mysql_free_result(result);
    return status;
}

/* DB_OK if the server is a writable one that we may use. */
static db_status check_server(MYSQL *connection, buffer *problem) {
    static const char query[] =
        "SELECT " MYSQL_READ_ONLY ", @@log_bin AND @@sql_log_bin AND @@binlog_format = 'STATEMENT'";
    MYSQL_RES *result = ask(connection, query);
    if (!result)
        return mysql_classify(mysql_errno(connection));

    MYSQL_ROW row = mysql_fetch_row(result);
    bool writable = row && text_equal(row[0], "0");
    bool by_statement = row && text_equal(row[1], "1");
    mysql_free_result(result);

    if (!writable) {
        buffer_add_text(problem, "the server is read-only");
        return DB_FAILED;
    }
    if (by_statement) {
        buffer_add_text(problem, "binlog_format is STATEMENT, which cannot log our transactions: "
                                 "set it to ROW or MIXED");
        return DB_BARRED;
    }

    return DB_OK;
}

/* `problem` stays empty when the library's own message is the one. */
static db_status prepare_session(MYSQL *connection, const db_options *options, buffer *problem) {
    if (options->url->tls && !mysql_get_ssl_cipher(connection)) {
        buffer_add_text(problem, "the server did not agree to TLS");
        return DB_FAILED;
    }

    db_status status = check_version(connection, problem);
    if (status != DB_OK)
        return status;

    int error = mysql_set_character_set(connection, "utf8mb4"); /* quoting depends on it */
    for (size_t i = 0; !error && i < COUNT_OF(session_setup); i++)
        error = mysql_query(connection, session_setup[i]);

    if (error)
        return mysql_classify(mysql_errno(connection));

    return check_server(connection, problem);
}

static db_status open_session(const db *db, MYSQL *connection, buffer *problem) {
    const store_url *url = db->options.url;
    const char *host = url->hosts[db->host].name;
    if (url->socket)
        host = "localhost";

    const char *password = NULL;
    if (db->options.password)
        password = *db->options.password;

    const MYSQL *connected = mysql_real_connect(
        connection, host, url->user, password, url->database, url->hosts[db->host].port,
        url->socket, CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS);
    if (!connected)
        return mysql_classify(mysql_errno(connection));

    return prepare_session(connection, &db->options, problem);
}

static void add_problem(const db *db, buffer *problems, const char *problem) {
    const store_url *url = db->options.url;
    if (!url->socket) {
        if (problems->length > 0)
            buffer_add_text(problems, "; ");
        buffer_printf(problems, "%s:%u: ", url->hosts[db->host].name, url->hosts[db->host].port);
    }

    buffer_add_text(problems, problem);
}

/* Sets the handle, or adds why not to `problems`. `*error` is the library's number for it. */
static db_status connect_to_host(db *db, buffer *problems, unsigned *error) {
    MYSQL *connection = must_have(mysql_init(NULL));
    set_options(connection, &db->options);

    SCOPED_BUFFER problem = {0};
    db_status status = open_session(db, connection, &problem);
    if (status == DB_OK) {
        db->handle = connection;
        return DB_OK;
    }

    if (problem.length == 0)
        buffer_add_text(&problem, mysql_error(connection));
    add_problem(db, problems, buffer_text(&problem));
    *error = mysql_errno(connection);
    mysql_close(connection);

    if (status < DB_REFUSED) /* those are for a statement, and would have it tried again */
        return DB_FAILED;

    return status;
}

static db_status connect_or_try_again(db *db, buffer *problems) {
    size_t before = problems->length;
    unsigned error = 0;
    db_status status = connect_to_host(db, problems, &error);
    if (error != CR_SSL_CONNECTION_ERROR)
        return status;

    /* A server that went away in the handshake gives this too, but a bad certificate twice. */
    buffer_cut(problems, before);
    return connect_to_host(db, problems, &error);
}

void mysql_connect_any(db *db) {
    db_connect_any(db, connect_or_try_again);
}
