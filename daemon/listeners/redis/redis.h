#pragma once

#include "daemon/listeners/loop.h"

extern const listener_kind redis_listener;
