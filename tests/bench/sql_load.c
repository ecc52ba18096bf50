/* sql_load URL WAY SECONDS: 50 connections take numbers straight from the database, as applications
 * without an ID service do. bench/peers.py makes the tables. */
#include "common/clock.h"
#include "console/commands/tally.h"
#include "daemon/store/db.h"

#include <mysql.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONNECTIONS = 50, REFERENCE_ATTEMPTS = 11 };

/* Each returns the number, or 0 if it got none. */
static int64_t last_insert_id(db *sql) {
    db_change(sql, "UPDATE plain SET value = LAST_INSERT_ID(value + 1) WHERE id = 1");
    return db_ok(sql) ? (int64_t)mysql_insert_id(sql->handle) : 0;
}

static int64_t locked_with_ledger(db *sql) {
    db_begin(sql);
    int64_t number = db_value(sql, "SELECT value FROM plain WHERE id = 2 FOR UPDATE") + 1;
    db_change(sql, "UPDATE plain SET value = %jd WHERE id = 2", number);
    db_change(sql, "INSERT INTO ledger VALUES (%jd, %jd)", number, number);
    return db_commit(sql) ? number : 0;
}

static int64_t next_value(db *sql) {
    return db_value(sql, "SELECT NEXTVAL(numbers)");
}

static int64_t as_the_reference(db *sql) {
    for (int attempt = 0; attempt < REFERENCE_ATTEMPTS; attempt++) {
        const db_rows *row = db_query(sql, "SELECT value, version FROM plain WHERE id = 3");
        int64_t number = db_number(row, 0, 0) + 1;
        if (db_change(sql,
                      "UPDATE plain SET value = %jd, version = version + 1"
                      " WHERE id = 3 AND version = %jd",
                      number, db_number(row, 0, 1)))
            return number;
    }
    return 0;
}

static int64_t (*take)(db *);
static store_url url;
static tally received;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t connected;
static int64_t duration_us;

static void *work(void *unused) {
    db sql = {
        .driver = &db_mysql,
        .options = {.url = &url, .password = getenv("PKSEED_DB_PASSWORD"), .patience_seconds = 30}};
    db_change(&sql, "SET innodb_lock_wait_timeout = 50");
    pthread_barrier_wait(&connected);
    for (int64_t began = steady_us(), sent = began; sent - began < duration_us;
         sent = steady_us()) {
        char reply[64];
        int64_t number = take(&sql), took_us = steady_us() - sent;
        int size = snprintf(reply, sizeof reply,
                            number ? "{\"ok\":true,\"ids\":[\"%jd\"]}" : "none", number);
        db_reset(&sql);
        pthread_mutex_lock(&lock);
        tally_reply(&received, reply, (size_t)size, 1, 0, took_us);
        pthread_mutex_unlock(&lock);
    }
    db_close(&sql);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[CONNECTIONS];
    fault why;
    if (argc != 4 || !url_parse(argv[1], &url, &why) || !text_number(argv[3], &duration_us))
        return 2;
    take = text_equal(argv[2], "update")    ? last_insert_id
           : text_equal(argv[2], "ledger")  ? locked_with_ledger
           : text_equal(argv[2], "nextval") ? next_value
                                            : as_the_reference;
    duration_us *= 1000000;
    mysql_library_init(0, NULL, NULL);
    pthread_barrier_init(&connected, NULL, CONNECTIONS + 1);
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    pthread_barrier_wait(&connected);
    int64_t began = steady_us();
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_join(threads[i], NULL);
    json_auto_t *report = tally_report(&received, (double)(steady_us() - began) / 1e6);
    return json_dumpf(report, stdout, 0);
}
