#include "daemon/runtime/log.h"
#include "daemon/server.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

static void prepare_process(void) {
    struct rlimit files;
    umask(0077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file that may not grow is then an error like a full disk */
    /* libzmq aborts when it runs out of descriptors. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    json_object_seed(0);
}

int main(int argc, char **argv) {
    static settings all;
    fault why = {0};
    int status = 0;
    prepare_process();
    settings_outcome outcome = settings_load(&all, argc, argv, &why);

    if (outcome == SETTINGS_BAD || (outcome == SETTINGS_RUN && !server_run(&all, &why))) {
        log_failure(&why);
        status = why.status == PKSEED_BAD_REQUEST ? EXIT_USAGE : 1;
    }

    settings_free(&all);
    return status;
}
