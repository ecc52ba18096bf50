/* Grade codes. They are few and a gap shows, so exactly what is asked for is reserved. */
#pragma once

#include "daemon/generators/generator.h"

extern const generator code_generator;

issuing code_issue;
