/* A line on a terminal's stderr that says how far long work has come. */
#include "cli/progress.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/io.h"

enum { WIDTH_USUAL = 80, WIDTH_MAX = 200 };
static const double FIRST_SECONDS = 1, PERIOD_SECONDS = 0.1;
static const char erase_line[] = "\r\033[K";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool no_terminal;
static double due_at; /* 0 before the first call */
static bool shown;

static void line_show(const char *text)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    size_t width = size.ws_col ? size.ws_col : WIDTH_USUAL, length = sizeof erase_line - 1;
    char line[sizeof erase_line + WIDTH_MAX];
    memcpy(line, erase_line, length);
    for (size_t i = 0; text[i] && i + 1 < width; i++)
        line[length++] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    io_write(STDERR_FILENO, line, length);
    shown = true;
}

/* A job in the background leaves the terminal alone. */
static bool line_is_due(void)
{
    double now = io_now();
    if (due_at == 0) {
        no_terminal = !isatty(STDERR_FILENO);
        due_at = now + FIRST_SECONDS;
        atexit(progress_clear);
    }
    if (now < due_at)
        return false;
    due_at = now + PERIOD_SECONDS;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground <= 0 || foreground == getpgrp();
}

void progress_show(const char *format, ...)
{
    if (no_terminal || pthread_mutex_trylock(&lock) != 0)
        return;
    if (line_is_due()) {
        char text[WIDTH_MAX];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        line_show(text);
    }
    pthread_mutex_unlock(&lock);
}

void progress_clear(void)
{
    if (no_terminal)
        return;
    pthread_mutex_lock(&lock);
    if (shown)
        io_write(STDERR_FILENO, erase_line, sizeof erase_line - 1);
    shown = false;
    pthread_mutex_unlock(&lock);
}
