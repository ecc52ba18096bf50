#include "console/commands/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

static bool write_key(const char *path, const char *key, mode_t mode, fault *why) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool written = (file >= 0 && dprintf(file, "%s\n", key) > 0) ||
                   fail(why, PKSEED_CONFLICT, "cannot write %.300s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return written;
}

int run_keygen(invocation *call) {
    char public_key[41], secret_key[41];
    SCOPED_BUFFER secret_path = {0};
    SCOPED_BUFFER public_path = {0};
    fault why = {PKSEED_FORBIDDEN, "this libzmq was built without CURVE"};
    buffer_printf(&secret_path, "%s.key", operand(call, 0));
    buffer_printf(&public_path, "%s.pub", operand(call, 0));
    if (zmq_curve_keypair(public_key, secret_key) != 0 ||
        !write_key(secret_path.data, secret_key, 0600, &why))
        return command_fail(call, &why);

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
