/* `evoke fit`: from the options to the result folder. */
#include "command/shard/shard.h"
#include "report/fit/report.h"
#include "report/plot/plot.h"
#include "report/report.h"

#include <string.h>

enum { FEWEST_TO_RECOVER = 5 };

static evoke_status gather_settings(command_job *job, node *root, evoke_error *error)
{
    static const char *const options[] = {
        "model", "participants", "by",     "parameters", "evidence", "recover", "payscale",
        "block", "lapse",        "effort", "seed",       "task",     "design",  "chains"};
    node_put(job->pool, root, "name", node_of_text(job->pool, "fit"));
    node *data = node_put(job->pool, root, "data", node_new(job->pool, NODE_LIST));
    for (size_t i = 0; i < job->request->input_count; i++)
        node_append(job->pool, data, node_of_text(job->pool, job->request->inputs[i]));
    if (job->request->input_count == 0)
        return REFUSE(error, "give the files or the folder to fit; --help has an example");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        TRY(command_apply_option(job, options[i], i == 0, root, options[i], error));
    return command_apply_pairs(job, "free", "sensitivity=0:2", root, "free", error);
}

static evoke_status check_participants(const struct fitting *fitting, evoke_error *error)
{
    const participants_table *listed = &fitting->files->participants;
    const data_table *table = &listed->table;
    const char *example = NULL;
    size_t absent = 0;
    for (size_t i = 0; i < fitting->people.count; i++)
        if (fitting->people.items[i].source->row == NOT_LISTED && absent++ == 0)
            example = fitting->people.items[i].name;
    if (absent == fitting->people.count)
        return REFUSE(error, "%s lists nobody in the data, which has ids such as '%s'", table->name,
                      example);
    if (absent)
        listener_notice(fitting->job->listener,
                        "%s lacks %zu of the people, such as '%s'. They are fitted, and left out "
                        "of its comparisons.",
                        table->name, absent, example);
    return participants_check_scores(listed, error);
}

static evoke_status list_groups(struct fitting *fitting, evoke_error *error)
{
    for (size_t i = 0; i < fitting->people.count; i++) {
        const char *group = fitting->people.items[i].group;
        size_t known = 0;
        while (group && known < fitting->groups.count &&
               strcmp(fitting->groups.items[known], group) != 0)
            known++;
        if (group && known == fitting->groups.count)
            APPEND(fitting->groups, fitting->pool, group);
        if (fitting->groups.count > MOST_GROUPS)
            return REFUSE(error, "there are over %d groups; name another column with --by",
                          MOST_GROUPS);
    }
    return EVOKE_OK;
}

/* Without --task, the models decide it; those of both, `all` and `aif`, are the gambling task's. */
static evoke_status read_task(struct fitting *fitting, section *keys, evoke_error *error)
{
    static const char *const tasks[] = {"igt", "bandit"};
    name_list names = {0};
    size_t task = 0, files = 0;
    if (section_get(keys, "model"))
        TRY(node_names(fitting->pool, section_get(keys, "model"), &names, error));
    if (names.count == 0)
        return REFUSE(error, "say what to fit: --model all, or names as in --model rw,aif");
    for (size_t i = 0; i < names.count; i++) {
        const evoke_choice_model *model = NULL;
        files += fit_names_file(names.items[i]);
        task |= evoke_choice_model_find(names.items[i], &model, error) != EVOKE_OK &&
                evoke_bandit_model_find(NULL, names.items[i], &model, error) == EVOKE_OK;
    }
    if (section_get(keys, "task"))
        TRY(section_choice(keys, "task", tasks, COUNT_OF(tasks), &task, error));
    else if (!task && (files == names.count || node_find(keys->map, "free")))
        return fit_read_recorded(fitting, keys, &names, error);
    return fit_read_rules(fitting, keys, &names, task, error);
}

