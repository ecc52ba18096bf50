#include "tests/fuzz/fuzz.h"

#include "common/model/layout.h"

static void try_text(const char *text) {
    json_auto_t *object =
        json_pack("{so ss si}", "fields", text_json(text), "epoch", "0", "tick_ms", 10000);
    layout plan;
    fault why;
    if (!layout_from_json(object, &plan, &why))
        return;
    int64_t last = layout_last_position(&plan), id = layout_compose(&plan, 0, last);
    assert(id > 0 && layout_position_of(&plan, id) == last && layout_time_of(&plan, last) > 0);
}
