#pragma once

#define PKSEED_VERSION "1.0.0"
