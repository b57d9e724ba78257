/* The tables with a row for each person, and the summary of their parameters. */
#include "report/fit/report.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

text_buffer fit_table(memory_pool *pool, const char *columns)
{
    text_buffer table = {.pool = pool};
    text_cells(&table, columns);
    text_end_row(&table);
    return table;
}

size_t fit_gather(const struct fitting *fitting, size_t model, size_t sample, size_t offset,
                  double *values)
{
    size_t count = 0;
    for (size_t person = 0; person < fitting->people.count; person++) {
        const person_fit *fit = fit_at(fitting, model, person);
        memcpy(&values[count], (const char *)fit + offset, sizeof *values);
        count += !fit->failure && fit_in_sample(fitting, person, sample) && !isnan(values[count]);
    }
    return count;
}

static void add_fit(const struct fitting *fitting, size_t index, size_t person, text_buffer *text)
{
    const evoke_choice_model *model = fitting->models.items[index];
    const person_fit *fit = fit_at(fitting, index, person);
    text_buffer bounded = {.pool = text->pool};
    for (size_t k = 0; k < model->dimensions; k++)
        if (fit->best.on_bound[k])
            text_add(&bounded, "%s%s", bounded.length ? " " : "", model->parameters[k].name);
    text_cell(text, fitting->people.items[person].name);
    text_cell(text, model->name);
    text_count(text, fit->baseline.trials);
    text_number(text, fit->best.loglik);
    text_number(text, fit->baseline.loglik);
    text_number(text, fit->score);
    text_cell(text, fitting->people.items[person].group);
    text_cell(text, bounded.length ? bounded.bytes : "none");
    if (fitting->evidence) {
        text_number(text, fit->evidence.log_evidence);
        text_number(text, fit->evidence.standard_error);
        text_number(text, fit->baseline.log_evidence);
    }
    if (fit_has_hierarchy(fitting))
        text_number(text, fit->left_out);
    text_end_row(text);
}

static void add_parameters(const struct fitting *fitting, size_t index, size_t person,
                           text_buffer *text)
{
    const evoke_choice_model *model = fitting->models.items[index];
    const person_fit *fit = fit_at(fitting, index, person);
    for (size_t k = 0; k < model->dimensions; k++) {
        text_cell(text, fitting->people.items[person].name);
        text_cell(text, fitting->people.items[person].group);
        text_cell(text, model->name);
        text_cell(text, model->parameters[k].name);
        text_number(text, fit->estimates[k]);
        text_cell(text, fit->best.on_bound[k] ? "true" : "false");
        text_number(text, fit->shrunk[k]);
        text_number(text, fit->shrunk_sds[k]);
        text_number(text, fitting->evidence ? fit->evidence.means[k] : NAN);
        text_number(text, fitting->evidence ? fit->evidence.sds[k] : NAN);
        text_number(text, fit->recovered[k]);
        text_number(text, fit->simulated[k]);
        text_end_row(text);
    }
}

static evoke_status write_fits(struct fitting *fitting, evoke_error *error)
{
    memory_pool *pool = fitting->pool;
    text_buffer fits = fit_table(
        pool, pool_format(
                  pool, "subject model trials loglik baseline_loglik bic_score group on_bound%s%s",
                  fitting->evidence ? " log_evidence evidence_se baseline_log_evidence" : "",
                  fit_has_hierarchy(fitting) ? " loo" : ""));
    text_buffer parameters =
        fit_table(pool, "subject group model parameter estimate on_bound shrunk shrunk_sd "
                        "posterior_mean posterior_sd recovered simulated");
    size_t bounded = 0, flat = 0, capped = 0, count = 0;
    for (size_t person = 0; person < fitting->people.count; person++)
        for (size_t model = 0; model < fitting->models.count; model++) {
            const person_fit *fit = fit_at(fitting, model, person);
            if (fit->failure)
                continue;
            add_fit(fitting, model, person, &fits);
            add_parameters(fitting, model, person, &parameters);
            count++;
            flat += isnan(numbers_sum(fit->estimates, EVOKE_MOST_PARAMETERS)) != 0;
            capped += fit->evidence.capped;
            bounded += memchr(fit->best.on_bound, true, sizeof fit->best.on_bound) != NULL;
        }
    if (bounded && !fitting->given.table.rows)
        APPEND(fitting->findings, pool,
               pool_format(pool,
                           "%zu of %zu fits have a parameter on a bound: see on_bound in fits.tsv.",
                           bounded, count));
    if (flat)
        APPEND(fitting->findings, pool,
               pool_format(pool,
                           "%zu of %zu fits have a parameter that does not change their "
                           "likelihood: its estimate in parameters.tsv is n/a.",
                           flat, count));
    if (capped)
        APPEND(fitting->findings, pool,
               pool_format(pool,
                           "%zu of %zu log evidences have a standard error above 0.05: see "
                           "evidence_se in fits.tsv, or raise --effort.",
                           capped, count));
    TRY(folder_add(fitting->folder, "fits.tsv", &fits, error));
    return folder_add(fitting->folder, "parameters.tsv", &parameters, error);
}

