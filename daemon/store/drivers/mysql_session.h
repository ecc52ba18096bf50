/* Connecting to MySQL or MariaDB, with nothing left to the server's defaults or the option file. */
#pragma once

#include "daemon/store/drivers/db.h"

#define MYSQL_READ_ONLY "CAST(@@read_only AS CHAR) NOT IN ('0', 'OFF')"

/* Uses the first of the URL's hosts that is writable. */
void mysql_connect_any(db *db);
