/* Reading any kind of model file. */
#include "io/model_file.h"

#include "base/numbers.h"

evoke_status mat_pick(memory_pool *pool, node *root, const char *variable,
                      bool (*suits)(const node *), const char *wanted,
                      const evoke_listener *listener, node **picked, evoke_error *error)
{
    name_list names = {0};
    for (size_t i = 0; i < node_count(root); i++)
        if (suits(node_at(root, i)))
            APPEND(names, pool, node_at(root, i)->key);
    if (names.count == 0)
        return REFUSE_AT(root, error, "no variable here is %s", wanted);
    *picked = node_get(root, variable ? variable : names.count == 1 ? names.items[0] : "MDP");
    if (!*picked || !suits(*picked))
        return REFUSE_AT(root, error, "say which variable is %s; with --variable, %s", wanted,
                         text_suggest(pool, "", names.items, names.count));
    if (!variable && names.count > 1)
        listener_notice(listener, "%s holds several models; using MDP (--variable picks another).",
                        root->file);
    return EVOKE_OK;
}

static bool is_model(const node *variable)
{
    const node *first =
        variable->kind == NODE_LIST && node_count(variable) ? node_at(variable, 0) : variable;
    return node_get(first, "A") || node_get(first, "a") || node_get(first, "B") ||
           node_get(first, "b");
}

static evoke_status read_any(memory_pool *pool, file_content content, const char *variable,
                             const evoke_listener *listener, model_file *file, evoke_error *error)
{
    node *root = NULL;
    *file = (model_file){.content = content, .agents = 1};
    if (variable && !mat_recognise(content))
        return REFUSE(error, "%s is not a .mat file, so it has no variable '%s'; leave that out",
                      content.name, variable);
    if (mat_recognise(content)) {
        TRY(mat_read(pool, content, &root, error));
        const node *options = node_get(root, "OPTIONS");
        TRY(mat_pick(pool, root, variable, is_model, "an MDP struct", listener, &root, error));
        return model_from_spm(pool, root, options, file, error);
    }
    TRY(document_read(pool, content, true, &root, error));
    return (json_recognise(content) ? model_from_case : model_from_yaml)(pool, root, file, error);
}

evoke_status model_file_read(memory_pool *pool, file_content content, const char *variable,
                             const evoke_listener *listener, model_file *file, evoke_error *error)
{
    TRY(read_any(pool, content, variable, listener, file, error));
    if (file->remark)
        listener_notice(listener, "%s: %s.", content.name, file->remark);
    return EVOKE_OK;
}

evoke_status model_file_trials(memory_pool *pool, const model_file *file, size_t count,
                               evoke_trial **trials, evoke_error *error)
{
    if (file->agents > 1)
        return REFUSE(error, "%s holds %zu agents, one in each row; save one row of trials",
                      file->content.name, file->agents);
    ALLOCATE(*trials, pool, count);
    for (size_t i = 0; i < count; i++)
        (*trials)[i] = file->trials[smaller(i, file->trial_count - 1)];
    return EVOKE_OK;
}

void model_tell_scheme(memory_pool *pool, const evoke_trial *trial, const evoke_listener *listener)
{
    static const char *const differences[] = {"the novelty of b",
                                              "which action b learns",
                                              "zeros in d",
                                              "eta for d",
                                              "e with moving policies",
                                              "zeros in the lower s",
                                              "pruning",
                                              "dropped moves",
                                              "the length of lower runs that are solved again"};
    const evoke_model *model = trial->model;
    unsigned exposure = evoke_model_exposure(model);
    for (size_t g = 0; model->lower && g < model->shape.modalities; g++) {
        const size_t f = model->links[g].factor;
        if (!model->links[g].states)
            continue;
        for (size_t t = 0; trial->runs && t < model->shape.epochs; t++)
            if (f < trial->runs[t].state_rows && trial->runs[t].states[f] < 0)
                exposure |= EVOKE_SPM_LINK;
        if (model->lower->counts[EVOKE_D][f])
            listener_notice(
                listener,
                "The lower level learns d for '%s', so it ignores the upper level's predictions.",
                model->lower->labels.factor[f]);
    }
    for (size_t t = 0; trial->runs && t < model->shape.epochs; t++) {
        const evoke_model *run = trial->runs[t].model;
        if (run->shape.moving && run->solved_epochs && run->solved_epochs < run->shape.epochs)
            exposure |= EVOKE_SPM_RERUN;
    }
    model_tell_solver(model, listener);
    spm_tell_lab_fields(pool, model, listener);
    if (model->settings.defects == EVOKE_SPM_STOCK && model->settings.omega > 0)
        listener_notice(
            listener,
            "Stock SPM ignores omega, but forgetting is kept here; set omega to 0 to match it.");
    const unsigned kept = exposure & model->settings.defects, told = kept ? kept : exposure;
    text_buffer list = {.pool = pool};
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (told & 1U << i)
            text_add(&list, "%s%s", list.length ? "; " : "", differences[i]);
    if (kept)
        listener_notice(listener,
                        "Reproducing defects of SPM that change this model's results (%s).",
                        text_string(&list));
    else if (told)
        listener_notice(listener,
                        "Results differ from stock SPM's, whose defects are corrected here (%s); "
                        "--scheme spm reproduces them.",
                        text_string(&list));
}
