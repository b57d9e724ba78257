/* A table of results, found by their whole key, in a fixed amount of memory.
 *
 * Entries are written round a ring, so the oldest make way. An entry's name is the number of bytes
 * that were written before its payload. No name is given twice, so a name stands for its key within
 * a longer key, even once the entry has gone. */
#ifndef AGENT_MEMO_H
#define AGENT_MEMO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t memo_name; /* 0: none */

typedef struct {
    size_t limit; /* bytes; they are taken at the first use */
    char *ring;
    struct memo_slot *slots;
    size_t ring_size, bucket_count, offset;
    uint64_t written, first, round_start;
} memo;

/* A key is these pieces, end to end. */
typedef struct {
    const void *bytes;
    size_t size;
} memo_piece;

/* A key that may never come again is not worth its room until it does. */
typedef enum { MEMO_AT_ONCE, MEMO_IF_SEEN_BEFORE, MEMO_NEVER } memo_admission;

typedef struct {
    memo_name name;
    void *payload; /* null if the key is neither there nor admitted */
    bool is_new;   /* the payload is then unset */
} memo_entry;

/* Frees the memory, and sets how much may be taken from now on. */
void memo_reset(memo *table, size_t limit);

/* Whether old entries have begun to make way. */
static inline bool memo_is_full(const memo *table)
{
    return table->written - table->first > table->ring_size;
}

/* Whatever is found or added in a round stays in place until the next one starts. */
void memo_start_round(memo *table);

memo_entry memo_find(memo *table, const memo_piece *key, size_t pieces, size_t payload_size,
                     memo_admission admission);

/* Room that lasts as long as any entry made before it. Null if this round has had its share. */
void *memo_take(memo *table, size_t size);

#endif
