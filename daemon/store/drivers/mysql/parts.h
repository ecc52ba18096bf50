/* MySQL and MariaDB, through either's client library. */
#pragma once

#include "daemon/store/drivers/db.h"

#define MYSQL_READ_ONLY "CAST(@@read_only AS CHAR) NOT IN ('0', 'OFF')"

bool mysql_read_url(char *rest, store_url *url, fault *why);

/* Uses the first of the URL's hosts that is writable. Nothing is left to the server's defaults or
 * the option file. */
void mysql_connect_any(db *db);

/* An error that is not known to pass by itself is DB_BARRED, so that an operator hears of it. */
db_status mysql_classify(unsigned error);

extern const db_collating mysql_collating;
void mysql_add_widening(const table_facts *facts, buffer *statement, buffer *collation);
