/* What stays of the agents. Their time courses are most of it, so those wait in a nameless file
 * beside the result, and are read back one measure at a time. */
#include "base/numbers.h"
#include "pipeline/study/subject.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct result_store {
    memory_pool *pool;
    name_list names; /* of settings, measures and courses, each kept once */
    int file;        /* -1 if no courses are kept */
    size_t size;
};

static void close_store(void *store)
{
    close(((result_store *)store)->file);
}

static evoke_status open_store(result_store *store, const result_folder *folder, evoke_error *error)
{
    char *path = (char *)pool_format(store->pool, "%s-courses-XXXXXX", folder->draft);
    TRY(pool_check(store->pool, error));
    store->file = mkostemp(path, O_CLOEXEC);
    if (store->file < 0)
        return FAIL(error, "cannot write beside %s: %s", folder->target, strerror(errno));
    unlink(path);
    return pool_adopt(store->pool, store, close_store, error);
}

evoke_status results_new(const study *whole, const result_folder *folder, group_results **results,
                         evoke_error *error)
{
    result_store *store;
    ALLOCATE(store, whole->pool, 1);
    *store = (result_store){.pool = whole->pool, .file = -1};
    ALLOCATE(*results, whole->pool, whole->groups.count);
    for (size_t i = 0; i < whole->groups.count; i++) {
        ALLOCATE((*results)[i].agents, whole->pool, whole->groups.items[i].agents);
        (*results)[i].store = store;
    }
    return folder ? open_store(store, folder, error) : EVOKE_OK;
}

static evoke_status keep_name(result_store *store, const char **name, evoke_error *error)
{
    name_list *names = &store->names;
    size_t i = 0;
    while (i < names->count && strcmp(names->items[i], *name) != 0)
        i++;
    if (i == names->count)
        APPEND(*names, store->pool, pool_format(store->pool, "%s", *name));
    *name = names->items[i];
    return pool_check(store->pool, error);
}

#define COPY_LIST(kept, source)                                                                    \
    do {                                                                                           \
        RESERVE(kept, store->pool, (source).count);                                                \
        (kept).count = (source).count;                                                             \
        for (size_t item = 0; item < (source).count; item++) {                                     \
            (kept).items[item] = (source).items[item];                                             \
            TRY(keep_name(store, &(kept).items[item].name, error));                                \
        }                                                                                          \
    } while (0)

evoke_status summary_keep(result_store *store, const agent_summary *summary, agent_summary *kept,
                          evoke_error *error)
{
    COPY_LIST(kept->settings, summary->settings);
    COPY_LIST(kept->measures, summary->measures);
    if (store->file < 0)
        return EVOKE_OK;
    COPY_LIST(kept->courses, summary->courses);
    for (size_t i = 0; i < kept->courses.count; i++) {
        course *own = &kept->courses.items[i];
        const size_t size = own->count * sizeof *own->values;
        errno = ENOSPC; /* why a write falls short */
        if (pwrite(store->file, own->values, size, (off_t)store->size) != (ssize_t)size)
            return FAIL(error, "cannot write the agents' time courses: %s", strerror(errno));
        own->values = NULL;
        own->stored_at = store->size;
        store->size += size;
    }
    return EVOKE_OK;
}

evoke_status course_fetch(const result_store *store, const course *kept, size_t count,
                          double *values, evoke_error *error)
{
    const size_t size = count * sizeof *values;
    if (pread(store->file, values, size, (off_t)kept->stored_at) == (ssize_t)size)
        return EVOKE_OK;
    return FAIL(error, "cannot read the agents' time courses back: %s", strerror(errno));
}

evoke_status tallies_lengthen(memory_pool *pool, tally_list *tallies, size_t samples,
                              evoke_error *error)
{
    RESERVE(*tallies, pool, samples);
    tallies->count = larger(tallies->count, samples);
    return EVOKE_OK;
}
