/* sql_load URL WAY SECONDS CONNECTIONS TENANTS: takes numbers straight from the database, as
 * applications without an ID service do. bench/peers.py makes the tables. */
#include "common/base/clock.h"
#include "console/bench/load_results.h"
#include "daemon/store/drivers/postgresql/parts.h"
#include "daemon/store/drivers/schemes/schemes.h"

#include <mysql.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONNECTIONS_MAX = 400, REFERENCE_ATTEMPTS = 11 };

/* Each returns the number, or 0 if it got none. */
static int64_t last_insert_id(db *sql, int64_t tenant) {
    db_change(sql, "UPDATE plain SET value = LAST_INSERT_ID(value + 1) WHERE id = %jd", tenant);
    return db_ok(sql) ? (int64_t)mysql_insert_id(sql->handle) : 0;
}

static int64_t locked_with_ledger(db *sql, int64_t tenant) {
    db_begin(sql);
    db_send(sql); /* as a database driver does: a round trip for each statement */
    int64_t number = db_value(sql, "SELECT value FROM plain WHERE id = %jd FOR UPDATE", tenant) + 1;
    db_change(sql, "UPDATE plain SET value = %jd WHERE id = %jd", number, tenant);
    db_change(sql, "INSERT INTO ledger VALUES (%jd, %jd, %jd)", tenant, number,
              number * 1000003 + tenant);
    return db_commit(sql) ? number : 0;
}

static int64_t next_value(db *sql, int64_t tenant) {
    (void)tenant;
    return db_value(sql, "SELECT NEXTVAL(numbers)");
}

static int64_t as_the_reference(db *sql, int64_t tenant) {
    for (int attempt = 0; attempt < REFERENCE_ATTEMPTS; attempt++) {
        const db_rows *row =
            db_query(sql, "SELECT value, version FROM plain WHERE id = %jd", tenant);
        int64_t number = db_number(row, 0, 0) + 1;
        if (db_change(sql,
                      "UPDATE plain SET value = %jd, version = version + 1"
                      " WHERE id = %jd AND version = %jd",
                      number, tenant, db_number(row, 0, 1)))
            return number;
    }
    return 0;
}

static int64_t (*take)(db *, int64_t tenant);
/* Without the settings that pkseed makes for each transaction, which an application would not. */
static void run_bare_on_postgresql(db *sql, const char *text, size_t length) {
    (void)length;
    PGresult *result = PQexec(((pg_session *)sql->handle)->connection, text);
    if (*PQresultErrorMessage(result))
        db_fail(sql, DB_FAILED, "%s", PQresultErrorMessage(result));
    if (PQntuples(result) > 0)
        db_take_cell(sql, 1, PQgetvalue(result, 0, 0));

    db_end_statement(sql, 1);
    PQclear(result);
}

static store_url url;
static db_driver driver;
static load_results received;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t connected;
static int64_t duration_us, connections, tenants;
static _Atomic int64_t turns;

static void *work(void *unused) {
    _Atomic(const char *) password = getenv("PKSEED_DB_PASSWORD");
    db sql = {.driver = &driver,
              .options = {.url = &url, .password = &password, .patience_seconds = 30}};
    db_change(&sql, "%-s",
              url.driver == &db_mysql ? "SET innodb_lock_wait_timeout = 50" : "SELECT 1");
    pthread_barrier_wait(&connected);

    for (int64_t began = steady_us(), sent = began; sent - began < duration_us;
         sent = steady_us()) {
        char reply[64];
        int64_t tenant = turns++ * 1000003 % tenants, number = take(&sql, tenant),
                took_us = steady_us() - sent;
        int size = snprintf(reply, sizeof reply,
                            number ? "{\"ok\":true,\"ids\":[\"%jd\"]}" : "none", number);
        db_reset(&sql);
        pthread_mutex_lock(&lock);
        load_results_add(&received, reply, (size_t)size, 1, tenant, took_us);
        pthread_mutex_unlock(&lock);
    }

    db_close(&sql);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[CONNECTIONS_MAX];
    fault why;
    if (argc != 6 || !text_number(argv[4], &connections) || connections > CONNECTIONS_MAX ||
        !text_number(argv[5], &tenants) || !url_parse(argv[1], &url, &why) ||
        !text_number(argv[3], &duration_us))
        return 2;

    take = text_equal(argv[2], "update")    ? last_insert_id
           : text_equal(argv[2], "ledger")  ? locked_with_ledger
           : text_equal(argv[2], "nextval") ? next_value
                                            : as_the_reference;
    duration_us *= 1000000;
    mysql_library_init(0, NULL, NULL);
    driver = *url.driver;
    if (url.driver == &db_postgresql)
        driver.run = run_bare_on_postgresql;

    pthread_barrier_init(&connected, NULL, (unsigned)connections + 1);

    for (int i = 0; i < (int)connections; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    pthread_barrier_wait(&connected);
    int64_t began = steady_us();
    for (int i = 0; i < (int)connections; i++)
        pthread_join(threads[i], NULL);

    json_auto_t *report = load_results_report(&received, (double)(steady_us() - began) / 1e6);
    return json_dumpf(report, stdout, 0);
}
