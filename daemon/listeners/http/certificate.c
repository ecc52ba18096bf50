#include "daemon/listeners/http/certificate.h"

#include "common/base/text.h"

#include <gnutls/abstract.h>
#include <stdlib.h>

struct certificate {
    int holders;
    gnutls_certificate_credentials_t credentials;
};

certificate *certificate_read(const char *cert_file, const char *key_file, fault *why) {
    certificate *made = allocate(sizeof *made);
    made->holders = 1;

    int status = gnutls_certificate_allocate_credentials(&made->credentials);
    if (status >= 0)
        status = gnutls_certificate_set_x509_key_file(made->credentials, cert_file, key_file,
                                                      GNUTLS_X509_FMT_PEM);

    if (status < 0) {
        fault_set(why, PKSEED_BAD_REQUEST, "cannot serve HTTPS with %.150s and %.150s: %s",
                  cert_file, key_file, gnutls_strerror(status));
        certificate_release(made);
        return NULL;
    }

    return made;
}

void certificate_release(certificate *held) {
    if (!held)
        return;

    held->holders--;
    if (held->holders > 0)
        return;

    if (held->credentials)
        gnutls_certificate_free_credentials(held->credentials);
    free(held);
}

certificate *certificate_present(certificate *self, struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *about =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    gnutls_credentials_set(about->tls_session, GNUTLS_CRD_CERTIFICATE, self->credentials);

    self->holders++;
    return self;
}

/* The library will not start without a source of certificates, though each connection gets ours. */
static int no_certificate(void) {
    return -1;
}

const struct MHD_OptionItem certificate_options[] = {
    {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, (void *)no_certificate},
    {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
    {MHD_OPTION_END, 0, NULL},
};
