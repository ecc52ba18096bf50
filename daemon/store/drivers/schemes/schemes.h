/* Which driver a URL is for. */
#pragma once

#include "daemon/store/drivers/url.h"

/* The message never quotes the URL, which may hold a password by mistake. */
bool url_parse(const char *text, store_url *url, fault *why);

/* The driver whose folder in sql/ has this name, or NULL. */
const db_driver *url_driver_named(const char *name);
