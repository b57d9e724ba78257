/* What stays of the agents. Their time courses are most of it, so those wait in a nameless file
 * in the draft, and are read back one measure at a time. */
#include "study/results.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const signal_names[SIGNAL_KINDS] = {"lfp", "rms", "bold"};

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
    char *path = (char *)pool_format(store->pool, "%s/courses-XXXXXX", folder->draft);
    TRY(pool_check(store->pool, error));
    store->file = mkostemp(path, O_CLOEXEC);
    if (store->file < 0)
        return FAIL(error, "cannot write beside %s: %s", folder->target, strerror(errno));
    unlink(path);
    return pool_adopt(store->pool, store, close_store, error);
}

evoke_status results_new(const struct study *study, const result_folder *folder,
                         group_results **results, evoke_error *error)
{
    result_store *store;
    ALLOCATE(store, study->pool, 1);
    *store = (result_store){.pool = study->pool, .file = -1};
    ALLOCATE(*results, study->pool, study->groups.count);
    for (size_t i = 0; i < study->groups.count; i++) {
        ALLOCATE((*results)[i].agents, study->pool, study->groups.items[i].agents);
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

evoke_status summary_keep(result_store *store, const participant_summary *summary,
                          participant_summary *kept, evoke_error *error)
{
    COPY_LIST(kept->settings, summary->settings);
    COPY_LIST(kept->measures, summary->measures);
    if (store->file < 0)
        return EVOKE_OK;
    COPY_LIST(kept->collinearity, summary->collinearity);
    COPY_LIST(kept->courses, summary->courses);
    for (size_t i = 0; i < kept->courses.count; i++) {
        time_course *own = &kept->courses.items[i];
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

evoke_status time_course_fetch(const result_store *store, const time_course *kept, size_t count,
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

static double number_named(const named_number *numbers, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(numbers[i].name, name) == 0)
            return numbers[i].value;
    return NAN;
}

double summary_measure(const participant_summary *agent, const char *name)
{
    return number_named(agent->measures.items, agent->measures.count, name);
}

double summary_setting(const participant_summary *agent, const char *name)
{
    return number_named(agent->settings.items, agent->settings.count, name);
}

evoke_status results_measure(memory_pool *pool, const group_results *results, size_t agents,
                             const char *name, number_list *values, evoke_error *error)
{
    *values = (number_list){0};
    for (const participant_summary *agent = results->agents; agent < results->agents + agents;
         agent++) {
        const double value = summary_measure(agent, name);
        if (isfinite(value))
            APPEND(*values, pool, value);
    }
    return EVOKE_OK;
}

/* The engine adds e^-16, or 1.1e-7, before it takes a logarithm of a probability. */
static bool differ(double a, double b)
{
    return fabs(a - b) > 1e-6 * fmax(1, fabs(a));
}

void results_level(agent_values a, agent_values b, bool paired)
{
    double first = NAN;
    for (size_t i = 0; i < a.count && isnan(first); i++)
        first = a.values[i * a.stride];
    for (int levelling = 0; levelling < 2; levelling++)
        for (size_t i = 0; i < a.count + b.count; i++) {
            const size_t agent = i < a.count ? i : i - a.count;
            double *own = i < a.count ? &a.values[agent * a.stride] : &b.values[agent * b.stride];
            const double other = paired ? a.values[agent * a.stride] : first;
            if (differ(other, *own))
                return;
            if (levelling && isfinite(other + *own))
                *own = other;
        }
}

static void level_lists(number_list values[2], bool paired)
{
    results_level((agent_values){values[0].items, values[0].count, 1},
                  (agent_values){values[1].items, values[1].count, 1}, paired);
}

evoke_status results_pair_up(memory_pool *pool, const participant_summary *const agents[2],
                             const char *const names[2], size_t count, number_list values[2],
                             evoke_error *error)
{
    values[0] = values[1] = (number_list){0};
    for (size_t i = 0; i < count; i++) {
        const double pair[] = {summary_measure(&agents[0][i], names[0]),
                               summary_measure(&agents[1][i], names[1])};
        for (size_t k = 0; k < 2 && isfinite(pair[0] + pair[1]); k++)
            APPEND(values[k], pool, pair[k]);
    }
    level_lists(values, true);
    return EVOKE_OK;
}

evoke_status results_to_compare(const struct study *study, const group_results *results, size_t a,
                                size_t b, const char *name, number_list values[2],
                                evoke_error *error)
{
    const size_t agents[] = {study->groups.items[a].agents, study->groups.items[b].agents};
    values[0] = values[1] = (number_list){0};
    if (study_pairs(study, a, b))
        return results_pair_up(
            study->pool, (const participant_summary *[]){results[a].agents, results[b].agents},
            (const char *[]){name, name}, smaller(agents[0], agents[1]), values, error);
    TRY(results_measure(study->pool, &results[a], agents[0], name, &values[0], error));
    TRY(results_measure(study->pool, &results[b], agents[1], name, &values[1], error));
    level_lists(values, false);
    return EVOKE_OK;
}

evoke_status results_effect(const struct study *study, const group_results *results, size_t a,
                            size_t b, const char *name, evoke_effect *effect, evoke_error *error)
{
    number_list values[2] = {{0}};
    /* A sum over choices would show only who made more of them. */
    if (strcmp(name, "loglik") != 0)
        TRY(results_to_compare(study, results, a, b, name, values, error));
    *effect = study_pairs(study, a, b)
                  ? evoke_effect_paired(values[0].items, values[1].items, values[0].count)
                  : evoke_effect_between(values[0].items, values[0].count, values[1].items,
                                         values[1].count);
    return EVOKE_OK;
}

static const time_course *course_named(const participant_summary *agent, const char *name)
{
    for (size_t i = 0; i < agent->courses.count; i++)
        if (strcmp(agent->courses.items[i].name, name) == 0)
            return &agent->courses.items[i];
    return NULL;
}

evoke_status results_courses(memory_pool *pool, const group_results *results, size_t agents,
                             time_course_list *courses, evoke_error *error)
{
    participant_summary any = {0};
    for (const participant_summary *agent = results->agents; agent < results->agents + agents;
         agent++)
        for (size_t i = 0; i < agent->courses.count; i++)
            if (!course_named(&any, agent->courses.items[i].name))
                APPEND(any.courses, pool, agent->courses.items[i]);
    *courses = any.courses;
    return EVOKE_OK;
}

evoke_status results_course(memory_pool *pool, const group_results *results, size_t agents,
                            const char *name, time_course *all, evoke_error *error)
{
    *all = (time_course){0};
    for (size_t i = 0; i < agents; i++) {
        const time_course *own = course_named(&results->agents[i], name);
        if (own && own->count > all->count)
            *all = *own;
    }
    ALLOCATE(all->values, pool, agents * all->count);
    numbers_fill(all->values, agents * all->count, NAN);
    for (size_t i = 0; i < agents; i++) {
        const time_course *own = course_named(&results->agents[i], name);
        if (own)
            TRY(time_course_fetch(results->store, own, own->count, all->values + i * all->count,
                                  error));
    }
    return EVOKE_OK;
}

static evoke_status add_names(memory_pool *pool, name_list *names, const named_number *numbers,
                              size_t count, evoke_error *error)
{
    for (size_t i = 0; i < count; i++) {
        size_t found = 0;
        while (found < names->count && strcmp(names->items[found], numbers[i].name) != 0)
            found++;
        if (found == names->count)
            APPEND(*names, pool, numbers[i].name);
    }
    return EVOKE_OK;
}

evoke_status results_measure_names(const struct study *study, const group_results *results,
                                   name_list *names, evoke_error *error)
{
    *names = (name_list){0};
    for (size_t g = 0; g < study->groups.count; g++)
        TRY(add_names(study->pool, names, results[g].agents->measures.items,
                      results[g].agents->measures.count, error));
    return EVOKE_OK;
}

evoke_status results_setting_names(const struct study *study, const group_results *results,
                                   name_list *names, evoke_error *error)
{
    *names = (name_list){0};
    for (size_t g = 0; g < study->groups.count; g++)
        for (size_t i = 0; i < study->groups.items[g].agents; i++)
            TRY(add_names(study->pool, names, results[g].agents[i].settings.items,
                          results[g].agents[i].settings.count, error));
    return EVOKE_OK;
}
