/* The wiring: it joins the listeners, the signals and the store workers to the engine. */
#pragma once

#include "daemon/settings.h"

/* Serves until SIGTERM or SIGINT. False, with the reason, if it could not start or go on. */
bool server_run(settings *all, fault *why);