static evoke_status read_settings(struct fitting *fitting, section *keys, const char **name,
                                  evoke_error *error)
{
    const char *given = NULL;
    section_get(keys, "data");
    TRY(read_task(fitting, keys, error));
    TRY(section_close(&fitting->job->options, error));
    TRY(section_text(keys, "name", name, error));
    TRY(section_whole(keys, "seed", 0, (size_t)1 << 53, &fitting->seed, error));
    const bool effort_given = section_get(keys, "effort");
    TRY(section_number(keys, "effort", 0.2, 100, &fitting->effort, error));
    TRY(section_flag(keys, "evidence", &fitting->evidence, error));
    TRY(section_flag(keys, "recover", &fitting->recover, error));
    if (effort_given && section_get(keys, "parameters") && !fitting->evidence && !fitting->recover)
        return REFUSE(
            error, "--effort scales a search, and with --parameters there is none; leave out one");
    if (fitting->recover && fitting->people.count < FEWEST_TO_RECOVER)
        return REFUSE(error, "--recover correlates across people, so it needs %d or more, not %zu",
                      FEWEST_TO_RECOVER, fitting->people.count);
    if (fitting->files->participants.table.rows)
        TRY(check_participants(fitting, error));
    TRY(list_groups(fitting, error));
    TRY(section_text(keys, "parameters", &given, error));
    if (given)
        TRY(participants_read(fitting->pool, given, &(file_layout){.missing_stated = true}, NULL,
                              fitting->models.items[0]->parameters->name, &fitting->identity,
                              &fitting->given, error));
    TRY(fit_read_design(fitting, keys, error));
    TRY(fit_read_sampling(fitting, keys, error));
    section_get(keys, "figures");
    return section_close(keys, error);
}

/* What a shard keeps of its request, so that `evoke merge` can read the same files in the same way.
 */
static node *note_request(const command_job *job)
{
    static const char *const own[] = {"shard", "threads", "overwrite"};
    node *words = node_new(job->pool, NODE_LIST);
    for (size_t i = 0; i < job->request->option_count; i++) {
        const evoke_option *option = &job->request->options[i];
        bool kept = true;
        for (size_t k = 0; k < COUNT_OF(own); k++)
            kept &= !text_same_name(option->name, own[k]);
        if (kept) {
            node_append(job->pool, words, node_of_text(job->pool, option->name));
            node_append(job->pool, words, node_of_text(job->pool, option->value));
        }
    }
    return words;
}

static evoke_status write_tables(struct fitting *fitting, evoke_error *error)
{
    size_t fitted = 0;
    for (size_t i = 0; i < fitting->models.count * fitting->people.count; i++)
        fitted += !fitting->fits[i].failure;
    if (fitted == 0)
        return REFUSE(error, "nobody could be fitted; for '%s': %s", fitting->people.items->name,
                      fitting->fits->failure);
    TRY(fit_write_ranking(fitting, error));
    TRY(fit_write_people(fitting, error));
    TRY(fit_write_effects(fitting, error));
    TRY(fit_write_comparisons(fitting, error));
    TRY(fit_write_checks(fitting, error));
    TRY(fit_write_recovery(fitting, error));
    TRY(fit_write_methods(fitting, error));
    if (fitting->files->cards)
        TRY(fit_write_deck_tables(fitting, error));
    return readings_write(&fitting->files, 1, fitting->folder, error);
}

static evoke_status compute(struct fitting *fitting, result_writer *result, evoke_error *error)
{
    TRY(fit_estimate(fitting, error));
    result_time(result, "fitting");
    if (!fit_has_hierarchy(fitting))
        return EVOKE_OK;
    TRY(fit_sample(fitting, error));
    result_time(result, "sampling");
    return EVOKE_OK;
}

