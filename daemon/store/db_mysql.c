#include "daemon/store/db.h"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <string.h>

#define READ_ONLY "CAST(@@read_only AS CHAR) NOT IN ('0', 'OFF')"

enum { CONNECT_SECONDS = 2 };

/* Errors of Oracle's server, which MariaDB's headers lack. */
enum { CERTIFICATION = 3101, CANNOT_CONVERT = 3854, IMPOSSIBLE_CONVERSION = 3988 };

/* Without strict mode a full column clamps while the update succeeds. The short wait_timeout frees
 * the locks of a daemon that is paused inside a transaction. */
static const char *const session_setup[] = {
    "SET SESSION autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',"
    " time_zone = '+00:00', innodb_lock_wait_timeout = 1, lock_wait_timeout = 3, wait_timeout = 15"
    " /*!80014 , group_replication_consistency = 'BEFORE_ON_PRIMARY_FAILOVER' */",
    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
};

static db_status classify(unsigned error) {
    switch (error) {
    case ER_DUP_ENTRY:
    case ER_LOCK_DEADLOCK:
    case ER_CHECKREAD:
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
    case CR_SSL_CONNECTION_ERROR:
        return DB_REFUSED;
    default:
        return DB_FAILED;
    }
}

static void set_tls(MYSQL *connection, const store_url *url) {
    mysql_options(connection, MYSQL_OPT_SSL_CA, url->tls_ca);
    mysql_options(connection, MYSQL_OPT_SSL_CERT, url->tls_cert);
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
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_SECONDS});
    mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &options->patience_seconds);
    mysql_options(connection, MYSQL_OPT_WRITE_TIMEOUT, &options->patience_seconds);
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_options(connection, MYSQL_OPT_PROTOCOL,
                  &(unsigned){url->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP});
    if (options->option_file)
        mysql_options(connection, MYSQL_READ_DEFAULT_FILE, options->option_file);
    if (url->server_key)
        mysql_options(connection, MYSQL_SERVER_PUBLIC_KEY, url->server_key);
#ifndef MARIADB_PACKAGE_VERSION_ID
    mysql_options(connection, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){!url->server_key});
#endif
    if (url->tls)
        set_tls(connection, url);
}

/* NULL if the server is a writable one that we may use. */
static const char *prepare_session(MYSQL *connection, const store_url *url) {
    if (url->tls && !mysql_get_ssl_cipher(connection))
        return "the server did not agree to TLS";
    /* Set here, where an option file cannot override it: quoting depends on it. */
    if (mysql_set_character_set(connection, "utf8mb4") != 0)
        return mysql_error(connection);
    for (size_t i = 0; i < COUNT_OF(session_setup); i++)
        if (mysql_query(connection, session_setup[i]) != 0)
            return mysql_error(connection);
    MYSQL_RES *result =
        mysql_query(connection, "SELECT " READ_ONLY) ? NULL : mysql_store_result(connection);
    if (!result)
        return mysql_error(connection);
    MYSQL_ROW row = mysql_fetch_row(result);
    bool writable = row && text_equal(row[0], "0");
    mysql_free_result(result);
    return writable ? NULL : "the server is read-only";
}

static void mysql_connect_any(db *sql) {
    const store_url *url = sql->options.url;
    SCOPED_BUFFER problems = {0};
    db_status status = DB_REFUSED;
    for (int tried = 0; tried < url->host_count; tried++) {
        const char *host = url->hosts[sql->host].name;
        unsigned port = url->hosts[sql->host].port;
        MYSQL *connection = must_have(mysql_init(NULL));
        set_options(connection, &sql->options);
        bool connected = mysql_real_connect(connection, url->socket ? "localhost" : host, url->user,
                                            sql->options.password, url->database, port, url->socket,
                                            CLIENT_FOUND_ROWS);
        const char *problem =
            connected ? prepare_session(connection, url) : mysql_error(connection);
        if (!problem) {
            sql->handle = connection;
            return;
        }
        if (classify(mysql_errno(connection)) != DB_REFUSED)
            status = DB_FAILED;
        if (!url->socket)
            buffer_printf(&problems, "%s%s:%u: ", tried ? "; " : "", host, port);
        buffer_add_text(&problems, problem);
        mysql_close(connection);
        sql->host = (sql->host + 1) % url->host_count;
    }
    db_fail(sql, status, "%s", buffer_text(&problems));
}

