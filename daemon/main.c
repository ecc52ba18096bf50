#include "daemon/reload_socket.h"
#include "daemon/runtime/log.h"
#include "daemon/server.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

static void prepare_process(void) {
    umask(0077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file that may not grow is then an error like a full disk */

    /* Every connection takes a descriptor. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }

    json_object_seed(0); /* at random, and before there are threads */
}

/* Takes --reload out of the arguments, and returns how many are left. */
static int remove_reload(int argc, char **argv) {
    int kept = 0;
    for (int i = 0; i < argc; i++) {
        if (text_equal(argv[i], "--reload"))
            continue;

        argv[kept] = argv[i];
        kept++;
    }

    return kept;
}

static bool run_daemon(settings *all, int given, char **argv, fault *why) {
    int argc = remove_reload(given, argv);
    bool reloads = argc < given;

    settings_outcome outcome = settings_load(all, argc, argv, why);
    if (outcome == SETTINGS_DONE)
        return true;
    if (outcome == SETTINGS_BAD)
        return false;

    if (reloads)
        return reload_socket_ask(all->state_dir, why);

    return server_run(all, why);
}

int main(int argc, char **argv) {
    static settings all;
    prepare_process();

    fault why = {0};
    int status = EXIT_SUCCESS;
    if (!run_daemon(&all, argc, argv, &why)) {
        log_failure(&why);
        status = why.status == PKSEED_BAD_REQUEST ? EXIT_USAGE : EXIT_FAILURE;
    }

    settings_free(&all);
    return status;
}