/* The whole fit; a shard of it; or, given the shards, the rest. */
static evoke_status perform_fit(command_job *job, const shard_set *shards, evoke_error *error)
{
    struct fitting fitting = {.pool = job->pool, .job = job, .seed = 1, .effort = 1, .shards = 1};
    result_writer result = {.job = job, .settings = node_new(job->pool, NODE_MAP)};
    section keys = {.pool = job->pool, .map = result.settings};
    const node *shard = section_get(&job->options, "shard");
    shard_place place = {1, 1};
    bool dry_run = false;
    TRY(pool_check(job->pool, error));
    TRY(section_flag(&job->options, "dry-run", &dry_run, error));
    if (shard)
        TRY(shard_read_place(job->pool, shard, &place, error));
    TRY(gather_settings(job, keys.map, error));
    TRY(read_settings(&fitting, &keys, &result.name, error));
    result.name = text_slug(job->pool, result.name);
    result.identity = fitting.identity;
    if (shards)
        TRY(shards_check_inputs(job->pool, shards, fitting.identity, error));
    if (shard) {
        shard_rename(job->pool, place, &result.name, &result.identity);
        node_put(job->pool, result.settings, "request", note_request(job));
    }
    TRY(dry_run ? figure_settings_check(job->pool, keys.map, &(figure_settings){0}, error)
                : result_begin(&result, error));
    if (!shards)
        TRY(fit_forecast(&fitting, error));
    readings_tell(job, &fitting.files, 1, dry_run);
    if (dry_run)
        return EVOKE_OK;

    const size_t cases = fitting.models.count * fitting.people.count;
    shared_progress progress = {.listener = job->listener, .total = cases * (1 + fitting.recover)};
    fitting.progress = &progress;
    fitting.folder = result.folder;
    fitting.shard = place.index - 1;
    fitting.shards = place.count;
    for (size_t model = 0; fit_has_hierarchy(&fitting) && model < fitting.models.count; model++) {
        TRY(fit_plan_population(&fitting, model, error));
        for (size_t team = 0; team < fitting.teams; team++)
            progress.total += fit_samples_team(&fitting, model, team) ? TEAM_STEPS : 0;
    }
    progress.done = shards ? progress.total - cases * fitting.recover : 0;
    TRY(shards ? shards_load(shards, &result, state_load_fit, &fitting, error)
               : compute(&fitting, &result, error));
    if (shard) {
        TRY(state_save_fit(&fitting, error));
        TRY(shard_label(&result, "fit", place, fitting.identity, NULL, error));
        return shard_publish(&result, place, error);
    }
    TRY(fit_pool_teams(&fitting, error));
    TRY(fit_recover(&fitting, error));
    TRY(write_tables(&fitting, error));
    result_time(&result, "tables");
    TRY(fit_choose_panels(job->pool, fitting.folder->draft, result.settings, error));
    return result_finish(&result, &fitting.findings, error);
}

evoke_status fit_merge(command_job *job, const shard_set *shards, evoke_error *error)
{
    evoke_request request = *job->request;
    node *words = node_get(shards->settings, "request"), *data = node_get(shards->settings, "data");
    LIST(evoke_option) options = {0};
    name_list inputs = {0}, texts = {0};
    if (!words || !data)
        return REFUSE(error, "%s does not say what was fitted; run that shard again",
                      shards->folders[0]);
    TRY(node_names(job->pool, data, &inputs, error));
    TRY(node_names(job->pool, words, &texts, error));
    for (size_t i = 0; i < request.option_count; i++)
        APPEND(options, job->pool, request.options[i]);
    for (size_t i = 0; i + 1 < texts.count; i += 2)
        APPEND(options, job->pool, (evoke_option){texts.items[i], texts.items[i + 1]});
    request.inputs = inputs.items;
    request.input_count = inputs.count;
    request.options = options.items;
    request.option_count = options.count;
    TRY(command_resume(job, &request, error));
    return perform_fit(job, shards, error);
}

static evoke_status fit_whole(command_job *job, evoke_error *error)
{
    return perform_fit(job, NULL, error);
}

evoke_status evoke_command_fit(const evoke_request *request, evoke_error *error)
{
    return command_perform(fit_whole, request, error);
}
