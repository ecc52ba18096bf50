#pragma once

#include "daemon/engine/state.h"

answering status_ping, status_summary, status_stats;
