/* The one loop over a study's participants, a batch to a thread. Batches are handed in in order,
 * and signals are summed exactly, so the number of threads changes no byte. */
#include "base/numbers.h"
#include "study/measures/measure.h"

#include <omp.h>
#include <stdlib.h>

typedef struct {
    const struct study *study;
    const study_observer *observer;
    group_results *results;
    shared_progress progress;
} simulation;

/* The two of a pair who share their noise go side by side, so that it is made once. */
static const study_group *group_at(const struct study *study, size_t *index)
{
    const study_group *group = study->groups.items;
    if (study->paired) {
        group += *index % study->groups.count;
        *index /= study->groups.count;
    }
    while (*index >= group->agents)
        *index -= group++->agents;
    return group;
}

static evoke_status play_batch(simulation *run, size_t first, participant_batch *batch,
                               evoke_error *error)
{
    const study_observer *observer = run->observer;
    TRY(progress_check(&run->progress, error));
    ALLOCATE(batch->participants, &batch->pool, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        size_t index = first + i;
        const study_group *group = group_at(run->study, &index);
        TRY(participant_start(batch, group, index, &batch->participants[i], error));
    }
    TRY(batch_play(batch, run->study->has_bold && !run->study->validation, error));
    for (size_t i = 0; i < batch->count; i++) {
        TRY(run->study->measure(&batch->participants[i], error));
        if (observer)
            TRY(observer->write(observer->context, &batch->participants[i], error));
    }
    return pool_check(&batch->pool, error);
}

static evoke_status hand_in(simulation *run, struct participant *participant, evoke_error *error)
{
    const struct study *study = run->study;
    group_results *results = &run->results[participant->group - study->groups.items];
    TRY(summary_keep(results->store, &participant->summary, &results->agents[participant->index],
                     error));
    if (!run->observer)
        return EVOKE_OK;
    for (signal_kind kind = 0; kind < SIGNAL_KINDS; kind++) {
        const evoke_signals *signals = &participant->signals[kind];
        for (size_t region = 0; region < signals->channels; region++) {
            tally_list *tallies = &results->tallies[kind][region];
            TRY(tallies_lengthen(results->store, tallies, signals->samples, error));
            TRY(evoke_tally_add(tallies->items, signals->values[region], signals->samples, error));
        }
    }
    return run->observer->hand_in(run->observer->context, participant, error);
}

/* Full batches fill the vector lanes best; but large models fill them alone, and a person with
 * many imaginings is a batch already. */
static size_t batch_size(const struct study *study, size_t count)
{
    const study_group *group = study->groups.items;
    const evoke_model *model = group_model(group);
    const bool imagines = group->people.count && study_in_episodes(study) && study->has_lfp;
    const size_t threads = (size_t)study->job->threads,
                 rounds = (count + BATCH * threads - 1) / (BATCH * threads);
    if (imagines || study->shares_world || model->shape.policies * evoke_model_units(model) > 4096)
        return 1;
    return (count + rounds * threads - 1) / (rounds * threads);
}

evoke_status study_simulate(const struct study *study, size_t first, size_t end,
                            const study_observer *observer, group_results **results,
                            evoke_error *error)
{
    TRY(results_new(study, observer ? observer->folder : NULL, results, error));
    simulation run = {
        study, observer, *results, {.listener = study->job->listener, .total = end - first}};
    const size_t size = batch_size(study, larger(end - first, 1));
    evoke_engine **engines = calloc((size_t)study->job->threads, sizeof(evoke_engine *));
    if (!engines)
        return OUT_OF_MEMORY(error);
#pragma omp parallel for schedule(dynamic) ordered num_threads(                                    \
    study->job->threads) if (!study->shares_world)
    for (size_t next = first; next < end; next += size) {
        participant_batch batch = {.study = study,
                                   .progress = &run.progress,
                                   .engine = &engines[omp_get_thread_num()],
                                   .measured = true,
                                   .reported = observer != NULL,
                                   .count = smaller(size, end - next)};
        evoke_error failure;
        evoke_status status = play_batch(&run, next, &batch, &failure);
#pragma omp ordered
        for (size_t i = 0; status == EVOKE_OK && i < batch.count; i++)
            status = hand_in(&run, &batch.participants[i], &failure);
        progress_report(&run.progress, next, batch.count, status, &failure);
        pool_free(&batch.pool);
    }
    for (int thread = 0; thread < study->job->threads; thread++)
        evoke_engine_free(engines[thread]);
    free(engines);
    return progress_result(&run.progress, error);
}
