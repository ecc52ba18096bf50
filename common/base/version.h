#pragma once

#define PKSEED_VERSION "2.0.0"
