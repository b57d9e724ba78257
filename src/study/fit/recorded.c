/* A fit of any model or pipeline to recordings of its own world. */
#include "study/fit/free.h"
#include "study/study.h"

#include <string.h>

/* Gives each person their group's chooser, with their own settings, ready for the free ones. */
static evoke_status make_choosers(struct fitting *fitting, const free_model *model,
                                  evoke_error *error)
{
    memory_pool *pool = fitting->pool;
    const struct study *study = model->source;
    person_fit *fit = fitting->fits;
    for (const study_group *group = study->groups.items;
         group < study->groups.items + study->groups.count; group++)
        for (const recorded_participant *record = group->people.items;
             record < group->people.items + group->people.count; record++) {
            node *settings =
                record->settings ? node_copy(pool, record->settings) : node_new(pool, NODE_MAP);
            evoke_chooser *chooser;
            ALLOCATE(chooser, pool, 1);
            TRY(free_prepare(fitting, model, settings, error));
            TRY(study_chooser_for(pool, group, record, settings, chooser, error));
            chooser->about = model->about;
            chooser->lapse = model->lapse;
            chooser->places = model->places;
            fit++->chooser = chooser;
        }
    return EVOKE_OK;
}

/* The study that `evoke predict` would make of these files, without its signals. */
static evoke_status read_study(struct fitting *fitting, section *keys, const char *path,
                               struct study *study, evoke_error *error)
{
    memory_pool *pool = fitting->pool;
    const node *design = section_get(keys, "design");
    double lapse = USUAL_LAPSE;
    TRY(section_number(keys, "lapse", 1e-300, 0.5, &lapse, error));
    node_put(pool, fitting->job->options.map, "--events",
             node_copy(pool, section_get(keys, "data")));
    TRY(study_load_recorded(fitting->job, path, false, study, error));
    TRY(node_put_path(pool, study->root, "recordings.lapse", node_of_number(pool, lapse), error));
    if (design && design->text && strstr(design->text, "visit"))
        TRY(node_put_path(pool, study->root, "recordings.afresh", node_of_text(pool, "visit"),
                          error));
    /* --set has put these in the pipeline, but they are the fit's own. */
    for (size_t i = 0; i < 2; i++) {
        const char *key = i ? "priors" : "figures";
        if (node_find(study->root, key))
            node_put(pool, keys->map, key, node_copy(pool, node_find(study->root, key)));
        node_remove(study->root, key);
    }
    study->for_fit = true;
    TRY(study_read(study, error));
    node_put(pool, keys->map, "pipeline", study->root);
    section_get(keys, "pipeline");
    section_get(keys, "participants"); /* the study has read these */
    section_get(keys, "by");
    fitting->identity = study->identity;
    return EVOKE_OK;
}

static evoke_status list_people(struct fitting *fitting, const struct study *study,
                                evoke_error *error)
{
    for (const study_group *group = study->groups.items;
         group < study->groups.items + study->groups.count; group++) {
        if (!group->infers)
            return REFUSE_AT(group->written, error, "a scripted player has no settings to fit");
        for (const recorded_participant *record = group->people.items;
             record < group->people.items + group->people.count; record++)
            APPEND(fitting->people, fitting->pool,
                   (fit_participant){record->source->name, record->source->label,
                                     strcmp(group->name, "participants") ? group->name : NULL,
                                     record->source, record->behaviour});
    }
    fitting->files = study->readings.items[0];
    return EVOKE_OK;
}

evoke_status fit_read_recorded(struct fitting *fitting, section *keys, const name_list *names,
                               evoke_error *error)
{
    free_model *model;
    struct study *study;
    ALLOCATE(model, fitting->pool, 1);
    ALLOCATE(study, fitting->pool, 1);
    if (names->count != 1)
        return REFUSE(
            error,
            "with --free, --model names one model file or pipeline; --task bandit ranks several");
    TRY(read_study(fitting, keys, names->items[0], study, error));
    *model = (free_model){.about.name = study->name,
                          .model = group_model(study->groups.items),
                          .listed = study->groups.items->file.free,
                          .agent = node_find(study->root, "agent"),
                          .source = study,
                          .make_choosers = make_choosers};
    if (model->model->lower && section_get(keys, "recover"))
        return REFUSE(error, "--recover takes models of one level; leave it out");
    APPEND(fitting->models, fitting->pool, &model->about);
    TRY(list_people(fitting, study, error));
    TRY(fit_make_room(fitting, error));
    return free_read(fitting, keys, model, error);
}
