#pragma once

#define PKSEED_VERSION "1.1.0"
