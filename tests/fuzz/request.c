#include "tests/fuzz/fuzz.h"

#include "common/model/definition.h"
#include "common/protocol/arguments.h"

#include <string.h>

static bool same_text(const char *a, const char *b) {
    return a == b || text_equal(a, b);
}

/* Whatever the scanner takes, the JSON library must take and read alike. */
static void check_scanned(const char *text, const arguments *scanned) {
    arguments parsed;
    fault why;
    arguments_init(&parsed);
    bool taken = arguments_decode(&parsed, text, strlen(text), operations[scanned->op].name, &why);
    assert(taken && parsed.count == scanned->count && same_text(parsed.tag, scanned->tag));

    for (const field *spec = operations[parsed.op].fields; spec->name; spec++) {
        const void *ours = (const char *)scanned + spec->offset,
                   *theirs = (const char *)&parsed + spec->offset;
        assert(spec->type < FIELD_NUMBER ? same_text(*(char *const *)ours, *(char *const *)theirs)
                                         : memcmp(ours, theirs, sizeof(int64_t)) == 0);
    }
    arguments_free(&parsed);
}

static void try_text(const char *text) {
    arguments args;
    arguments_init(&args);
    if (arguments_scan(&args, text, strlen(text)))
        check_scanned(text, &args);
    arguments_free(&args);

    fault why;
    definition_body parsed;
    arguments_init(&args);
    if (arguments_decode(&args, text, strlen(text), NULL, &why) &&
        operations[args.op].traits & TRAIT_DEFINES) {
        assert(!text_has_control(args.type.given ? args.type.given : args.id.layout));
        for (definition_kind kind = 0; kind <= KIND_LAYOUT; kind++)
            definition_read(kind, args.given, &parsed);
    }
    arguments_free(&args);
}
