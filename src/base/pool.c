#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, LARGE = 1 << 20, HUGE_PAGE = 2 << 20, SHARED_BLOCK = 8192 };

/* A sanitizer can guard a request only if it has a block of its own, from the allocator. */
#if defined(__SANITIZE_ADDRESS__)
#define GUARDED true
#elif defined(__has_feature)
#define GUARDED __has_feature(address_sanitizer)
#else
#define GUARDED false
#endif

/* The header of a block; the caller's memory starts ALIGNMENT bytes later. */
typedef struct pool_block {
    struct pool_block *older, *newer;
    void (*release)(void *);
    void *object, *allocation;
    size_t mapped; /* its bytes, if it came straight from the system */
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

static void free_block(pool_block *block)
{
    if (block->mapped)
        munmap(block, block->mapped);
    else
        free(block->allocation);
}

static void *add_block(memory_pool *pool, pool_block *block)
{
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

/* Small requests share a block. */
static bool is_small(size_t bytes)
{
    return !GUARDED && bytes < SHARED_BLOCK / 8;
}

static bool overflows(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2;
}

void *pool_take(memory_pool *pool, size_t count, size_t size)
{
    if (overflows(count, size))
        return add_block(pool, NULL);
    if (!is_small(count * size))
        return add_block(pool, new_block(ALIGNMENT + count * size));
    const size_t bytes = (count * size / ALIGNMENT + 1) * ALIGNMENT;
    if (bytes > pool->spare_bytes) {
        pool->spare = add_block(pool, new_block(SHARED_BLOCK));
        pool->spare_bytes = pool->spare ? SHARED_BLOCK - ALIGNMENT : 0;
        if (!pool->spare)
            return NULL;
    }
    pool->spare += bytes;
    pool->spare_bytes -= bytes;
    return pool->spare - bytes;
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
        free_block(block);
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
    if (!add_block(pool, new_block(ALIGNMENT))) {
        release(object);
        return OUT_OF_MEMORY(error);
    }
    pool->newest->release = release;
    pool->newest->object = object;
    return EVOKE_OK;
}

static pool_block *block_of(void *items)
{
    return (pool_block *)(void *)((char *)items - ALIGNMENT);
}

/* A long list that still grows gets pages of its own, which the system can move without a copy.
 * Gives a new block, or else `old` at its new place. Null where that cannot be done. */
static pool_block *map_block(pool_block *old, size_t bytes)
{
#ifdef MREMAP_MAYMOVE
    bytes += -bytes % HUGE_PAGE;
    pool_block *block =
        old ? mremap(old, old->mapped, bytes, MREMAP_MAYMOVE)
            : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block != MAP_FAILED) {
        madvise(block, bytes, MADV_HUGEPAGE);
        block->mapped = bytes;
        return block;
    }
#endif
    (void)old, (void)bytes;
    return NULL;
}

void *pool_grow(memory_pool *pool, void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;
    const size_t larger = needed > 2 * *capacity ? needed : 2 * *capacity;
    pool_block *old = items && !is_small(*capacity * size) ? block_of(items) : NULL;
    const bool is_long = !GUARDED && !overflows(larger, size) &&
                         larger * size >= (old ? 2 : 4) * (size_t)HUGE_PAGE,
               moves = old && old->mapped;
    pool_block *mapped = is_long ? map_block(moves ? old : NULL, ALIGNMENT + larger * size) : NULL;
    if (mapped && moves) {
        *(mapped->newer ? &mapped->newer->older : &pool->newest) = mapped;
        if (mapped->older)
            mapped->older->newer = mapped;
        *capacity = larger;
        return (char *)mapped + ALIGNMENT;
    }
    void *moved = mapped ? add_block(pool, mapped) : pool_take(pool, larger, size);
    if (!moved)
        return NULL;
    if (items)
        memcpy(moved, items, *capacity * size);
    if (old) {
        old->newer->older = old->older;
        if (old->older)
            old->older->newer = old->newer;
        free_block(old);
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
