/* What a struct may hold beyond the arrays and settings of a plain model:
 * outcomes that the agent chooses, the fields of labs' own solvers, and evoke's own settings. */
#include "base/numbers.h"
#include "io/model_file.h"

#include <math.h>

/* The bits of a model's lab_fields. The first four are honoured. */
enum { ETA_WIN, ETA_LOSS, CURIOSITY, AMBIGUITY, HONOURED };
static const char *const lab_fields[] = {
    "eta_win", "eta_loss", "curiosity", "ambiguity",  "eta_neu",   "eta_neutral",
    "etaA",    "etaAV",    "etaANV",    "etaB",       "etaBV",     "etaBNV",
    "etaD",    "IPdiff",   "omega_win", "omega_loss", "omegaBlock"};

static evoke_status read_flag(const node *field, bool *flag, evoke_error *error)
{
    double number = 0;
    evoke_error no_word;
    if (node_flag(field, flag, &no_word) == EVOKE_OK)
        return EVOKE_OK;
    TRY(node_number(field, -HUGE_VAL, HUGE_VAL, &number, error));
    *flag = number != 0;
    return EVOKE_OK;
}

static evoke_status read_own_outcomes(memory_pool *pool, const node *fields, evoke_model *model,
                                      evoke_error *error)
{
    const node *field = spm_field(fields, "n"), *lambda = spm_field(fields, "lambda");
    const size_t modalities = model->shape.modalities, epochs = model->shape.epochs;
    number_array n = {0};
    if (field)
        TRY(node_array(pool, field, &n, error));
    if (n.count == 0 || numbers_dot(n.values, n.values, n.count) == 0)
        return EVOKE_OK;
    const size_t rows = array_size(&n, 0), columns = n.count / rows;
    bool varies = false, *own;
    for (size_t i = 0; i < n.count; i++) {
        if (n.values[i] != 0 && n.values[i] != 1)
            return REFUSE_AT(field, error,
                             "this holds %g; evoke runs a single agent that chooses its own "
                             "outcomes (1), not agents that share them",
                             n.values[i]);
        varies |= n.values[i] != n.values[i % rows];
    }
    if ((rows != 1 && rows != modalities) || (varies && columns < epochs))
        return REFUSE_AT(field, error, "this must be %zu modalities x %zu epochs", modalities,
                         epochs);
    if (varies && rows < epochs)
        return REFUSE_AT(field, error,
                         "with fewer rows than epochs, SPM would use only the first column; make "
                         "the columns the same");
    ALLOCATE(own, pool, epochs * modalities);
    for (size_t i = 0; i < epochs * modalities; i++)
        own[i] = n.values[i % modalities % rows + (varies ? i / modalities * rows : 0)] != 0;
    model->own_outcomes = own;
    return lambda ? node_number(lambda, 0, 1e9, &model->settings.lambda, error) : EVOKE_OK;
}

/* Smith's solver teaches only a{1}, and only from the last epoch. Learning the whole trial at that
 * outcome's rate is the same if no other count can change a probability. */
static bool is_bandit(const evoke_model *model)
{
    const evoke_shape *shape = &model->shape;
    bool is = shape->epochs == 2 && shape->outcomes[0] == 3 && model->counts[EVOKE_A][0] &&
              model->settings.eta > 0;
    for (evoke_kind kind = 0; kind < EVOKE_KINDS; kind++)
        for (size_t part = 0; is && part < evoke_shape_parts(shape, kind); part++) {
            const double *counts = model->counts[kind][part];
            const size_t rows = evoke_shape_rows(shape, kind, part);
            for (size_t i = 0; counts && i < evoke_shape_size(shape, kind, part); i += rows)
                is &= counts[i + numbers_largest(counts + i, rows)] ==
                          numbers_sum(counts + i, rows) ||
                      (kind == EVOKE_A && part == 0 && counts[i] == 0);
        }
    return is;
}

static evoke_status read_win_and_loss(memory_pool *pool, const node *fields, evoke_model *model,
                                      evoke_error *error)
{
    double *rates; /* [outcome][epoch], the outcomes being the start, a win and a loss */
    ALLOCATE(rates, pool, 6);
    numbers_fill(rates, 6, 1);
    for (size_t i = ETA_WIN; i <= ETA_LOSS; i++) {
        TRY(node_number(spm_field(fields, lab_fields[i]), 0, 1e9, &rates[4 + i], error));
        rates[4 + i] /= model->settings.eta;
    }
    model->learning_rates[0] = rates;
    return EVOKE_OK;
}

