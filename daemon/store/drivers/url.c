#include "daemon/store/drivers/url.h"

#include <string.h>

bool url_has_password(const char *after_scheme) {
    const char *colon = strchr(after_scheme, ':');
    const char *at = strchr(after_scheme, '@');
    if (!colon || !at)
        return false;

    return colon < at;
}
