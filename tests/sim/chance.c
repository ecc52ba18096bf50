/* Keeps chance out of the libraries, switches a planted bug on, and writes the trace. */
#define PKSEED_SIMULATOR
#include "common/base/planted.h"
#include "tests/sim/sim.h"

#include <sodium.h>
#include <sqlite3.h>
#include <stdio.h>

bool sim_tracing;

static dice secrets;

bool bug_is_planted(const char *name) {
    static const char *planted;
    if (!planted)
        planted = getenv("PKSEED_PLANTED");
    if (!planted)
        planted = "";

    return text_equal(name, planted);
}

void sim_trace(const char *format, ...) {
    if (!sim_tracing)
        return;

    char when[TIME_SIZE];
    text_time(when, sim.now_ms);
    printf("#   %s %*s", when, 2 * sim.depth, "");

    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    puts("");
}

void sim_give_up(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);

    fputs("\n", stderr);
    fflush(stdout);
    _Exit(2);
}

static const char *name_of_source(void) {
    return "seeded";
}

static uint32_t seeded_number(void) {
    return (uint32_t)jrand48(secrets.state);
}

static void seeded_bytes(void *const out, const size_t size) {
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)out)[i] = (unsigned char)roll(&secrets, 256);
}

/* Scramble secrets come from libsodium, daemons' IDs from SQLite, and back-offs from libc. */
void sim_seed_libraries(void) {
    static randombytes_implementation seeded = {
        .implementation_name = name_of_source, .random = seeded_number, .buf = seeded_bytes};

    secrets = dice_from(0);
    randombytes_set_implementation(&seeded);
    sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED, 1, NULL);
    srandom(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): it is meant to be predictable
}
