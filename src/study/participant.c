/* Joins a participant's chooser to a session, and the session to a timeline. */
#include "study/participant.h"

#include "base/numbers.h"
#include "study/tasks/tasks.h"

#include <math.h>

RELEASER(evoke_session_free)
RELEASER(evoke_timeline_free)

evoke_status participant_keep_counts(struct participant *participant, const evoke_agent *agent,
                                     size_t episode, evoke_error *error)
{
    learned_counts kept = {.episode = episode, .model = participant->session->model};
    const evoke_shape *shape = &kept.model->shape;
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; part < evoke_shape_parts(shape, kind); part++) {
            const double *counts = evoke_agent_counts(agent, kind, part);
            double *copy;
            if (!counts)
                continue;
            ALLOCATE(copy, participant->pool, evoke_shape_size(shape, kind, part));
            numbers_copy(copy, counts, evoke_shape_size(shape, kind, part));
            kept.counts[kind][part] = copy;
        }
    APPEND(participant->snapshots, participant->pool, kept);
    return EVOKE_OK;
}

static evoke_status pass_update(void *participant, const evoke_update *update, evoke_error *error)
{
    return evoke_timeline_add(((struct participant *)participant)->timeline, update, error);
}

static evoke_status end_episode(void *context, size_t episode, const evoke_agent *agent,
                                evoke_error *error)
{
    struct participant *participant = context;
    const struct study *study = participant->study;
    for (size_t i = 0;
         agent && participant_is_example(participant) && i < study->learned_after.count; i++)
        if (study->learned_after.items[i] == episode + 1)
            TRY(participant_keep_counts(participant, agent, episode + 1, error));
    if (agent && participant->group->truth)
        APPEND(participant->learned, participant->pool,
               arena_share_learned(participant->group, agent));
    return progress_check(participant->batch->progress, error);
}

static bool has_signal(const struct participant *participant)
{
    return participant->study->has_lfp && participant->group->infers;
}

evoke_timeline_plan participant_timeline_plan(const struct participant *participant)
{
    const struct study *study = participant->study;
    const study_group *group = participant->group;
    const evoke_behaviour *given = participant->record ? participant->record->behaviour : NULL;
    const number_list *lengths = given ? &participant->record->run_seconds : &study->run_seconds;
    const size_t excerpt =
        (size_t)llround(study->example_seconds / study->lfp.step_seconds) + FILTER_MARGIN;
    return (evoke_timeline_plan){
        .lfp = study->lfp,
        .layout = has_signal(participant) ? group->layout : (evoke_lfp_layout){0},
        .names = study->regions.items,
        .timing = study->timing,
        .jitter = evoke_random_stream(study_visit_seed(study),
                                      study_own_world(study, group) ? group->name : "",
                                      participant->index, "timing"),
        .timed = given && evoke_behaviour_is_timed(given),
        .run_seconds = lengths->items,
        .run_lengths = lengths->count,
        .kept_rates = participant->batch->reported && (study->keep & KEEP_UPDATES) ? SIZE_MAX
                      : participant_is_example(participant)                        ? excerpt
                                                                                   : 0,
        .packs = participant->batch->measured && !study->plan && !study->validation,
        .isa = study->job->isa,
        .clocked_trials = study->has_lfp && study_of_rules(study) ? study->signal_trials : 0};
}

evoke_session_plan participant_session_plan(const struct participant *participant)
{
    const struct study *study = participant->study;
    return (evoke_session_plan){.point = participant->point,
                                .given =
                                    participant->record ? participant->record->behaviour : NULL,
                                .seed = study_visit_seed(study),
                                .group = participant_stream_name(participant),
                                .participant = participant->index,
                                .own_world = study_own_world(study, participant->group),
                                .rated_trials = has_signal(participant) ? study->signal_trials : 0,
                                .isa = study->job->isa};
}

static evoke_status take_settings(struct participant *participant, evoke_error *error)
{
    const recorded_participant *record = participant->record;
    const study_group *group = participant->group;
    participant->chooser = group->chooser;
    participant->bold = group->bold;
    participant->electrode_gain = participant->study->electrode.gain;
    participant->eeg_gain = participant->study->circuit.eeg.gain;
    if (record) {
        node *settings = node_copy(participant->pool, record->settings);
        section bold;
        TRY(study_chooser_for(participant->pool, group, record, settings, &participant->chooser,
                              error));
        TRY(section_open(participant->pool, node_find(settings, "bold"), &bold, error));
        TRY(bold_settings_amend(&bold, &participant->bold, error));
    }
    TRY(distributions_draw(participant, error));
    TRY(population_draw(participant, error));
    return group->task->choose_point ? group->task->choose_point(participant, error) : EVOKE_OK;
}

static evoke_status start(struct participant *participant, evoke_error *error)
{
    const struct study *study = participant->study;
    TRY(take_settings(participant, error));
    const evoke_timeline_plan timeline = participant_timeline_plan(participant);
    TRY(evoke_timeline_new(&timeline, &participant->timeline, error));
    TRY(pool_adopt(participant->pool, participant->timeline, evoke_timeline_free_release, error));
    evoke_session_plan plan = participant_session_plan(participant);
    plan.sink = (evoke_sink){pass_update, end_episode, participant};
    plan.reads_out = study->validation || participant_has_circuit(participant) ||
                     (participant->batch->reported && study_reads_out(study));
    TRY(evoke_session_new(&participant->chooser, &plan, &participant->session, error));
    return pool_adopt(participant->pool, participant->session, evoke_session_free_release, error);
}

evoke_status participant_place(evoke_status status, const struct participant *participant,
                               evoke_error *error)
{
    return status == EVOKE_BAD_INPUT ? error_place(status, error, "group '%s', agent %s",
                                                   participant->group->name, participant->name)
                                     : status;
}

evoke_status participant_start(participant_batch *batch, const study_group *group, size_t index,
                               struct participant *participant, evoke_error *error)
{
    const recorded_participant *record = group->people.count ? &group->people.items[index] : NULL;
    *participant = (struct participant){
        .batch = batch,
        .pool = &batch->pool,
        .study = batch->study,
        .group = group,
        .index = index,
        .record = record,
        .name = record ? record->name : pool_format(&batch->pool, "%zu", index + 1)};
    return participant_place(start(participant, error), participant, error);
}

evoke_status participant_finish(struct participant *participant, evoke_error *error)
{
    evoke_timeline *timeline = participant->timeline;
    TRY(participant_place(evoke_timeline_finish(timeline, error), participant, error));
    participant->behaviour = participant->session->behaviour;
    numbers_copy(participant->behaviour->onset, timeline->onsets, timeline->steps);
    if (participant->group->task->pay)
        participant->group->task->pay(participant->group, participant->behaviour);
    participant->signals[SIGNAL_LFP] = timeline->lfp;
    participant->signals[SIGNAL_RMS] = timeline->rms;
    participant->packed[SIGNAL_RMS] = timeline->packed;
    return EVOKE_OK;
}
