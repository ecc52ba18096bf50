#include "tests/fuzz/fuzz.h"

#include "common/protocol.h"
#include "daemon/store/definition.h"

static void try_text(const char *text) {
    json_auto_t *request = json_loads(text, JSON_DECODE_ANY, NULL);
    operation_id op, again;
    serial_type type;
    rule grades;
    fault why;
    if (!protocol_check(request, &op, &why))
        return;
    assert(protocol_check(request, &again, &why) && again == op);
    assert(!text_has_control(get_text(request, "type", "")));
    serial_type_from_json(request, &type, &why);
    rule_from_json(request, &grades, &why);
}
