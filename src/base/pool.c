#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, LARGE = 1 << 20, HUGE_PAGE = 2 << 20 };

/* The header of a block; the caller's memory starts ALIGNMENT bytes later. */
typedef struct pool_block {
    struct pool_block *older, *newer;
    void (*release)(void *);
    void *object, *allocation;
} pool_block;

static char *align_up(char *memory, size_t alignment)
{
    return memory + -(uintptr_t)memory % alignment;
}

/* A large block is left to the system to zero, as it is touched and in huge pages if it can. */
static pool_block *new_block(size_t bytes)
{
    void *memory = NULL;
    if (bytes >= LARGE)
        memory = calloc(bytes + ALIGNMENT, 1);
    else if (posix_memalign(&memory, ALIGNMENT, bytes) == 0)
        memset(memory, 0, bytes);
    if (!memory)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= 2 * (size_t)HUGE_PAGE)
        madvise(align_up(memory, HUGE_PAGE), (bytes / HUGE_PAGE - 1) * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    pool_block *block = (pool_block *)(void *)align_up(memory, ALIGNMENT);
    block->allocation = memory;
    return block;
}

void *pool_take(memory_pool *pool, size_t count, size_t size)
{
    pool_block *block =
        size && count > (SIZE_MAX / 2) / size ? NULL : new_block(ALIGNMENT + count * size);
    if (!block) {
        pool->exhausted = true;
        return NULL;
    }
    block->older = pool->newest;
    if (block->older)
        block->older->newer = block;
    pool->newest = block;
    return (char *)block + ALIGNMENT;
}

void pool_free(memory_pool *pool)
{
    /* The pool itself may live in one of its own blocks. */
    pool_block *block = pool->newest;
    *pool = (memory_pool){0};
    while (block) {
        pool_block *older = block->older;
        if (block->release)
            block->release(block->object);
        free(block->allocation);
        block = older;
    }
}

evoke_status pool_finish(memory_pool *pool, evoke_status status, evoke_error *error)
{
    const bool misled = status == EVOKE_BAD_INPUT && pool->exhausted;
    pool_free(pool);
    return misled ? OUT_OF_MEMORY(error) : status;
}

evoke_status pool_adopt(memory_pool *pool, void *object, void (*release)(void *),
                        evoke_error *error)
{
    if (!object)
        return OUT_OF_MEMORY(error);
    if (!pool_take(pool, 0, 0)) {
        release(object);
        return OUT_OF_MEMORY(error);
    }
    pool->newest->release = release;
    pool->newest->object = object;
    return EVOKE_OK;
}

void *pool_grow(memory_pool *pool, void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;
    const size_t larger = needed > 2 * *capacity ? needed : 2 * *capacity;
    void *moved = pool_take(pool, larger, size);
    if (!moved)
        return NULL;
    if (items) {
        memcpy(moved, items, *capacity * size);
        pool_block *old = (pool_block *)(void *)((char *)items - ALIGNMENT);
        old->newer->older = old->older;
        if (old->older)
            old->older->newer = old->newer;
        free(old->allocation);
    }
    *capacity = larger;
    return moved;
}

const char *pool_format(memory_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = pool_take(pool, size, 1);
    if (!text)
        return "";
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

const char *pool_copy(memory_pool *pool, const char *text, size_t length)
{
    char *copy = pool_take(pool, length + 1, 1);
    return copy ? memcpy(copy, text, length) : "";
}

evoke_status pool_check(const memory_pool *pool, evoke_error *error)
{
    return pool->exhausted ? OUT_OF_MEMORY(error) : EVOKE_OK;
}
