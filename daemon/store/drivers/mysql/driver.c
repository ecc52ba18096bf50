#include "daemon/store/drivers/mysql/parts.h"

#include <errmsg.h>
#include <glib.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

static void report(db *db, MYSQL *connection) {
    unsigned error = mysql_errno(connection);
    if (error == CR_SSL_CONNECTION_ERROR) /* libmariadb's word for any link lost under TLS */
        error = CR_SERVER_LOST;

    db_status status = mysql_classify(error);
    if (error == ER_DUP_FIELDNAME) /* another daemon has added the column first */
        status = DB_RACE;

    db->duplicate = error == ER_DUP_ENTRY || error == ER_DUP_FIELDNAME;
    g_autofree char *code = g_strdup_printf("%u", error);
    if (status == DB_BARRED)
        db_fail_statement(db, mysql_error(connection), code);
    else
        db_fail(db, status, "%s", mysql_error(connection));

    db_leave_if_unusable(db);
}

static void take_rows(db *db, MYSQL_RES *result) {
    unsigned columns = mysql_num_fields(result);
    for (;;) {
        MYSQL_ROW row = mysql_fetch_row(result);
        if (!row)
            return;

        for (unsigned i = 0; i < columns; i++)
            db_take_cell(db, columns, row[i]);
    }
}

static bool take_result(db *db, MYSQL *connection) {
    MYSQL_RES *result = mysql_store_result(connection);
    if (result) {
        take_rows(db, result);
        db_end_statement(db, 0);
        mysql_free_result(result);
        return true;
    }

    if (mysql_field_count(connection) > 0) /* it has rows, which could not be read */
        return false;

    db_end_statement(db, (int64_t)mysql_affected_rows(connection));
    return true;
}

/* The server stops at the first statement that fails. */
static bool run_statements(db *db, MYSQL *connection, const char *text, size_t length) {
    int error = mysql_real_query(connection, text, length);
    if (error)
        return false;

    for (;;) {
        bool taken = take_result(db, connection);
        if (!taken)
            return false;

        int next = mysql_next_result(connection); /* below 0 after the last, above for an error */
        if (next != 0)
            return next < 0;
    }
}

static void mysql_run(db *db, const char *text, size_t length) {
    MYSQL *connection = db->handle;
    bool succeeded = run_statements(db, connection, text, length);
    if (!succeeded)
        report(db, connection);
}

static void mysql_disconnect(db *db) {
    mysql_close(db->handle);
}

/* 0 for a column that is not a whole number. */
static int64_t largest_of(const char *type) {
    static const struct {
        const char *name;
        int64_t largest;
        int64_t largest_unsigned;
    } types[] = {{"bigint", INT64_MAX, INT64_MAX},
                 {"int", INT32_MAX, UINT32_MAX},
                 {"mediumint", 8388607, 16777215},
                 {"smallint", INT16_MAX, UINT16_MAX},
                 {"tinyint", INT8_MAX, UINT8_MAX}};

    for (size_t i = 0; type && i < COUNT_OF(types); i++) {
        if (!text_starts(type, types[i].name))
            continue;
        if (strstr(type, "unsigned"))
            return types[i].largest_unsigned;

        return types[i].largest;
    }
    return 0;
}

#define OF_SEED " WHERE table_schema = DATABASE() AND table_name = 'pk_seed'"

