#include "console/tui/services/terminal.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "console/tui/widgets/keys.h"

enum { ESCAPE_DELAY_MS = 20, ASCII_DELETE = 0x7f };

static volatile sig_atomic_t stop_wanted;

static void on_stop(int number) {
    stop_wanted = number;
}

/* Not safe in a handler, but the program is lost anyway and the shell need not be. */
static void on_crash(int number) {
    endwin(); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    raise(number);
}

static void catch_signals(void) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};

    struct sigaction stop = {.sa_handler = on_stop};
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        sigaction(stops[i], &stop, NULL);

    struct sigaction crash = {.sa_handler = on_crash, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &crash, NULL);
}

/* Until it has been suspended once, ncurses flushes at each move of the cursor, and the terminal
 * shows half-drawn frames. */
static void send_whole_frames(void) {
    endwin();
    refresh();
}

bool terminal_open(void) {
    catch_signals();

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return false;
    if (!newterm(NULL, stdout, stdin))
        return false;

    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);

    draw_prepare();
    send_whole_frames();
    return true;
}

void terminal_close(void) {
    endwin();
}

/* Terminals send Enter and Backspace in several ways. */
static int read_key(void) {
    wint_t code;
    int kind = get_wch(&code);
    if (kind == ERR)
        return TERMINAL_NO_KEY;

    if (kind == KEY_CODE_YES && code == KEY_ENTER)
        return KEY_RETURN;
    if (kind == KEY_CODE_YES)
        return SPECIAL((int)code);

    if (code == ASCII_DELETE || code == '\b')
        return SPECIAL(KEY_BACKSPACE);
    if (code == '\r')
        return KEY_RETURN;

    return (int)code;
}

int terminal_wait(int news, int timeout_ms) {
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {news, POLLIN, 0}};

    /* Curses may hold a key already, of which poll would know nothing. */
    int key = read_key();
    if (key == TERMINAL_NO_KEY && !stop_wanted) {
        poll(watched, COUNT_OF(watched), timeout_ms);

        eventfd_t ignored;
        eventfd_read(news, &ignored);
        key = read_key();
    }

    if (stop_wanted || watched[0].revents & (POLLHUP | POLLERR))
        return TERMINAL_GONE;

    return key;
}
