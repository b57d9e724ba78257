/* task: {type: bandit}, for simulated players or for people's own choices
 * (docs/bandit-models.md, "In a pipeline"). */
#include "people/bandit.h"
#include "base/numbers.h"
#include "study/tasks/players.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An option is a number, or a map that has "odds". Any other list or map is a stimulus. */
static bool is_stimulus(const node *entry)
{
    return entry->kind == NODE_LIST || (entry->kind == NODE_MAP && !node_find(entry, "odds") &&
                                        !node_find(entry, "win") && !node_find(entry, "loss"));
}

/* The entries of a list are numbered from 1. */
static label label_at(memory_pool *pool, const node *parent, size_t index)
{
    return label_of(parent->kind == NODE_MAP ? node_at(parent, index)->key
                                             : pool_format(pool, "%zu", index + 1));
}

/* Names must come back from choices.tsv as they went in. */
static evoke_status check_names(memory_pool *pool, const node *parent, size_t least, size_t most,
                                const char *what, evoke_error *error)
{
    label_list seen = {0};
    if (node_count(parent) < least || node_count(parent) > most)
        return REFUSE_AT(parent, error, "expected %zu to %zu %s, as in {left: 0.8, right: 0.2}",
                         least, most, what);
    for (size_t i = 0; i < node_count(parent); i++) {
        const label own = label_at(pool, parent, i);
        if (cell_is_missing(own.text) || strpbrk(own.text, "|,;") ||
            label_find(seen.items, seen.count, own) >= 0)
            return REFUSE_AT(node_at(parent, i), error,
                             "choose another name: each must be its own, hold none of | , ; and "
                             "not stand for a missing value");
        APPEND(seen, pool, own);
    }
    return EVOKE_OK;
}

static evoke_status read_payoffs(section *keys, evoke_arm *arm, evoke_error *error)
{
    TRY(section_number(keys, "win", 0, 1e9, &arm->good.win, error));
    TRY(section_number(keys, "loss", -1e9, 1e9, &arm->bad.loss, error));
    arm->bad.loss = fabs(arm->bad.loss);
    return EVOKE_OK;
}

/* The arm has the task's usual payoffs, which stay out of the tree so that they can be changed. */
static evoke_status read_arm(memory_pool *pool, node *written, evoke_arm *arm, evoke_error *error)
{
    section keys;
    if (written->kind == NODE_MAP) {
        node *copy = node_copy(pool, written);
        TRY(pool_check(pool, error));
        copy->parent = written->parent;
        TRY(section_open(pool, copy, &keys, error));
        TRY(read_payoffs(&keys, arm, error));
        TRY(section_require(&keys, "odds", &written, error));
        TRY(section_close(&keys, error));
    }
    return node_number(written, 0, 1, &arm->odds, error);
}

static evoke_status name_options(memory_pool *pool, node *const *stimuli, evoke_bandit *bandit,
                                 label_list *options, evoke_error *error)
{
    for (size_t s = 0; s < bandit->stimuli; s++) {
        TRY(check_names(pool, stimuli[s], 2, EVOKE_MOST_OPTIONS, "options", error));
        for (size_t i = 0; i < node_count(stimuli[s]); i++)
            if (label_find(options->items, options->count, label_at(pool, stimuli[s], i)) < 0)
                APPEND(*options, pool, label_at(pool, stimuli[s], i));
        if (options->count > EVOKE_MOST_OPTIONS)
            return REFUSE_AT(stimuli[s], error,
                             "there are over %d options in all; name them alike in each stimulus",
                             EVOKE_MOST_OPTIONS);
    }
    return bandit_name_options(pool, options, "choice", bandit, error);
}

static evoke_status read_arms(section *keys, node *odds, evoke_bandit *bandit, evoke_error *error)
{
    memory_pool *pool = keys->pool;
    const bool cued = node_count(odds) && is_stimulus(node_at(odds, 0));
    node *const *stimuli = cued ? odds->children.items : &odds;
    evoke_arm usual = {NAN, .good.win = 1}, *arms;
    label_list options = {0};
    name_list names = {0};
    bandit->stimuli = cued ? node_count(odds) : 1;
    if (cued)
        TRY(check_names(pool, odds, 1, EVOKE_MOST_STIMULI, "stimuli", error));
    TRY(name_options(pool, stimuli, bandit, &options, error));
    TRY(read_payoffs(keys, &usual, error));
    ALLOCATE(arms, pool, bandit->stimuli * bandit->options);
    bandit->arms = arms;
    for (size_t s = 0; s < bandit->stimuli; s++, arms += bandit->options) {
        for (size_t option = 0; option < bandit->options; option++)
            arms[option] = usual;
        for (size_t i = 0; i < node_count(stimuli[s]); i++)
            TRY(read_arm(
                pool, node_at(stimuli[s], i),
                arms + label_find(options.items, options.count, label_at(pool, stimuli[s], i)),
                error));
        if (cued)
            APPEND(names, pool, label_at(pool, odds, s).text);
    }
    bandit->stimulus_names = names.items;
    return EVOKE_OK;
}

