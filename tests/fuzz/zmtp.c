/* Its input is binary, so it does without fuzz.h. */
#include "daemon/listeners/zeromq/zmtp.h"

#include <assert.h>

/* No frame reaches past the input, and without a key none comes through CURVE. */
static void read_from(zmtp_stage stage, const keys *own, const uint8_t *data, size_t size) {
    g_autofree char *input = g_memdup2(data, size);
    zmtp wire;
    zmtp_begin(&wire, own);
    wire.stage = stage;

    size_t at = 0;
    zmtp_outcome outcome = ZMTP_HANDLED;
    while (at < size && (outcome == ZMTP_HANDLED || outcome == ZMTP_FRAME)) {
        size_t used;
        zmtp_frame frame;
        outcome = zmtp_read(&wire, input + at, size - at, &used, &frame);
        at += used;
        assert(at <= size);

        if (outcome == ZMTP_FRAME) {
            assert(!own);
            zmtp_write(&wire, frame);
        }
    }

    zmtp_end(&wire);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const keys own = {.secret = {1}};

    for (zmtp_stage stage = AWAITS_VERSION; stage <= AWAITS_READY; stage++)
        read_from(stage, NULL, data, size);
    read_from(AWAITS_MESSAGES, NULL, data, size);

    read_from(AWAITS_VERSION, &own, data, size);
    for (zmtp_stage stage = AWAITS_HELLO; stage <= AWAITS_MESSAGES; stage++)
        read_from(stage, &own, data, size);

    return 0;
}
