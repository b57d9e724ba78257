/* What every stage shares: statuses, listeners, instruction sets and random streams.
 *
 * The library never prints, exits or aborts. A call that can fail returns a status and fills the
 * caller's evoke_error. Indices in the C API count from 0; files count from 1. */
#ifndef EVOKE_BASE_H
#define EVOKE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EVOKE_VERSION "0.2.0"

#define EVOKE_API __attribute__((visibility("default")))
#define EVOKE_CHECKED __attribute__((warn_unused_result))

typedef enum {
    EVOKE_OK = 0,
    EVOKE_FAILED = 1,    /* the machine let us down: memory, disk, a library */
    EVOKE_BAD_INPUT = 2, /* the caller can mend it */
    EVOKE_STOPPED = 3    /* the listener asked to stop */
} evoke_status;

enum { EVOKE_MESSAGE_SIZE = 1024 };

typedef struct {
    evoke_status status;
    char message[EVOKE_MESSAGE_SIZE]; /* where, what, and the remedy */
} evoke_error;

/* How long work reports to its caller. Either function, or the whole listener, may be null.
 * Calls come one at a time, though not always from the calling thread. */
typedef struct {
    bool (*progress)(void *context, double share_done); /* return false to stop the work */
    void (*notice)(void *context, const char *line);    /* a line for a person to read */
    void *context;
} evoke_listener;

EVOKE_API const char *evoke_version(void);

/* Plain is the scalar twin that reads like the equations; the others are vector kernels. */
typedef enum { EVOKE_ISA_PLAIN, EVOKE_ISA_PORTABLE, EVOKE_ISA_AVX2, EVOKE_ISA_AVX512 } evoke_isa;

/* The set that the variable EVOKE_ISA names, or else the best that this processor has. */
EVOKE_API EVOKE_CHECKED evoke_status evoke_isa_choose(evoke_isa *isa, evoke_error *error);
EVOKE_API bool evoke_isa_available(evoke_isa isa);
EVOKE_API const char *evoke_isa_name(evoke_isa isa);

/* A counter-based stream (Philox 4x64). Its draws depend on its four keys and on nothing else,
 * so they are the same on any thread or machine. Copy the struct to fork it. */
typedef struct {
    uint64_t key[2], counter[4], ready[4];
    unsigned remaining;
} evoke_random;

EVOKE_API evoke_random evoke_random_stream(uint64_t seed, const char *group, uint64_t agent,
                                           const char *purpose);
EVOKE_API uint64_t evoke_random_bits(evoke_random *random);
EVOKE_API double evoke_random_uniform(evoke_random *random); /* in (0, 1) */
EVOKE_API double evoke_random_normal(evoke_random *random);

/* The index that a uniform draw picks from weights of any scale. All zeros count as equal. */
EVOKE_API size_t evoke_pick(const double *weights, size_t count, double uniform);

#endif