static evoke_status read_world(section *keys, evoke_bandit *bandit, evoke_error *error)
{
    enum { SAMPLE = 50 }; /* of each arm's payoffs */
    LIST(evoke_payoff) payoffs = {0};
    node *odds = NULL;
    TRY(section_require(keys, "odds", &odds, error));
    TRY(read_arms(keys, odds, bandit, error));
    TRY(section_whole(keys, "reverse_every", 0, EVOKE_MOST_CHOICES, &bandit->reverse_every, error));
    TRY(section_whole(keys, "block_trials", 0, EVOKE_MOST_CHOICES, &bandit->block_trials, error));
    TRY(section_number(keys, "drift", 0, 1, &bandit->drift, error));
    if (bandit->block_trials && bandit->reverse_every >= bandit->block_trials)
        return REFUSE_AT(section_get(keys, "reverse_every"), error,
                         "this counts trials within a block, so it must be under block_trials; 0 "
                         "is no reversal");
    for (const evoke_arm *arm = bandit->arms;
         arm < bandit->arms + bandit->stimuli * bandit->options; arm++) {
        /* In proportion to their odds, so that a fit of the choices finds the same payscale. */
        const double good = bandit->drift > 0 && !isnan(arm->odds) ? 0.5 : arm->odds;
        for (int i = 0; i < SAMPLE * good; i++)
            APPEND(payoffs, keys->pool, arm->good);
        for (int i = 0; i < SAMPLE * (1 - good); i++)
            APPEND(payoffs, keys->pool, arm->bad);
    }
    return node_place(evoke_bandit_describe(bandit, payoffs.items, payoffs.count, error), odds,
                      error);
}

/* A model file plays as it does in a fit: see evoke_bandit_link_new. */
static evoke_status read_own_player(struct study *study, study_group *group, section *keys,
                                    section *agent, evoke_error *error)
{
    evoke_bandit_link *link = NULL;
    bool by_name = false;
    TRY(command_refuse_idle(study->pool, study->root, "task.replay task.rewards",
                            "the bandit gives the payoffs", error));
    TRY(task_model.read(study, group, keys, agent, error));
    TRY(node_place(
        evoke_bandit_link_new(group->chooser.bandit, group_model(group), &link, &by_name, error),
        section_get(keys, "file"), error));
    if (!by_name && study->groups.count == 0)
        listener_notice(study->job->listener, "The model's actions are not named as the options "
                                              "are, so they were matched in order.");
    group->chooser.link = link;
    group->rewarded = true;
    return pool_adopt(study->pool, link, free, error);
}

static evoke_status read_task(struct study *study, study_group *group, section *keys,
                              section *agent, evoke_error *error)
{
    static const char *const of_world[] = {"odds",          "win",          "loss",
                                           "reverse_every", "block_trials", "drift"};
    evoke_chooser *chooser = &group->chooser;
    for (size_t i = 0; i < COUNT_OF(of_world); i++)
        section_get(keys, of_world[i]);
    const node *file = section_get(keys, "file");
    if (file && (node_find(study->root, "recordings") || node_find(group->written, "recordings")))
        return REFUSE_AT(file, error,
                         "to lead a model file through people's trials, give that file "
                         "itself to `evoke predict`");
    if (!file)
        TRY(players_open(study, group, keys, error));
    if (!chooser->bandit) {
        evoke_bandit *bandit;
        ALLOCATE(bandit, study->pool, 1);
        TRY(read_world(keys, bandit, error));
        chooser->bandit = bandit;
    }
    if (study->groups.count &&
        !study->groups.items->chooser.bandit->stimulus_names != !chooser->bandit->stimulus_names)
        return REFUSE_AT(group->written, error, "give stimuli to every group, or to none");
    if (file)
        return read_own_player(study, group, keys, agent, error);
    return players_read(study, group, keys, agent, error);
}

static evoke_status choose_point(struct participant *participant, evoke_error *error)
{
    return participant->chooser.link ? EVOKE_OK : players_choose_point(participant, error);
}

static void describe_task(const study_group *group, text_buffer *text)
{
    const evoke_bandit *bandit = group->chooser.bandit;
    if (group->people.count)
        text_add(text, "participants, whose own choices were replayed");
    else
        text_add(text, "players, who each made %zu choices", group->chooser.length);
    text_add(text, " in a bandit of %zu options", bandit->options);
    if (bandit->stimuli > 1)
        text_add(text, " and %zu stimuli", bandit->stimuli);
    if (bandit->block_trials)
        text_add(text, ", started afresh every %zu trials", bandit->block_trials);
    if (bandit->reverse_every)
        text_add(text, ", whose odds changed places every %zu trials", bandit->reverse_every);
    if (bandit->drift > 0)
        text_add(text, ", with odds that drifted by an sd of %s a trial",
                 format_number(text->pool, bandit->drift, 6));
    text_add(text, ",");
    if (group->chooser.link)
        text_add(text, " under a model file, with its preferences scaled by %s. ",
                 format_number(text->pool, group_model(group)->settings.sensitivity, 6));
    else
        players_describe(group, text);
}

const task_type task_bandit = {
    .name = "bandit", .read = read_task, .choose_point = choose_point, .describe = describe_task};
