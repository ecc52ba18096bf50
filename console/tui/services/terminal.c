#include "console/tui/services/terminal.h"

#include "console/tui/widgets/keys.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

static volatile sig_atomic_t stop_wanted;

static void on_stop(int number) {
    stop_wanted = number;
}

/* Not safe in a handler, but the program is lost anyway and the shell need not be. */
static void on_crash(int number) {
    endwin(); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    raise(number);
}

bool terminal_open(void) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        sigaction(stops[i], &(struct sigaction){.sa_handler = on_stop}, NULL);
        sigaction(crashes[i],
                  &(struct sigaction){.sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND}, NULL);
    }

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !newterm(NULL, stdout, stdin))
        return false;

    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(20);
    draw_prepare();
    return true;
}

void terminal_close(void) {
    endwin();
}

static int read_key(void) {
    wint_t code;
    int kind = get_wch(&code);
    if (kind == ERR)
        return TERMINAL_NO_KEY;
    if (kind == KEY_CODE_YES)
        return code == KEY_ENTER ? KEY_RETURN : SPECIAL((int)code);
    if (code == 0x7f || code == '\b')
        return SPECIAL(KEY_BACKSPACE);
    return code == '\r' ? KEY_RETURN : (int)code;
}

int terminal_wait(int news, int timeout_ms) {
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {news, POLLIN, 0}};
    eventfd_t ignored;
    int key = read_key();
    if (key == TERMINAL_NO_KEY && !stop_wanted) {
        poll(watched, COUNT_OF(watched), timeout_ms);
        eventfd_read(news, &ignored);
        key = read_key();
    }
    return stop_wanted || watched[0].revents & (POLLHUP | POLLERR) ? TERMINAL_GONE : key;
}
