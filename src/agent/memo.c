#include "agent/memo.h"

#include <stdlib.h>
#include <string.h>

enum {
    WAYS = 4,              /* slots in a bucket */
    BYTES_A_BUCKET = 2048, /* of the limit */
    ROUND_SHARE = 8        /* a round may write this part of the ring, and finds nothing there */
};

/* With no offset it only says that the hash has been seen. */
typedef struct memo_slot {
    uint32_t hash, offset;
    memo_name name;
} memo_slot;

void memo_reset(memo *table, size_t limit)
{
    free(table->ring);
    free(table->slots);
    *table = (memo){.limit = limit < UINT32_MAX ? limit : UINT32_MAX,
                    .written = table->written,
                    .first = table->written};
}

/* Not from a pool, which would touch every page at once. With no room, nothing is kept. */
static bool is_open(memo *table)
{
    if (table->ring || table->limit < BYTES_A_BUCKET)
        return table->ring;
    table->bucket_count = table->limit / BYTES_A_BUCKET;
    table->ring_size = table->limit - table->bucket_count * WAYS * sizeof(memo_slot);
    table->slots = calloc(table->bucket_count * WAYS, sizeof(memo_slot));
    table->ring = table->slots ? malloc(table->ring_size) : NULL;
    if (!table->ring)
        memo_reset(table, 0);
    return table->ring;
}

void memo_start_round(memo *table)
{
    table->round_start = table->written;
}

static size_t padded(size_t size)
{
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

void *memo_take(memo *table, size_t size)
{
    size = padded(size);
    const size_t left = table->ring_size - table->offset, skipped = size > left ? left : 0;
    if (table->written - table->round_start + skipped + size > table->ring_size / ROUND_SHARE)
        return NULL;
    table->offset = (size > left ? 0 : table->offset) + size;
    table->written += skipped + size;
    return table->ring + table->offset - size;
}

static uint64_t word_at(const char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* A long piece is first folded into four words. A collision costs time, and nothing else. */
static uint64_t hash_piece(uint64_t hash, memo_piece piece)
{
    const char *next = piece.bytes;
    size_t left = piece.size;
    if (left >= 64) {
        uint64_t strands[4] = {1, 2, 3, 4};
        for (; left >= 32; left -= 32, next += 32)
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                strands[i] = (strands[i] << 23 | strands[i] >> 41) + word_at(next + 8 * i, 8);
        for (size_t i = 0; i < 4; i++)
            hash = mix(hash, strands[i]);
    }
    for (; left >= 8; left -= 8, next += 8)
        hash = mix(hash, word_at(next, 8));
    return left ? mix(hash, word_at(next, left)) : hash;
}

/* An entry is this, the key, and the payload. */
typedef struct {
    size_t key, payload;
} entry_sizes;

static bool holds(const memo *table, const memo_slot *slot, const memo_piece *key, size_t pieces,
                  entry_sizes sizes)
{
    const size_t head = sizeof sizes + padded(sizes.key), margin = table->ring_size / ROUND_SHARE;
    if (slot->offset < head || slot->name - head + table->ring_size < table->round_start + margin)
        return false;
    const char *stored = table->ring + slot->offset - head;
    if (memcmp(stored, &sizes, sizeof sizes) != 0)
        return false;
    stored += sizeof sizes;
    for (size_t i = 0; i < pieces; stored += key[i++].size)
        if (key[i].size && memcmp(stored, key[i].bytes, key[i].size) != 0)
            return false;
    return true;
}

static memo_entry add(memo *table, memo_slot *slot, const memo_piece *key, size_t pieces,
                      entry_sizes sizes)
{
    char *start = memo_take(table, sizeof sizes + padded(sizes.key) + sizes.payload);
    if (!start)
        return (memo_entry){0};
    memcpy(start, &sizes, sizeof sizes);
    char *next = start + sizeof sizes, *payload = next + padded(sizes.key);
    for (size_t i = 0; i < pieces; next += key[i++].size)
        if (key[i].size)
            memcpy(next, key[i].bytes, key[i].size);
    slot->offset = (uint32_t)(payload - table->ring);
    slot->name = table->written - padded(sizes.payload);
    return (memo_entry){slot->name, payload, true};
}

/* To its slot: the newer the better, and any entry that is still in the ring before a mere hash. */
static uint64_t claim_of(const memo *table, const memo_slot *slot)
{
    const bool stored = slot->offset && slot->name + table->ring_size > table->written;
    return slot->name | (uint64_t)stored << 63;
}

memo_entry memo_find(memo *table, const memo_piece *key, size_t pieces, size_t payload_size,
                     memo_admission admission)
{
    entry_sizes sizes = {0, payload_size};
    for (size_t i = 0; i < pieces; i++)
        sizes.key += key[i].size;
    if (sizes.key > table->limit / ROUND_SHARE || !is_open(table))
        return (memo_entry){0};
    uint64_t hash = sizes.key;
    for (size_t i = 0; i < pieces; i++)
        hash = hash_piece(hash, key[i]);
    memo_slot *bucket = table->slots + ((hash >> 32) * table->bucket_count >> 32) * WAYS,
              *weakest = bucket + hash % WAYS;
    for (memo_slot *slot = bucket; slot < bucket + WAYS; slot++) {
        if (slot->hash == (uint32_t)hash) {
            if (holds(table, slot, key, pieces, sizes))
                return (memo_entry){slot->name, table->ring + slot->offset, false};
            return admission == MEMO_NEVER ? (memo_entry){0} : add(table, slot, key, pieces, sizes);
        }
        if (claim_of(table, slot) < claim_of(table, weakest))
            weakest = slot;
    }
    if (admission == MEMO_NEVER)
        return (memo_entry){0};
    *weakest = (memo_slot){.hash = (uint32_t)hash, .name = table->written + 1};
    return admission == MEMO_AT_ONCE ? add(table, weakest, key, pieces, sizes) : (memo_entry){0};
}
