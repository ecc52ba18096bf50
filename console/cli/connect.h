/* Gives a command its client, as the flags and the environment describe it. */
#pragma once

#include "console/base/invocation.h"

bool connect_client(invocation *call, fault *why);
