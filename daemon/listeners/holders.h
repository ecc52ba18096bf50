/* The lines of the tokens file and of the CURVE clients file, which read alike:
 * CREDENTIAL RIGHTS NAME [LIMIT...] */
#pragma once

#include "daemon/requests/grant.h"

/* Reads what follows the credential, and changes `words`. `kind` goes before the holder's name in
 * the log of changes. NULL if the line is bad. */
grant *holder_read(char *words, const char *kind, fault *why);