static evoke_status read_lab_fields(memory_pool *pool, const node *fields, evoke_model *model,
                                    evoke_error *error)
{
    const bool rated = spm_field(fields, lab_fields[ETA_WIN]) &&
                       spm_field(fields, lab_fields[ETA_LOSS]) && is_bandit(model);
    for (size_t i = 0; i < COUNT_OF(lab_fields); i++) {
        const node *field = spm_field(fields, lab_fields[i]);
        bool *on = i == CURIOSITY ? &model->settings.novelty : &model->settings.epistemic;
        if (!field)
            continue;
        if (i == CURIOSITY || i == AMBIGUITY) {
            TRY(read_flag(field, on, error));
            if (*on)
                continue;
        } else if ((i >= HONOURED || !rated) && !model->unread_field)
            model->unread_field = lab_fields[i];
        model->lab_fields |= 1U << i;
    }
    return rated ? read_win_and_loss(pool, fields, model, error) : EVOKE_OK;
}

void spm_ignore_lab_fields(evoke_model *model)
{
    if (model->lab_fields & 1U << ETA_WIN)
        model->learning_rates[0] = NULL;
    model->settings.novelty |= model->lab_fields >> CURIOSITY & 1;
    model->settings.epistemic |= model->lab_fields >> AMBIGUITY & 1;
    model->unread_field = NULL;
}

void spm_tell_lab_fields(memory_pool *pool, const evoke_model *model,
                         const evoke_listener *listener)
{
    const uint32_t met = model->lab_fields | (model->lower ? model->lower->lab_fields : 0);
    text_buffer list = {.pool = pool};
    for (size_t i = 0; i < COUNT_OF(lab_fields); i++)
        if (met >> i & 1)
            text_add(&list, "%s%s", list.length ? ", " : "", lab_fields[i]);
    if (met)
        listener_notice(listener, "Fields of a lab's own solver (%s) are %s.", text_string(&list),
                        model->settings.defects == EVOKE_SPM_STOCK
                            ? "ignored, as in stock SPM"
                            : "honoured; --scheme spm ignores them, as stock SPM does");
}

/* The field `evoke` holds whichever of these are not at their defaults. */
typedef struct {
    struct {
        const char *key;
        double *value;
    } numbers[5];
    struct {
        const char *key;
        bool *value;
    } flags[4];
} own_settings;

static own_settings own_of(evoke_settings *settings)
{
    return (own_settings){{{"repeat", &settings->repeat},
                           {"lapse", &settings->lapse},
                           {"sensitivity", &settings->sensitivity},
                           {"reward_sensitivity", &settings->reward_sensitivity},
                           {"punishment_sensitivity", &settings->punishment_sensitivity}},
                          {{"epistemic", &settings->epistemic},
                           {"novelty", &settings->novelty},
                           {"early_skip", &settings->early_skip},
                           {"fixed_precision", &settings->fixed_precision}}};
}

/* An array of 0 and 1 with a column for each factor, as a mask for each row. */
static evoke_status read_masks(memory_pool *pool, const node *field, size_t rows, size_t factors,
                               uint32_t *masks, evoke_error *error)
{
    number_array array = {0};
    if (field)
        TRY(node_array(pool, field, &array, error));
    if (field && array.count != rows * factors)
        return REFUSE_AT(field, error, "this must be %zu x %zu factors", rows, factors);
    for (size_t i = 0; i < array.count; i++)
        masks[i % rows] |= (uint32_t)(array.values[i] != 0) << i / rows;
    return EVOKE_OK;
}

static void put_masks(memory_pool *pool, node *own, const char *key, size_t rows, size_t factors,
                      const uint32_t *masks)
{
    node *made = node_of_array(pool, 2, (size_t[]){rows, factors});
    for (size_t i = 0; made && i < rows * factors; i++)
        made->array.values[i] = masks[i % rows] >> i / rows & 1;
    if (made && numbers_sum(made->array.values, rows * factors) > 0)
        node_put(pool, own, key, made);
}

