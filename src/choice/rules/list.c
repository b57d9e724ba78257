/* The list of choice models. */
#include "base/error.h"
#include "base/isa.h"
#include "choice/kernel.h"

#include <stdio.h>
#include <string.h>

// clang-format off
#define EACH_MODEL(X)                                                                              \
    X(ewa_error) X(ewa_frequency) X(ewa_reversal) X(ev) X(pvl_delta) X(pvl_decay) X(vpp) X(orl)    \
    X(aif) X(sticky)                                                                               \
    X(ewa_error_lookahead) X(ewa_frequency_lookahead) X(ewa_reversal_lookahead)                    \
    X(rw) X(rw_dual) X(rw_decay) X(rw_sticky) X(rw_fictitious) X(gain_loss) X(go_nogo) X(kalman)   \
    X(wsls) X(aif_wins) X(aif_losses)
// clang-format on

#define DECLARE(name) DECLARE_KERNEL(extern const choice_kernel, name);
EACH_MODEL(DECLARE)

#define DESCRIBE(name) &name##_portable.model,
static const evoke_choice_model *const models[] = {EACH_MODEL(DESCRIBE)};

const evoke_choice_model *evoke_choice_model_at(size_t index)
{
    return index < COUNT_OF(models) && models[index]->needs == EVOKE_GAMBLING_ONLY ? models[index]
                                                                                   : NULL;
}

/* What a bandit lacks for a model; or null. */
static const char *unmet_need(const evoke_choice_model *model, const evoke_bandit *bandit)
{
    bool pairs = true;
    for (size_t s = 0; bandit && s < bandit->stimuli; s++)
        pairs &= __builtin_popcount(evoke_bandit_offers(bandit, s)) <= 2;
    switch (bandit ? model->needs : EVOKE_ANY_BANDIT) {
    case EVOKE_TWO_OPTIONS:
        return pairs ? NULL : "two options for each stimulus";
    case EVOKE_GAINS_AND_LOSSES:
        return bandit->gains && bandit->losses ? NULL
                                               : "both gains and losses; if no reward is a loss, "
                                                 "say so, as in --values reward.0=-1";
    case EVOKE_GO_OR_NOT:
        return bandit->go ? NULL
                          : "the options go and nogo; name them so, as in --values "
                            "choice.1=go,choice.0=nogo";
    case EVOKE_TWO_CLASSES:
    case EVOKE_THREE_CLASSES:
        return bandit->classes == (model->needs == EVOKE_TWO_CLASSES ? 2 : 3)
                   ? NULL
                   : "other classes of outcome";
    default:
        return NULL;
    }
}

double evoke_bandit_payscale(const evoke_bandit *bandit, const evoke_choice_model *model)
{
    return model->full_scale ? bandit->full_scale : bandit->payscale;
}

const evoke_choice_model *evoke_bandit_model_at(const evoke_bandit *bandit, size_t index)
{
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (models[i]->needs != EVOKE_GAMBLING_ONLY && !unmet_need(models[i], bandit) &&
            index-- == 0)
            return models[i];
    return NULL;
}

static evoke_status find(bool gambling, const evoke_bandit *bandit, const char *name,
                         const evoke_choice_model **model, evoke_error *error)
{
    char known[EVOKE_MESSAGE_SIZE] = "";
    const char *need = NULL;
    bool of_other_task = false;
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        const bool named = strcmp(name, models[i]->name) == 0;
        const size_t used = strlen(known);
        *model = models[i];
        if ((models[i]->needs == EVOKE_GAMBLING_ONLY) != gambling) {
            of_other_task |= named;
            continue;
        }
        if (named && !(need = unmet_need(models[i], bandit)))
            return EVOKE_OK;
        if (!models[i]->lookahead && models[i]->needs != EVOKE_THREE_CLASSES)
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", models[i]->name);
    }
    *model = NULL;
    if (need)
        return REFUSE(error, "%s needs %s", name, need);
    if (of_other_task)
        return REFUSE(error, "%s is a model of %s; for %s, use one of %s", name,
                      gambling ? "bandits" : "the gambling task",
                      gambling ? "the gambling task" : "a bandit", known);
    return REFUSE(error, "no choice model is called '%s'; use one of %s", name, known);
}

evoke_status evoke_choice_model_find(const char *name, const evoke_choice_model **model,
                                     evoke_error *error)
{
    return find(true, NULL, name, model, error);
}

evoke_status evoke_bandit_model_find(const evoke_bandit *bandit, const char *name,
                                     const evoke_choice_model **model, evoke_error *error)
{
    return find(false, bandit, name, model, error);
}

evoke_status choice_model_check(const evoke_choice_model *model, const evoke_bandit *bandit,
                                evoke_error *error)
{
    if ((model->needs == EVOKE_GAMBLING_ONLY) != !bandit)
        return REFUSE(error, "%s is a model of another task than these choices", model->name);
    const char *need = unmet_need(model, bandit);
    return need ? REFUSE(error, "%s needs %s", model->name, need) : EVOKE_OK;
}

/* A model is written only once, so the plain instruction set gets the portable build. */
const choice_kernel *choice_kernel_of(const evoke_choice_model *model, evoke_isa isa)
{
#define BUILD(name) CHOOSE_KERNEL(&name, isa),
    const choice_kernel *const kernels[] = {EACH_MODEL(BUILD)};
    size_t index = 0;
    while (index + 1 < COUNT_OF(models) && models[index] != model)
        index++;
    return kernels[index];
}
