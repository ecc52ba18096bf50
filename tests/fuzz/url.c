#include "tests/fuzz/fuzz.h"

#include "daemon/store/drivers/schemes/schemes.h"

static void try_text(const char *text) {
    store_url url;
    fault why;
    if (url_parse(text, &url, &why))
        assert(url.path ? *url.path
                        : url.host_count > 0 && (url.whole || (url.user && url.database)));
}
