/* What the error numbers of MySQL and MariaDB mean to us. */
#pragma once

#include "daemon/store/drivers/db.h"

/* An error that is not known to pass by itself is DB_BARRED, so that an operator hears of it. */
db_status mysql_classify(unsigned error);
