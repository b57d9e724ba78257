#include "base/error.h"

#include <gsl/gsl_errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *evoke_version(void)
{
    return EVOKE_VERSION;
}

/* Messages quote users' text, which must not break the line or steer the terminal. */
static void blank_control_characters(char *line)
{
    for (; *line; line++)
        if ((unsigned char)*line < ' ' || *line == '\x7f')
            *line = ' ';
}

void error_write(evoke_error *error, evoke_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    blank_control_characters(error->message);
    error->status = status;
}

evoke_status error_place(evoke_status status, evoke_error *error, const char *format, ...)
{
    if (status == EVOKE_OK || status == EVOKE_STOPPED)
        return status;
    char place[EVOKE_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    const evoke_error cause = *error;
    error_write(error, status, "%s: %s", place, cause.message);
    return status;
}

void error_tame_gsl(void)
{
#pragma omp critical(evoke_gsl_handler)
    gsl_set_error_handler_off();
}

void listener_notice(const evoke_listener *listener, const char *format, ...)
{
    if (!listener || !listener->notice)
        return;
    char line[EVOKE_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    blank_control_characters(line);
    listener->notice(listener->context, line);
}

evoke_status listener_progress(const evoke_listener *listener, double share_done,
                               evoke_error *error)
{
    if (!listener || !listener->progress || listener->progress(listener->context, share_done))
        return EVOKE_OK;
    error_write(error, EVOKE_STOPPED, "stopped; nothing was written");
    return EVOKE_STOPPED;
}
