/* Each hierarchy's effects, SDs and correlations, its draws, and whether it converged. */
#include "base/numbers.h"
#include "io/npy.h"
#include "report/fit/report.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

draws_summary fit_summarise_draws(double *draws, size_t count)
{
    const evoke_summary moments = evoke_summarise(draws, count);
    gsl_sort(draws, 1, count);
    return (draws_summary){moments.mean, moments.sd,
                           gsl_stats_quantile_from_sorted_data(draws, 1, count, 0.025),
                           gsl_stats_quantile_from_sorted_data(draws, 1, count, 0.975)};
}

typedef struct {
    struct fitting *fitting;
    text_buffer effects, spreads, sampling, index;
    double *room; /* for one quantity's draws */
} effect_tables;

/* Chains that have not converged give no estimate. */
static evoke_status summarise(const effect_tables *tables, const model_population *own,
                              const double *draws, draws_summary *summary, evoke_mixing *mixing,
                              evoke_error *error)
{
    const size_t count = own->posterior->chains * own->posterior->draws_each;
    numbers_copy(tables->room, draws, count);
    *summary = own->converged ? fit_summarise_draws(tables->room, count)
                              : (draws_summary){NAN, NAN, NAN, NAN};
    return evoke_chains_mixing(draws, own->posterior->chains, own->posterior->draws_each, mixing,
                               error);
}

/* Savage and Dickey's ratio of the prior's density at 0 to the posterior's, which is taken as
 * normal. */
static double bayes_factor(draws_summary effect, double prior_sd)
{
    return effect.sd / prior_sd * exp(fmin(pow(effect.mean / effect.sd, 2) / 2, 690));
}

static void index_draws(effect_tables *tables, const char *model, const char *kind,
                        const char *parameter, const char *other)
{
    text_cell(&tables->index, model);
    text_cell(&tables->index, kind);
    text_cell(&tables->index, parameter);
    text_cell(&tables->index, other);
    text_end_row(&tables->index);
}

/* A term with what each of its factors is set against, as in "group ill - well". */
static const char *name_contrast(const struct fitting *fitting, const design_term *term)
{
    text_buffer text = {.pool = fitting->pool};
    for (size_t i = 0; i < term->count; i++) {
        const design_variable *own = &fitting->design.variables.items[term->variables[i]];
        text_add(&text, "%s%s", i ? " x " : "", own->name);
        if (own->levels.count > 1)
            text_add(&text, " %s%s - %s%s", term->count > 1 ? "(" : "",
                     own->levels.items[term->levels[i]], own->levels.items[0],
                     term->count > 1 ? ")" : "");
    }
    return text_string(&text);
}

static evoke_status add_effects(effect_tables *tables, size_t model, evoke_error *error)
{
    struct fitting *fitting = tables->fitting;
    const evoke_choice_model *about = fitting->models.items[model];
    const model_population *own = &fitting->populations[model];
    const size_t terms = own->plan.terms, n = about->dimensions;
    for (size_t i = 0; i < n * terms; i++) {
        const char *parameter = about->parameters[i / terms].name,
                   *term = fitting->design.terms.items[i % terms].name;
        draws_summary effect;
        evoke_mixing mixing;
        TRY(summarise(tables, own, evoke_posterior_effect(own->posterior, i % terms, i / terms),
                      &effect, &mixing, error));
        const double factor = i % terms ? bayes_factor(effect, own->plan.priors.effect) : NAN;
        text_cell(&tables->effects, about->name);
        text_cell(&tables->effects, parameter);
        text_cell(&tables->effects, term);
        text_end_with(&tables->effects,
                      (double[]){effect.mean, effect.low, effect.high, factor, mixing.rhat,
                                 round(mixing.ess)},
                      6);
        index_draws(tables, about->name, "effect", about->parameters[i % n].name,
                    fitting->design.terms.items[i / n].name);
        if (model == fitting->best && i % terms && (effect.low > 0 || effect.high < 0))
            TRY(fit_tell(fitting, error, "  %s %s, %s: %s (%s to %s), Bayes factor %s%s",
                         about->name, parameter,
                         name_contrast(fitting, &fitting->design.terms.items[i % terms]),
                         format_number(fitting->pool, effect.mean, 2),
                         format_number(fitting->pool, effect.low, 2),
                         format_number(fitting->pool, effect.high, 2),
                         factor > 1e6 ? "over a million" : format_number(fitting->pool, factor, 2),
                         factor < 1 ? ", which favours no effect" : ""));
    }
    return EVOKE_OK;
}

