/* The full-screen console. */
#pragma once

#include "common/client/client.h"

/* Returns an exit status. */
int app_run(pkseed_client *client, bool readonly);
