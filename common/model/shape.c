#include "common/model/shape.h"

#include "common/base/text.h"

#include <stdio.h>

void shape_print(const shape *form, int64_t number, char value[PKSEED_VALUE_SIZE]) {
    if (snprintf(value, PKSEED_VALUE_SIZE, "%s%0*jd%s", form->prefix, form->width, number,
                 form->suffix) < 0)
        value[0] = '\0';
}