static evoke_status add_spreads(effect_tables *tables, size_t model, size_t level,
                                evoke_error *error)
{
    const evoke_choice_model *about = tables->fitting->models.items[model];
    const model_population *own = &tables->fitting->populations[model];
    for (size_t i = 0; i < about->dimensions; i++)
        for (size_t j = 0; j <= i; j++) {
            draws_summary spread;
            evoke_mixing mixing;
            TRY(summarise(tables, own, evoke_posterior_spread(own->posterior, level, i, j), &spread,
                          &mixing, error));
            text_cell(&tables->spreads, about->name);
            text_cell(&tables->spreads, level ? "visit" : "person");
            text_cell(&tables->spreads, about->parameters[i].name);
            text_cell(&tables->spreads, about->parameters[j].name);
            text_end_with(
                &tables->spreads,
                (double[]){spread.mean, spread.low, spread.high, mixing.rhat, round(mixing.ess)},
                5);
            index_draws(tables, about->name, level ? "visit" : "person", about->parameters[i].name,
                        about->parameters[j].name);
        }
    return EVOKE_OK;
}

static evoke_status add_model(effect_tables *tables, size_t model, evoke_error *error)
{
    struct fitting *fitting = tables->fitting;
    const char *name = fitting->models.items[model]->name;
    const model_population *own = &fitting->populations[model];
    const evoke_posterior *posterior = own->posterior;
    text_buffer bytes = {.pool = fitting->pool};
    ALLOCATE(tables->room, fitting->pool, posterior->chains * posterior->draws_each);
    TRY(add_effects(tables, model, error));
    for (size_t level = 0; level < posterior->levels; level++)
        TRY(add_spreads(tables, model, level, error));
    text_cell(&tables->sampling, name);
    text_cell(&tables->sampling, own->converged ? "true" : "false");
    text_end_with(
        &tables->sampling,
        (double[]){(double)own->humans, (double)own->plan.units, (double)posterior->chains,
                   (double)own->plan.warm_up, (double)(posterior->thinning * posterior->draws_each),
                   (double)posterior->draws_each, own->mixing.rhat, round(own->mixing.ess)},
        8);
    npy_write(&bytes, posterior->draws, 3,
              (size_t[]){posterior->quantities, posterior->chains, posterior->draws_each}, false);
    return folder_add(fitting->folder,
                      pool_format(fitting->pool, "draws/%s.npy", text_slug(fitting->pool, name)),
                      &bytes, error);
}

static evoke_status tell_convergence(struct fitting *fitting, evoke_error *error)
{
    for (size_t model = 0; model < fitting->models.count; model++) {
        const model_population *own = &fitting->populations[model];
        const char *name = fitting->models.items[model]->name;
        if (!own->posterior)
            TRY(fit_tell(fitting, error,
                         "%s has no hierarchy, since fewer than 3 people could be fitted.", name));
        else if (!own->converged)
            TRY(fit_tell(fitting, error,
                         "%s DID NOT CONVERGE (R-hat %s, effective size %s), so its effects are "
                         "n/a. --effort 4 samples for longer.",
                         name, format_number(fitting->pool, own->mixing.rhat, 4),
                         format_number(fitting->pool, round(own->mixing.ess), 6)));
    }
    if (fitting->design.terms.count == 1 || !fitting->populations[fitting->best].converged)
        return EVOKE_OK;
    return fit_tell(
        fitting, error,
        "effects.tsv, for %s. Those of %s whose 95%% intervals leave out 0, uncorrected:",
        fitting->design.formula, fitting->models.items[fitting->best]->name);
}

evoke_status fit_write_effects(struct fitting *fitting, evoke_error *error)
{
    memory_pool *pool = fitting->pool;
    effect_tables tables = {
        .fitting = fitting,
        .effects = fit_table(pool, "model parameter term mean low high bayes_factor rhat ess"),
        .spreads = fit_table(pool, "model level parameter with mean low high rhat ess"),
        .sampling = fit_table(
            pool, "model converged people visits chains warm_up iterations draws rhat ess"),
        .index = fit_table(pool, "model quantity parameter with")};
    if (!fit_has_hierarchy(fitting))
        return EVOKE_OK;
    TRY(tell_convergence(fitting, error));
    const size_t told = fitting->findings.count;
    for (size_t model = 0; model < fitting->models.count; model++)
        if (fitting->populations[model].posterior)
            TRY(add_model(&tables, model, error));
    if (told == fitting->findings.count && fitting->design.terms.count > 1 &&
        fitting->populations[fitting->best].converged)
        TRY(fit_tell(fitting, error, "  none"));
    if (!tables.room)
        return EVOKE_OK;
    TRY(folder_add(fitting->folder, "effects.tsv", &tables.effects, error));
    TRY(folder_add(fitting->folder, "population.tsv", &tables.spreads, error));
    TRY(folder_add(fitting->folder, "sampling.tsv", &tables.sampling, error));
    return folder_add(fitting->folder, "draws/index.tsv", &tables.index, error);
}
