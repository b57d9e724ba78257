/* Reporting failures and progress to the caller. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <evoke/base.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Returns from the enclosing function if the call fails. Pools make that safe: see pool.h. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const evoke_status tried = (call);                                                         \
        if (tried != EVOKE_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Each fills the error and has its status as its value. */
#define REFUSE(error, ...) (error_write(error, EVOKE_BAD_INPUT, __VA_ARGS__), EVOKE_BAD_INPUT)
#define FAIL(error, ...) (error_write(error, EVOKE_FAILED, __VA_ARGS__), EVOKE_FAILED)
#define OUT_OF_MEMORY(error) FAIL(error, "out of memory")

void error_write(evoke_error *error, evoke_status status, const char *format, ...) PRINTF_LIKE(3);

/* Passes a status on. If it is a failure, "place: " goes before its message. */
evoke_status error_place(evoke_status status, evoke_error *error, const char *format, ...)
    PRINTF_LIKE(3);

/* Stops GSL from aborting the process. Every entry point that reaches GSL calls this first. */
void error_tame_gsl(void);

void listener_notice(const evoke_listener *listener, const char *format, ...) PRINTF_LIKE(2);
EVOKE_CHECKED evoke_status listener_progress(const evoke_listener *listener, double share_done,
                                             evoke_error *error);

#endif