static evoke_status read_own_settings(memory_pool *pool, node *written, evoke_model *model,
                                      evoke_error *error)
{
    const evoke_shape *shape = &model->shape;
    const own_settings own = own_of(&model->settings);
    section keys;
    TRY(section_open(pool, written, &keys, error));
    for (size_t i = 0; i < COUNT_OF(own.numbers); i++)
        if (section_get(&keys, own.numbers[i].key))
            TRY(section_number(&keys, own.numbers[i].key, -HUGE_VAL, HUGE_VAL, own.numbers[i].value,
                               error));
    for (size_t i = 0; i < COUNT_OF(own.flags); i++)
        if (section_get(&keys, own.flags[i].key))
            TRY(read_flag(section_get(&keys, own.flags[i].key), own.flags[i].value, error));
    section_get(&keys, "learning_rates"); /* read with the arrays */
    TRY(read_masks(pool, section_get(&keys, "carry_beliefs"), 1, shape->factors,
                   &model->settings.carry_beliefs, error));
    TRY(read_masks(pool, section_get(&keys, "ignored_factors"), shape->modalities, shape->factors,
                   model->ignored_factors, error));
    return section_close(&keys, error);
}

evoke_status spm_read_extras(memory_pool *pool, node *fields, evoke_model *model,
                             evoke_error *error)
{
    TRY(read_own_outcomes(pool, fields, model, error));
    TRY(read_lab_fields(pool, fields, model, error));
    return spm_field(fields, "evoke")
               ? read_own_settings(pool, node_get(fields, "evoke"), model, error)
               : EVOKE_OK;
}

bool spm_keeps_sensitivities(const evoke_model *model)
{
    const evoke_settings *own = &model->settings;
    bool learns = false;
    for (size_t g = 0; g < model->shape.modalities; g++)
        learns |= model->counts[EVOKE_C][g] != NULL;
    return learns && (own->sensitivity != 1 || own->reward_sensitivity != 1 ||
                      own->punishment_sensitivity != 1);
}

node *spm_own_settings(memory_pool *pool, const evoke_model *model)
{
    const evoke_shape *shape = &model->shape;
    evoke_settings given = model->settings, usual = evoke_settings_default();
    if (!spm_keeps_sensitivities(model))
        given.sensitivity = given.reward_sensitivity = given.punishment_sensitivity = 1;
    const own_settings own = own_of(&given), defaults = own_of(&usual);
    node *made = node_new(pool, NODE_MAP);
    for (size_t i = 0; i < COUNT_OF(own.numbers); i++)
        if (*own.numbers[i].value != *defaults.numbers[i].value)
            node_put(pool, made, own.numbers[i].key, node_of_number(pool, *own.numbers[i].value));
    for (size_t i = 0; i < COUNT_OF(own.flags); i++)
        if (*own.flags[i].value != *defaults.flags[i].value)
            node_put(pool, made, own.flags[i].key, node_of_number(pool, *own.flags[i].value));
    put_masks(pool, made, "carry_beliefs", 1, shape->factors, &given.carry_beliefs);
    put_masks(pool, made, "ignored_factors", shape->modalities, shape->factors,
              model->ignored_factors);
    return made;
}

evoke_status spm_read_options(memory_pool *pool, const node *options, evoke_model *model,
                              evoke_error *error)
{
    const node *gamma = spm_field(options, "gamma"), *D = spm_field(options, "D");
    const size_t factors = model->shape.factors;
    number_array array = {0};
    if (spm_field(options, "BMR"))
        return REFUSE_AT(node_get(options, "BMR"), error,
                         "evoke does not reduce models between trials, and leaving that out would "
                         "change the result");
    if (gamma)
        TRY(node_array(pool, gamma, &array, error));
    model->settings.fixed_precision |= array.count && array.values[0] != 0;
    if (!D)
        return EVOKE_OK;
    TRY(node_array(pool, D, &array, error));
    if (array.count == factors)
        return read_masks(pool, D, 1, factors, &model->settings.carry_beliefs, error);
    if (numbers_dot(array.values, array.values, array.count) > 0)
        model->settings.carry_beliefs = UINT32_MAX >> (EVOKE_MAX_PARTS - factors);
    return EVOKE_OK;
}
