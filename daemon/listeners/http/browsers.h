/* Where no token is needed, any web page could have its visitor's browser take numbers. */
#pragma once

#include "daemon/listeners/loop.h"

#include <glib.h>
#include <microhttpd.h>

/* Whether a browser sent this on behalf of another site, or on a guess of its own. */
bool browser_is_unbidden(struct MHD_Connection *connection);

/* The names in http_hosts, to be freed with g_strfreev. */
GStrv browser_read_hosts(const text_list *setting);

/* A site can point its own name at loopback, and so pass for the same origin. Only Host tells. */
bool browser_host_is_known(struct MHD_Connection *connection, GStrv hosts);
