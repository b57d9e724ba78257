/* shard.bin: 64-bit words in the machine's order. A block is its size in bytes, then those bytes,
 * padded with at least one zero to a whole word. */
#include "command/shard/shard.h"

#include <string.h>

enum { WORD = sizeof(uint64_t) };

static void put_word(text_buffer *bytes, uint64_t word)
{
    text_add_bytes(bytes, &word, WORD);
}

static void put_block(text_buffer *bytes, const void *block, size_t size)
{
    put_word(bytes, size);
    if (size)
        text_add_bytes(bytes, block, size);
    text_add_bytes(bytes, (char[WORD]){0}, WORD - size % WORD);
}

static void put_numbers(text_buffer *bytes, const named_number *numbers, size_t count)
{
    put_word(bytes, count);
    for (size_t i = 0; i < count; i++) {
        put_block(bytes, numbers[i].name, strlen(numbers[i].name));
        text_add_bytes(bytes, &numbers[i].value, WORD);
    }
}

static evoke_status put_summary(text_buffer *bytes, const result_store *store,
                                const participant_summary *summary, number_list *values,
                                evoke_error *error)
{
    put_numbers(bytes, summary->settings.items, summary->settings.count);
    put_numbers(bytes, summary->measures.items, summary->measures.count);
    put_numbers(bytes, summary->collinearity.items, summary->collinearity.count);
    put_word(bytes, summary->courses.count);
    for (size_t i = 0; i < summary->courses.count; i++) {
        const time_course *own = &summary->courses.items[i];
        put_block(bytes, own->name, strlen(own->name));
        text_add_bytes(bytes, &own->first, WORD);
        text_add_bytes(bytes, &own->step, WORD);
        put_word(bytes, own->tested);
        RESERVE(*values, bytes->pool, own->count);
        TRY(time_course_fetch(store, own, own->count, values->items, error));
        put_block(bytes, values->items, own->count * sizeof(double));
    }
    return EVOKE_OK;
}

static participant_summary *summary_at(const struct study *study, const group_results *results,
                                       size_t agent)
{
    for (const study_group *group = study->groups.items; agent >= group->agents; results++)
        agent -= group++->agents;
    return &results->agents[agent];
}

evoke_status state_save_agents(const struct study *study, const group_results *results,
                               shard_place place, const result_folder *folder, evoke_error *error)
{
    text_buffer bytes = {.pool = study->pool};
    number_list values = {0};
    for (size_t i = shard_first(place, study->agents); i < shard_end(place, study->agents); i++) {
        TRY(put_summary(&bytes, results->store, summary_at(study, results, i), &values, error));
        if (bytes.length > 1 << 20) {
            TRY(folder_add(folder, SHARD_STATE, &bytes, error));
            bytes.length = 0;
        }
    }
    for (size_t g = 0; g < study->groups.count; g++)
        for (signal_kind kind = 0; kind < SIGNAL_KINDS; kind++)
            for (size_t region = 0; region < study->regions.count; region++)
                put_block(&bytes, results[g].tallies[kind][region].items,
                          results[g].tallies[kind][region].count * sizeof(evoke_tally));
    return folder_add(folder, SHARD_STATE, &bytes, error);
}

evoke_status state_save_cells(const text_buffer rows[SWEEP_TABLES], const result_folder *folder,
                              evoke_error *error)
{
    text_buffer bytes = {.pool = rows->pool};
    for (sweep_table table = 0; table < SWEEP_TABLES; table++)
        put_block(&bytes, rows[table].bytes, rows[table].length);
    return folder_add(folder, SHARD_STATE, &bytes, error);
}

/* Past the end it gives zeros and empty blocks, and remembers. */
typedef struct {
    file_content file;
    size_t at;
    bool overrun;
} reader;

static void get_word(reader *from, void *word)
{
    from->overrun |= from->file.size - from->at < WORD;
    memcpy(word, from->overrun ? (char[WORD]){0} : from->file.bytes + from->at, WORD);
    from->at += from->overrun ? 0 : WORD;
}

/* A count of things that each take a byte or more. */
static size_t get_count(reader *from)
{
    uint64_t count;
    get_word(from, &count);
    from->overrun |= count > from->file.size - from->at;
    return from->overrun ? 0 : count;
}

static void *get_block(reader *from, size_t *size)
{
    static const uint64_t nothing = 0;
    *size = get_count(from);
    const size_t padded = *size + WORD - *size % WORD;
    from->overrun |= padded > from->file.size - from->at || from->file.bytes[from->at + *size];
    if (from->overrun) {
        *size = 0;
        return (void *)&nothing;
    }
    from->at += padded;
    return (char *)from->file.bytes + from->at - padded;
}

static named_number get_number(reader *from)
{
    size_t size;
    named_number number = {.name = get_block(from, &size)};
    get_word(from, &number.value);
    return number;
}

static evoke_status get_summary(memory_pool *pool, reader *from, participant_summary *summary,
                                evoke_error *error)
{
    summary->settings.count = summary->measures.count = summary->collinearity.count =
        summary->courses.count = 0;
    for (size_t left = get_count(from); left > 0 && !from->overrun; left--)
        APPEND(summary->settings, pool, get_number(from));
    for (size_t left = get_count(from); left > 0 && !from->overrun; left--)
        APPEND(summary->measures, pool, get_number(from));
    for (size_t left = get_count(from); left > 0 && !from->overrun; left--)
        APPEND(summary->collinearity, pool, get_number(from));
    for (size_t left = get_count(from), size; left > 0 && !from->overrun; left--) {
        time_course own = {.name = get_block(from, &size)};
        get_word(from, &own.first);
        get_word(from, &own.step);
        own.tested = get_count(from);
        own.values = get_block(from, &size);
        own.count = size / sizeof *own.values;
        APPEND(summary->courses, pool, own);
    }
    return EVOKE_OK;
}

static evoke_status check_end(const reader *from, evoke_error *error)
{
    if (!from->overrun && from->at == from->file.size)
        return EVOKE_OK;
    return REFUSE(error, "%s does not fit the settings in run.json; run that shard again",
                  from->file.name);
}

evoke_status state_load_agents(memory_pool *scratch, file_content file, const struct study *study,
                               shard_place place, group_results *results, evoke_error *error)
{
    reader from = {.file = file};
    participant_summary summary = {0};
    for (size_t i = shard_first(place, study->agents); i < shard_end(place, study->agents); i++) {
        TRY(get_summary(scratch, &from, &summary, error));
        TRY(summary_keep(results->store, &summary, summary_at(study, results, i), error));
    }
    for (size_t g = 0; g < study->groups.count; g++)
        for (signal_kind kind = 0; kind < SIGNAL_KINDS; kind++)
            for (size_t region = 0, size; region < study->regions.count; region++) {
                const evoke_tally *more = get_block(&from, &size);
                tally_list *sums = &results[g].tallies[kind][region];
                TRY(tallies_lengthen(results[g].store, sums, size / sizeof *more, error));
                TRY(evoke_tally_merge(sums->items, more, size / sizeof *more, error));
            }
    return check_end(&from, error);
}

evoke_status state_load_cells(file_content file, text_buffer rows[SWEEP_TABLES], evoke_error *error)
{
    reader from = {.file = file};
    for (sweep_table table = 0; table < SWEEP_TABLES; table++) {
        size_t size;
        const char *more = get_block(&from, &size);
        text_add_bytes(&rows[table], more, size);
    }
    return check_end(&from, error);
}
