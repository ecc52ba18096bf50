/* The OpenAPI 3.1 description of /v1/, made from the table of operations. */
#pragma once

#include <jansson.h>

json_t *openapi_describe(void);