static void mysql_run(db *sql, const char *text, size_t length) {
    MYSQL *connection = sql->handle;
    MYSQL_RES *result =
        mysql_real_query(connection, text, length) == 0 ? mysql_store_result(connection) : NULL;
    if (mysql_errno(connection) != 0) {
        db_fail(sql, classify(mysql_errno(connection)), "%s", mysql_error(connection));
        /* Lost, timed out or demoted: look for the primary again, beginning elsewhere. */
        sql->dropped = sql->status == DB_FAILED;
        if (sql->dropped)
            sql->host = (sql->host + 1) % sql->options.url->host_count;
    } else if (!result) {
        sql->affected = (int64_t)mysql_affected_rows(connection);
    } else {
        unsigned columns = mysql_num_fields(result);
        for (MYSQL_ROW row; (row = mysql_fetch_row(result));)
            for (unsigned i = 0; i < columns; i++)
                db_take_cell(sql, columns, row[i]);
    }
    mysql_free_result(result);
}

static void mysql_disconnect(db *sql) {
    mysql_close(sql->handle);
}

/* 0 for a column that is not a whole number. */
static int64_t largest_of(const char *type) {
    static const struct {
        const char *name;
        int64_t largest;
    } types[] = {{"bigint", INT64_MAX},
                 {"int", INT32_MAX},
                 {"mediumint", 8388607},
                 {"smallint", INT16_MAX},
                 {"tinyint", INT8_MAX}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (type && text_starts(type, types[i].name))
            return i > 0 && strstr(type, "unsigned") ? types[i].largest * 2 + 1 : types[i].largest;
    return 0;
}

#define OF_SEED " WHERE table_schema = DATABASE() AND table_name = 'pk_seed'"

static void describe_columns(db *sql, table_facts *facts) {
    const db_rows *columns = db_query(
        sql, "SELECT LOWER(column_name), column_type, character_maximum_length,"
             " COALESCE(collation_name, 'binary') FROM information_schema.columns" OF_SEED);
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = db_text(columns, i, 0);
        if (text_equal(name, "value"))
            facts->value_max = largest_of(db_text(columns, i, 1));
        if (text_equal(name, "version"))
            facts->version_max = largest_of(db_text(columns, i, 1));
        if (text_equal(name, "type")) {
            facts->name_length = (int)MIN(db_number(columns, i, 2), NAME_CHARACTERS);
            text_copy(facts->collation, sizeof facts->collation, db_text(columns, i, 3));
        }
    }
    facts->ignores_case = strstr(facts->collation, "_ci") != NULL;
    facts->narrow = facts->name_length < NAME_CHARACTERS || facts->value_max < INT64_MAX ||
                    facts->version_max < INT64_MAX || !text_starts(facts->collation, "utf8mb4");
}

static void mysql_describe(db *sql, table_facts *facts) {
    const db_rows *table =
        db_query(sql, "SELECT engine, table_comment, @@innodb_flush_log_at_trx_commit, VERSION(),"
                      " @@log_bin AND @@sync_binlog <> 1 FROM information_schema.tables" OF_SEED);
    *facts = (table_facts){.exists = table->count > 0,
                           .adopted = !text_equal(db_text(table, 0, 1), "pkseed")};
    if (!facts->exists)
        return;
    const char *weakness = "";
    if (!text_equal(db_text(table, 0, 0), "InnoDB"))
        weakness = "pk_seed is not InnoDB: run ALTER TABLE pk_seed ENGINE=InnoDB";
    else if (db_number(table, 0, 2) % 2 == 0)
        weakness = "commits are not flushed: set innodb_flush_log_at_trx_commit=1";
    else if (db_number(table, 0, 4))
        weakness = "the binary log is not flushed: set sync_binlog=1";
    text_copy(facts->weakness, sizeof facts->weakness, weakness);
    snprintf(facts->server, sizeof facts->server, "MySQL %.50s", db_text(table, 0, 3));
    describe_columns(sql, facts);
    facts->unique = db_value(sql, "SELECT 1 FROM information_schema.statistics" OF_SEED
                                  " AND non_unique = 0 GROUP BY index_name"
                                  " HAVING COUNT(*) = 1 AND LOWER(MIN(column_name)) = 'type'");
}

const db_driver db_mysql = {
    .name = "mysql",
    .schema =
#include "sql/mysql/001.inc"
        ,
    .begin = "BEGIN",
    .lock_to_write = " FOR UPDATE",
    .lock_to_read = " LOCK IN SHARE MODE",
    .insert_new = "INSERT IGNORE",
    .now_ms = "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)",
    .read_only = READ_ONLY,
    .backslash_escapes = true,
    .connect = mysql_connect_any,
    .run = mysql_run,
    .disconnect = mysql_disconnect,
    .describe = mysql_describe,
};
