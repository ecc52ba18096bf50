/* Drives libpkseed for test_library.py, through its public header alone. */
#include "common/pkseed.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, EACH = 5000 };

static void print(pkseed_status status, const char *value) {
    if (status == PKSEED_OK)
        puts(value);
    else
        printf("%s: %s\n", pkseed_status_name(status), pkseed_message());
}

/* Each line is a serial type, or else JSON to send once. */
static void answer_lines(pkseed_client *client) {
    char line[256], value[PKSEED_VALUE_SIZE], *reply = NULL;
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        if (line[0] != '{') {
            print(pkseed_serial(client, line, NULL, NULL, value), value);
            continue;
        }
        pkseed_status status = pkseed_call(client, line, 0, &reply);
        print(status, reply);
        free(reply);
    }
}

static void on_tick(int number) {
    (void)number;
}

/* Each call is a new client's, while signals come as they do under a profiler. */
static void ask_through_signals(const char *endpoints) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0; i < 400; i++) {
        char value[PKSEED_VALUE_SIZE];
        pkseed_client *client = pkseed_open(endpoints);
        print(pkseed_serial(client, "t", NULL, NULL, value), value);
        pkseed_close(client);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void *take_numbers(void *lease) {
    for (int i = 0; i < EACH; i++) {
        char value[PKSEED_VALUE_SIZE];
        int64_t number = 0;
        pkseed_status status =
            i % 2 ? pkseed_lease_value(lease, value) : pkseed_lease_number(lease, &number);
        if (number)
            snprintf(value, sizeof value, "N%09jd", number);
        print(status, value);
    }
    return NULL;
}

static void share_among_threads(pkseed_lease *lease) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, take_numbers, lease);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void share_among_children(pkseed_client *client, pkseed_lease *lease) {
    char value[PKSEED_VALUE_SIZE];
    print(pkseed_serial(client, "t", NULL, NULL, value), value);
    for (int i = 1; i < THREADS; i++) {
        usleep(
            200000); /* sanitizers' allocators cannot bear a fork while another thread allocates */
        if (fork() == 0) {
            print(pkseed_serial(client, "t", NULL, NULL, value), value);
            take_numbers(lease);
            pkseed_lease_close(lease);
            _exit(0);
        }
    }

    take_numbers(lease);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv) {
    pkseed_lease *lease = NULL;
    pkseed_client *client = argc >= 3 ? pkseed_open(argv[2]) : NULL;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!client)
        return 2;

    if (strcmp(argv[1], "lines") == 0) {
        pkseed_set_deadline(client, 6000, 6000);
        answer_lines(client);
    } else if (strcmp(argv[1], "curve") == 0 && argc == 5) {
        pkseed_set_deadline(client, 6000, 1000);
        pkseed_set_keys(client, argv[3], argv[4]);
        answer_lines(client);
    } else if (strcmp(argv[1], "signals") == 0) {
        ask_through_signals(argv[2]);
    } else {
        pkseed_status status = pkseed_lease_open(client, "t", NULL, 300, &lease);
        if (status != PKSEED_OK)
            print(status, "");
        else if (strcmp(argv[1], "threads") == 0)
            share_among_threads(lease);
        else
            share_among_children(client, lease);
    }

    pkseed_lease_close(lease);
    pkseed_close(client);
    return 0;
}
