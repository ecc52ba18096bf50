/* store.upgrade. The heartbeat migrates the store, so this only stops its waiting and reports. */
#pragma once

#include "daemon/engine/state.h"

answering upgrade_answer;
