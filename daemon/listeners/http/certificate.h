/* The certificate and key of HTTPS. Each connection holds the one that it began with, so that a
 * reload may replace it at any time. */
#pragma once

#include "common/base/fault.h"

#include <microhttpd.h>

typedef struct certificate certificate;

/* NULL if a file is bad, or the two do not belong together. */
certificate *certificate_read(const char *cert_file, const char *key_file, fault *why);
void certificate_release(certificate *TAKEN held); /* takes NULL */

/* Before the handshake. Returns the certificate, held. */
certificate *certificate_present(certificate *self, struct MHD_Connection *connection);

/* The options that libmicrohttpd needs for TLS, to the end of the list. */
extern const struct MHD_OptionItem certificate_options[];
