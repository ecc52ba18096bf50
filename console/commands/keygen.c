/* pkseed keygen: a CURVE key pair, as two files. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/output_file.h"
#include "console/commands/command.h"

enum { KEY_SIZE = 41 };

static bool cannot_write(const char *path, fault *why) {
    return fail(why, PKSEED_CONFLICT, "cannot write %.300s: %s", path, strerror(errno));
}

static bool write_key(const char *path, const char *key, mode_t mode, fault *why) {
    output_file out;
    bool opened = output_open(&out, path, mode, OUTPUT_NEW);
    if (!opened)
        return cannot_write(path, why);

    fprintf(out.file, "%s\n", key);

    bool kept = output_keep(&out);
    if (!kept)
        return cannot_write(path, why);

    return true;
}

int run_keygen(invocation *call) {
    char public_key[KEY_SIZE], secret_key[KEY_SIZE];
    if (zmq_curve_keypair(public_key, secret_key) != 0)
        return command_refuse(call, PKSEED_FORBIDDEN, "this libzmq was built without CURVE");

    fault why;
    SCOPED_BUFFER secret_path = {0};
    buffer_printf(&secret_path, "%s.key", operand(call, 0));
    if (!write_key(secret_path.data, secret_key, 0600, &why))
        return command_fail(call, &why);

    SCOPED_BUFFER public_path = {0};
    buffer_printf(&public_path, "%s.pub", operand(call, 0));
    if (!write_key(public_path.data, public_key, 0644, &why)) {
        unlink(secret_path.data);
        return command_fail(call, &why);
    }

    json_auto_t *reply =
        json_pack("{sb ss so so}", "ok", true, "public_key", public_key, "public_file",
                  text_json(public_path.data), "secret_file", text_json(secret_path.data));
    print_reply(call, reply);

    return EXIT_DONE;
}
