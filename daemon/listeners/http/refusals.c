#include "daemon/listeners/http/refusals.h"

#include <microhttpd.h>

const refusal headers_too_large = {
    .status = PKSEED_BAD_REQUEST,
    .code = MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE,
    .message = "over 8 KB of headers, or over 100 headers, cookies and parameters",
};

const refusal body_too_large = {
    .status = PKSEED_BAD_REQUEST,
    .code = 413, /* its name differs between versions of the library */
    .message = "the request is too large",
};

const refusal wrong_token = {
    .status = PKSEED_FORBIDDEN,
    .code = MHD_HTTP_UNAUTHORIZED,
    .message = "the bearer token is missing or wrong",
    .header = "WWW-Authenticate",
    .value = "Bearer",
};

const refusal no_such_path = {
    .status = PKSEED_NOT_FOUND,
    .code = MHD_HTTP_NOT_FOUND,
    .message = "no such path",
};

const refusal metrics_forbidden = {
    .status = PKSEED_FORBIDDEN,
    .code = MHD_HTTP_FORBIDDEN,
    .message = "the metrics cover every type, and this client is limited to some",
};

const refusal too_many_connections = {
    .status = PKSEED_BUSY,
    .code = MHD_HTTP_TOO_MANY_REQUESTS,
    .message = "there are more connections than http_connections",
    .header = "Retry-After",
    .value = "1",
};

const refusal unbidden_request = {
    .status = PKSEED_FORBIDDEN,
    .code = MHD_HTTP_FORBIDDEN,
    .message = "a browser sent this for another site or as a prefetch, and that needs a token",
};

const refusal unknown_host = {
    .status = PKSEED_FORBIDDEN,
    .code = MHD_HTTP_FORBIDDEN,
    .message = "the Host header is not localhost or a loopback address: list it in http_hosts",
};
