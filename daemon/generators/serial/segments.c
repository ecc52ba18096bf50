/* How much of a cached serial is reserved, and when. */
#include <sys/param.h>

#include "daemon/generators/serial/serial.h"

#include "common/base/planted.h"

/* Holds a size to the type's largest step, and to a small share of the numbers left. */
static int64_t capped(const issuer *issuer, const counter *counter, const serial_type *type,
                      int64_t size) {
    int64_t largest = type->max_step;
    if (largest == 0)
        largest = MAX(issuer->options.max_step, type->step);

    int64_t share = (counter->ceiling - counter->reserved) / STEP_SHARE;
    return MAX(MIN(size, MIN(largest, share)), 1);
}

static int64_t first_step(const issuer *issuer, const serial_type *type) {
    if (type->step)
        return type->step;

    return issuer->options.step;
}

int64_t serial_step(const issuer *issuer, const counter *counter, const serial_type *type) {
    int64_t wanted = MAX(first_step(issuer, type), issuer_cushion(issuer, counter));
    return capped(issuer, counter, type, wanted);
}

void serial_keep_stocked(issuer *issuer, counter *counter, const serial_type *type) {
    int64_t low = MAX((first_step(issuer, type) + 1) / 2, issuer_cushion(issuer, counter));
    if (counter_remaining(counter) < capped(issuer, counter, type, low))
        allocator_refill(issuer->allocator, counter);
}

static bool prepare(issuer *issuer, const counter *counter, const definition *known,
                    reservation *reservation) {
    counter_bounds bounds = {&plain_serial, plain_serial.start, INT64_MAX};
    series_view view;
    if (known) {
        /* If it has changed, its requests have gone to wait for the look-up. */
        counter_parts parts;
        if (!serial_view_of(issuer->catalog, counter, &parts, &view))
            return false;

        bounds = timeline_bounds(&view.line, parts.name.period);
    }

    const serial_type *type = bounds.stage;
    reservation->rows.spec.floor = bounds.floor;
    reservation->rows.spec.ceiling = bounds.ceiling;
    reservation->scoped = numbering_is_scoped(&type->scheme);
    reservation->ordered = type->ordered;
    reservation->step = serial_step(issuer, counter, type);

    /* The mode may have been redefined since the counter joined its line. */
    bool must_be_exact = type->mode != MODE_CACHED;
    return counter->exact == must_be_exact || PLANTED(strict_is_cached);
}

const generator serial_generator = {
    .prepare = prepare, .look_ahead = serial_look_ahead, .is_stale = serial_is_stale};
