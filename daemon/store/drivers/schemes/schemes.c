#include "daemon/store/drivers/schemes/schemes.h"

#include "daemon/store/drivers/db.h"

#include <string.h>

#ifdef PKSEED_WITH_LIBPQ
#include "daemon/store/drivers/postgresql/parts.h"
#define POSTGRESQL &db_postgresql
#else
#define POSTGRESQL NULL
#endif

static const struct {
    const char *scheme;
    const db_driver *driver;
} schemes[] = {{"sqlite:", &db_sqlite},
               {"mysql://", &db_mysql},
               {"postgresql://", POSTGRESQL},
               {"postgres://", POSTGRESQL}};

const db_driver *url_driver_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (schemes[i].driver && text_equal(schemes[i].driver->name, name))
            return schemes[i].driver;
    }

    return NULL;
}

bool url_parse(const char *text, store_url *url, fault *why) {
    memset(url, 0, sizeof *url);
    if (strlen(text) > URL_LENGTH)
        return URL_REFUSE("longer than %d bytes", URL_LENGTH);

    text_copy(url->storage, sizeof url->storage, text);
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (!text_starts(text, schemes[i].scheme))
            continue;

        url->driver = schemes[i].driver;
        if (!url->driver)
            return URL_REFUSE("this pkseedd was built without libpq, so it cannot use PostgreSQL. "
                              "Install libpq-dev, and build it again");

        return url->driver->read_url(url->storage + strlen(schemes[i].scheme), url, why);
    }

    return URL_REFUSE("write sqlite:PATH, mysql://USER@HOST[:PORT]/DB or "
                      "postgresql://USER@HOST[:PORT]/DB");
}