static evoke_status write_failures(struct fitting *fitting, evoke_error *error)
{
    text_buffer text = fit_table(fitting->pool, "subject model reason");
    const char *first = NULL;
    size_t people = 0;
    for (size_t person = 0; person < fitting->people.count; person++) {
        const size_t before = text.length;
        for (size_t model = 0; model < fitting->models.count; model++) {
            const char *name = fitting->people.items[person].name,
                       *reason = fit_at(fitting, model, person)->failure;
            if (!reason)
                continue;
            first = first ? first : pool_format(fitting->pool, "'%s': %s", name, reason);
            text_cell(&text, name);
            text_cell(&text, fitting->models.items[model]->name);
            text_cell(&text, reason);
            text_end_row(&text);
        }
        people += text.length > before;
    }
    if (people == 0)
        return EVOKE_OK;
    APPEND(fitting->findings, fitting->pool,
           pool_format(fitting->pool,
                       "%zu of %zu people could not be fitted, as failures.tsv lists. %s.", people,
                       fitting->people.count, first));
    return folder_add(fitting->folder, "failures.tsv", &text, error);
}

static const char *shrunk_towards(const struct fitting *fitting)
{
    text_buffer names = {.pool = fitting->pool};
    for (size_t i = 0; i < fitting->design.variables.count; i++)
        text_add(&names, "%s%s", i ? " and " : "", fitting->design.variables.items[i].name);
    return names.length ? text_string(&names) : COMMON_MEAN;
}

/* A row a person, as `evoke predict` and --parameters take it. */
static evoke_status write_participants(const struct fitting *fitting, size_t index, bool shrunk,
                                       evoke_error *error)
{
    const evoke_choice_model *model = fitting->models.items[index];
    text_buffer text = {.pool = fitting->pool};
    const char *held = fitting->populations[index].held, *towards = shrunk_towards(fitting);
    /* Under the heading "agent", ids need be unique only within a group. */
    text_cell(&text, fitting->people.items->id == fitting->people.items->name ? "participant_id"
                                                                              : "agent");
    if (fitting->groups.count)
        text_cell(&text, "group");
    for (size_t k = 0; k < model->dimensions; k++)
        text_cell(&text, model->parameters[k].name);
    if (held)
        text_cell(&text, held);
    if (!fit_is_slow(fitting, index))
        text_cell(&text, "payscale");
    if (shrunk)
        text_cell(&text, SHRUNK_TOWARDS);
    text_end_row(&text);
    for (size_t person = 0; person < fitting->people.count; person++) {
        const fit_participant *participant = &fitting->people.items[person];
        const person_fit *fit = fit_at(fitting, index, person);
        if (fit->failure || (shrunk && !fit->points))
            continue;
        text_cell(&text, participant->id);
        if (fitting->groups.count)
            text_cell(&text, participant->group ? participant->group : UNGROUPED);
        for (size_t k = 0; k < model->dimensions; k++)
            text_number(&text, (shrunk ? fit->shrunk : fit->best.parameters)[k]);
        if (held)
            text_number(&text, 1);
        if (!fit_is_slow(fitting, index))
            text_number(&text, fit->chooser->payscale);
        if (shrunk)
            text_cell(&text, towards);
        text_end_row(&text);
    }
    return folder_add(fitting->folder,
                      pool_format(fitting->pool, "participants/%s%s.tsv",
                                  text_slug(fitting->pool, model->name), shrunk ? ".shrunk" : ""),
                      &text, error);
}

static void add_summary(const struct fitting *fitting, size_t model, size_t k, size_t sample,
                        double *values, text_buffer *text)
{
    const evoke_parameter *parameter = &fitting->models.items[model]->parameters[k];
    const size_t count = fit_gather(fitting, model, sample, FIT_FIELD(estimates, k), values);
    const evoke_summary summary = evoke_summarise(values, count);
    size_t bounded = 0;
    for (size_t person = 0; person < fitting->people.count; person++) {
        const person_fit *fit = fit_at(fitting, model, person);
        bounded += !fit->failure && fit->best.on_bound[k] && fit_in_sample(fitting, person, sample);
    }
    text_cell(text, fitting->models.items[model]->name);
    text_cell(text, parameter->name);
    text_cell(text, fit_sample_name(fitting, sample));
    text_count(text, count);
    text_rounded(text, summary.mean);
    text_rounded(text, summary.sd);
    text_rounded(text, fit_median(values, count));
    text_count(text, bounded);
    text_number(text, parameter->lower);
    text_number(text, parameter->upper);
    text_end_row(text);
}

evoke_status fit_write_people(struct fitting *fitting, evoke_error *error)
{
    text_buffer summary =
        fit_table(fitting->pool, "model parameter group n mean sd median on_bound lower upper");
    double *values;
    ALLOCATE(values, fitting->pool, fitting->people.count);
    TRY(write_fits(fitting, error));
    TRY(write_failures(fitting, error));
    for (size_t model = 0; model < fitting->models.count; model++) {
        TRY(write_participants(fitting, model, false, error));
        if (fitting->populations[model].converged)
            TRY(write_participants(fitting, model, true, error));
        for (size_t k = 0; k < fitting->models.items[model]->dimensions; k++)
            for (size_t sample = 0; sample < fit_samples(fitting); sample++)
                add_summary(fitting, model, k, sample, values, &summary);
    }
    return folder_add(fitting->folder, "summary.tsv", &summary, error);
}
