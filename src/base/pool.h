/* Memory that is freed all at once. A job owns one pool and returns early on any failure; whoever
 * made the pool frees it. A zeroed pool is ready for use. Pools are not shared between threads. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/error.h"

typedef struct {
    struct pool_block *newest;
    char *spare; /* what is left of the block that small requests share */
    size_t spare_bytes;
    bool exhausted;                    /* some request failed; see pool_check */
    struct file_input *inputs;         /* the files that the job has read; see io/file.h */
    const struct evoke_memory *memory; /* the caller's values, which stand for files; or null */
} memory_pool;

/* Zeroed, and aligned for any vector. Null if there is no room. */
void *pool_take(memory_pool *pool, size_t count, size_t size);
void pool_free(memory_pool *pool);

/* Frees the pool and passes on the status of its work. Text that could not be built may have looked
 * like bad input, so a refusal becomes "out of memory" if memory ran out. */
evoke_status pool_finish(memory_pool *pool, evoke_status status, evoke_error *error);

/* Calls `release(object)` when the pool is freed, newest first, or at once if that fails. */
EVOKE_CHECKED evoke_status pool_adopt(memory_pool *pool, void *object, void (*release)(void *),
                                      evoke_error *error);

/* These give "" when memory runs out, so that text can be built without a check at each step.
 * Call pool_check before anything built that way leaves the program. */
const char *pool_format(memory_pool *pool, const char *format, ...) PRINTF_LIKE(2);
const char *pool_copy(memory_pool *pool, const char *text, size_t length);
EVOKE_CHECKED evoke_status pool_check(const memory_pool *pool, evoke_error *error);

/* Moves `items` to a block of at least `needed` items if it has less. Null if there is no room. */
void *pool_grow(memory_pool *pool, void *items, size_t *capacity, size_t needed, size_t size);

/* The macros below return from a function that has `error` in scope when memory runs out. */
#define ALLOCATE(pointer, pool, count)                                                             \
    do {                                                                                           \
        (pointer) = pool_take(pool, count, sizeof *(pointer));                                     \
        if (!(pointer))                                                                            \
            return OUT_OF_MEMORY(error);                                                           \
    } while (0)

/* An array that grows. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define RESERVE(list, pool, needed)                                                                \
    do {                                                                                           \
        void *grown =                                                                              \
            pool_grow(pool, (list).items, &(list).capacity, needed, sizeof *(list).items);         \
        if (!grown)                                                                                \
            return OUT_OF_MEMORY(error);                                                           \
        (list).items = grown;                                                                      \
    } while (0)

#define APPEND(list, pool, ...)                                                                    \
    do {                                                                                           \
        RESERVE(list, pool, (list).count + 1);                                                     \
        (list).items[(list).count] = __VA_ARGS__;                                                  \
        (list).count++;                                                                            \
    } while (0)

typedef LIST(double) number_list;
typedef LIST(const char *) name_list;

/* Defines `name_release`, the form of a free function that pool_adopt takes. */
#define RELEASER(name)                                                                             \
    static void name##_release(void *object)                                                       \
    {                                                                                              \
        name(object);                                                                              \
    }

#endif
