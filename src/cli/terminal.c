/* Notices, the progress bar and signals. */
#include "cli/cli.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t stopping_signal;
static bool bar_shown, catching;
static double next_bar_time;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void note_signal(int number)
{
    stopping_signal = number;
}

static void clear_bar(void)
{
    if (bar_shown)
        fputs("\r\033[K", stderr);
    bar_shown = false;
}

static bool is_ignored(int number)
{
    struct sigaction current;
    return sigaction(number, NULL, &current) == 0 && current.sa_handler == SIG_IGN;
}

/* Work that reports progress has a draft to clean up, so from here on a signal asks it to stop.
 * A second signal ends the process at once. */
static void catch_signals(void)
{
    const struct sigaction action = {.sa_handler = note_signal,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (!is_ignored(numbers[i])) /* as under nohup */
            sigaction(numbers[i], &action, NULL);
    catching = true;
}

static bool show_progress(void *context, double share_done)
{
    static const char full[] = "########################################";
    const int width = sizeof full - 1;
    (void)context;
    if (!catching)
        catch_signals();
    if (seconds_now() >= next_bar_time && isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r[%-*.*s] %3.0f%%", width, (int)(share_done * width), full,
                100 * share_done);
        bar_shown = true;
        next_bar_time = seconds_now() + 0.1;
    }
    return !stopping_signal;
}

static void show_notice(void *context, const char *line)
{
    (void)context;
    clear_bar();
    /* A run goes on even if nobody is reading its notices any more. */
    void (*const usual)(int) = signal(SIGPIPE, SIG_IGN);
    fprintf(stderr, "%s\n", line);
    signal(SIGPIPE, usual);
}

evoke_listener terminal_open(void)
{
    signal(SIGXFSZ, SIG_IGN); /* so that a file-size limit is an ordinary failure to write */
    next_bar_time = seconds_now() + 0.5;
    return (evoke_listener){.progress = show_progress, .notice = show_notice};
}

void terminal_close(void)
{
    clear_bar();
    if (stopping_signal)
        raise(stopping_signal);
}
