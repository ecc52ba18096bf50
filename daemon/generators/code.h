/* Grade codes. They are few and a gap shows, so exactly what is asked for is reserved. */
#pragma once

#include "daemon/generators/allocator.h"

void code_issue(engine *core, request *r);
bool code_prepare(const counter *tally, const definition *known, reservation *asked);