static void describe_columns(db *db, table_facts *facts) {
    const db_rows *columns =
        db_query(db, "SELECT LOWER(column_name), column_type, character_maximum_length,"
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
    facts->exact_name = "CAST(CONVERT(type USING utf8mb4) AS BINARY)";
    facts->equates_more = strchr(facts->collation, '_') != NULL; /* all but "binary" */
    facts->narrow = facts->name_length < NAME_CHARACTERS || facts->value_max < INT64_MAX ||
                    facts->version_max < INT64_MAX || !text_starts(facts->collation, "utf8mb4");
}

/* Given a list of names, the server may choose to scan a small table, and so to lock all of it. */
static void describe_key(db *db, table_facts *facts) {
    const db_rows *key =
        db_query(db, "SELECT index_name, MIN(sub_part) FROM information_schema.statistics" OF_SEED
                     " AND non_unique = 0 GROUP BY index_name"
                     " HAVING COUNT(*) = 1 AND LOWER(MIN(column_name)) = 'type' ORDER BY "
                     "MIN(sub_part) IS NULL DESC");
    facts->unique = key->count > 0;
    if (db_text(key, 0, 1)) /* a key on a prefix takes longer names for one another */
        facts->name_length = (int)MIN(facts->name_length, db_number(key, 0, 1));
    if (facts->unique && !strchr(db_text(key, 0, 0), '`'))
        snprintf(facts->by_name, sizeof facts->by_name, " FORCE INDEX (`%.130s`)",
                 db_text(key, 0, 0));
}

static void mysql_describe(db *db, table_facts *facts) {
    const db_rows *table =
        db_query(db, "SELECT engine, table_comment, @@innodb_flush_log_at_trx_commit, VERSION(),"
                     " @@log_bin AND @@sync_binlog <> 1 FROM information_schema.tables" OF_SEED);
    *facts = (table_facts){.exists = table->count > 0,
                           .adopted = !text_equal(db_text(table, 0, 1), "pkseed")};
    if (!facts->exists)
        return;

    if (!text_equal(db_text(table, 0, 0), "InnoDB"))
        facts->repair = "ALTER TABLE pk_seed ENGINE=InnoDB";

    const char *weakness = "";
    if (db_number(table, 0, 2) % 2 == 0)
        weakness = "commits are not flushed: set innodb_flush_log_at_trx_commit=1";
    else if (db_number(table, 0, 4))
        weakness = "the binary log is not flushed: set sync_binlog=1";

    text_copy(facts->weakness, sizeof facts->weakness, weakness);
    snprintf(facts->server, sizeof facts->server, "MySQL %.50s", db_text(table, 0, 3));
    facts->changed_rows = "ROW_COUNT()";
    if (strstr(facts->server, "MariaDB"))
        facts->at_once = "SET STATEMENT innodb_lock_wait_timeout = 0 FOR ";

    describe_columns(db, facts);
    describe_key(db, facts);
}

/* MySQL 8.0.26 renamed "master" to "source". */
static bool is_on(const db_rows *settings, const char *name, const char *other_name) {
    for (size_t i = 0; i < settings->count; i++) {
        const char *each = db_text(settings, i, 0);
        if (strcasecmp(each, name) == 0 || strcasecmp(each, other_name) == 0)
            return text_equal(db_text(settings, i, 1), "ON");
    }

    return false;
}

static int64_t group_of(const db_rows *settings) {
    for (size_t i = 0; i < settings->count; i++) {
        const char *value = db_text(settings, i, 1);
        if (text_equal(db_text(settings, i, 0), "group_replication_group_name") && value && *value)
            return 1 + (int64_t)g_str_hash(value);
    }

    return 0;
}

/* By SHOW, since these exist only where their plugins are loaded. */
static replication_facts mysql_replication(db *db) {
    const db_rows *settings =
        db_later(db, "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('wsrep_on',"
                     " 'group_replication_group_name', 'rpl_semi_sync_master_enabled',"
                     " 'rpl_semi_sync_source_enabled')");
    const db_rows *status =
        db_query(db, "SHOW GLOBAL STATUS WHERE Variable_name IN ('Rpl_semi_sync_master_status',"
                     " 'Rpl_semi_sync_source_status')");

    int64_t group = group_of(settings);
    if (group)
        return (replication_facts){.kind = REPLICATION_GROUP, .group = group};
    if (is_on(settings, "wsrep_on", ""))
        return (replication_facts){.kind = REPLICATION_GALERA};
    if (is_on(status, "rpl_semi_sync_master_status", "rpl_semi_sync_source_status"))
        return (replication_facts){.kind = REPLICATION_SEMI_SYNCHRONOUS};
    if (is_on(settings, "rpl_semi_sync_master_enabled", "rpl_semi_sync_source_enabled"))
        return (replication_facts){.kind = REPLICATION_FALLEN_BACK};

    return (replication_facts){.kind = REPLICATION_UNKNOWN};
}

static db_rows *mysql_insert(db *db, const db_insertion *rows) {
    static const char *const verbs[] = {
        [WRITE_NEW] = "INSERT", [WRITE_IF_NEW] = "INSERT IGNORE", [WRITE_OVER] = "REPLACE"};
    return db_later(db, "%-s INTO %-s (%-s) VALUES %-s", verbs[rows->how], rows->table,
                    rows->columns, rows->values);
}

static void begin_process(void) {
    mysql_library_init(0, NULL, NULL);
}

static void end_thread(void) {
    mysql_thread_end();
}

const db_driver db_mysql = {
    .name = "mysql",
    .read_url = mysql_read_url,
    .migrations =
        {
            {
                "001.sql",
#include "sql/mysql/001.inc"
            },
            {
                "002.sql",
#include "sql/mysql/002.inc"
            },
            {
                "003.sql",
#include "sql/mysql/003.inc"
            },
        },
    .begin = "BEGIN",
    .now_ms = "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)",
    .read_only = MYSQL_READ_ONLY,

    /* A copy of the data folder keeps the UUID, and Galera's nodes may share a server_id. */
    .server =
        "1 + CRC32(CONCAT_WS('/', @@hostname, @@port, @@server_id /*!80000 , @@server_uuid */))",

    /* Its low 56 bits are the second of the start times 2^24, plus the calls since. */
    .started = "CAST(UUID_SHORT() & 72057594037927935 AS SIGNED)",
    .is_weak = "(@@innodb_flush_log_at_trx_commit IN (0, 2) OR (@@log_bin AND @@sync_binlog <> 1))",
    .by_primary_key = " FORCE INDEX (PRIMARY)",
    .ledger_by_number = " FORCE INDEX (counter)",
    .type_and_mark = "CONCAT(type, '#')",
    .lock_to_write = " FOR UPDATE",
    .lock_to_read = " LOCK IN SHARE MODE",
    .try_to_write = " FOR UPDATE SKIP LOCKED",
    .try_to_read = " /*M! LOCK IN SHARE MODE */ /*!80000 FOR SHARE */ SKIP LOCKED",
    .see_uncommitted = "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
    .position = "INSTR",
    .divided_by = "DIV",
    .caseless_like = "LIKE",
    .escapes = "",
    .name_quote = '`',
    .union_parts = 400,
    .remote = true,
    .collating = &mysql_collating,
    .begin_process = begin_process,
    .end_thread = end_thread,
    .connect = mysql_connect_any,
    .run = mysql_run,
    .disconnect = mysql_disconnect,
    .describe = mysql_describe,
    .replication = mysql_replication,
    .insert = mysql_insert,
    .select_exactly = db_select_and_count,
    .add_widening = mysql_add_widening,
};
