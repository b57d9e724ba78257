/* The tables that describe the groups: agents, preferences, mean signals and mean courses. */
#include "base/numbers.h"
#include "model/settings.h"
#include "report/report.h"

#include <math.h>

/* Its text is what has not yet been added to the file. */
typedef struct {
    const result_folder *folder;
    const char *name;
    text_buffer text;
} table_file;

static evoke_status flush(table_file *file, evoke_error *error)
{
    if (file->text.length)
        TRY(folder_add(file->folder, file->name, &file->text, error));
    file->text.length = 0;
    return pool_check(file->text.pool, error);
}

static evoke_status write_agents(const struct study *study, const group_results *results,
                                 table_file *file, evoke_error *error)
{
    text_buffer *text = &file->text;
    name_list settings, measures;
    TRY(results_measure_names(study, results, &measures, error));
    TRY(results_setting_names(study, results, &settings, error));
    text_cells(text, "group agent");
    const name_list *headings[] = {&study->covariates, &settings, &measures};
    for (size_t list = 0; list < COUNT_OF(headings); list++)
        for (size_t i = 0; i < headings[list]->count; i++)
            text_cell(text, headings[list]->items[i]);
    text_end_row(text);
    for (size_t g = 0; g < study->groups.count; g++)
        for (size_t i = 0; i < study->groups.items[g].agents; i++) {
            const study_group *group = &study->groups.items[g];
            const recorded_participant *own = group->people.count ? &group->people.items[i] : NULL;
            const participant_summary *agent = &results[g].agents[i];
            text_cell(text, group->name);
            if (own)
                text_cell(text, own->name);
            else
                text_count(text, i + 1);
            for (size_t k = 0; k < study->covariates.count; k++)
                text_cell(text, own && k < own->covariates.count ? own->covariates.items[k] : NULL);
            for (size_t k = 0; k < settings.count; k++)
                text_number(text, summary_setting(agent, settings.items[k]));
            for (size_t k = 0; k < measures.count; k++)
                text_number(text, summary_measure(agent, measures.items[k]));
            text_end_row(text);
        }
    return EVOKE_OK;
}

/* Each group's preferences in the last epoch of the first trial, as probabilities. */
static evoke_status write_preferences(const struct study *study, const group_results *results,
                                      table_file *file, evoke_error *error)
{
    text_buffer *text = &file->text;
    (void)results;
    for (const study_group *group = study->groups.items;
         group < study->groups.items + study->groups.count; group++) {
        const evoke_model *model = group_model(group);
        for (size_t g = 0; group->infers && g < model->shape.modalities; g++) {
            const size_t outcomes = model->shape.outcomes[g];
            if (!model->arrays[EVOKE_C][g] || model->counts[EVOKE_C][g])
                continue;
            const double *given = model->arrays[EVOKE_C][g] + (model->shape.epochs - 1) * outcomes;
            double *shares;
            bool flat = true;
            ALLOCATE(shares, text->pool, outcomes);
            for (size_t o = 0; o < outcomes; o++)
                flat &= given[o] == given[0];
            model_preferences(model, g, model->shape.epochs - 1, NULL, shares);
            for (size_t o = 0; !flat && o < outcomes; o++) {
                if (text->length == 0)
                    text_add(text, "group\tmodality\toutcome\tpreference\n");
                text_cell(text, group->name);
                text_cell(text, model->labels.modality[g]);
                text_cell(text, model->labels.outcome[g][o]);
                text_rounded(text, shares[o]);
                text_end_row(text);
            }
        }
    }
    return EVOKE_OK;
}

/* Means of the kinds from `first` to `last`, over the agents whose signals last so long. */
static evoke_status write_means(const struct study *study, const group_results *results,
                                signal_kind first, signal_kind last, size_t region,
                                table_file *file, evoke_error *error)
{
    enum { PIECE = 1 << 20 };
    text_buffer *text = &file->text;
    for (size_t g = 0; g < study->groups.count; g++)
        for (size_t i = 0; i < results[g].tallies[first][region].count; i++) {
            if (region)
                text_cell(text, study->regions.items[region]);
            text_cell(text, study->groups.items[g].name);
            text_rounded(text, (double)i * study->lfp.step_seconds);
            for (signal_kind kind = first; kind <= last; kind++) {
                const evoke_summary summary =
                    evoke_tally_read(&results[g].tallies[kind][region].items[i]);
                text_rounded(text, summary.mean);
                text_rounded(text, summary.sem);
            }
            text_count(text, results[g].tallies[first][region].items[i].n);
            text_end_row(text);
            if (text->length >= PIECE)
                TRY(flush(file, error));
        }
    return EVOKE_OK;
}

static evoke_status write_lfp(const struct study *study, const group_results *results,
                              table_file *file, evoke_error *error)
{
    text_buffer *text = &file->text;
    if (study->has_lfp && !study_of_rules(study))
        text_add(text, "group\ttime\tmean\tsem\trms_mean\trms_sem\tn\n");
    return write_means(study, results, SIGNAL_LFP, SIGNAL_RMS, 0, file, error);
}

static evoke_status write_bold(const struct study *study, const group_results *results,
                               table_file *file, evoke_error *error)
{
    text_buffer *text = &file->text;
    if (study->has_bold && !study_of_rules(study))
        text_add(text, "group\ttime\tmean\tsem\tn\n");
    return write_means(study, results, SIGNAL_BOLD, SIGNAL_BOLD, 0, file, error);
}

static evoke_status write_regions(const struct study *study, const group_results *results,
                                  table_file *file, evoke_error *error)
{
    text_buffer *text = &file->text;
    if (study->has_lfp && study->regions.count > 1)
        text_add(text, "region\tgroup\ttime\tlfp_mean\tlfp_sem\trms_mean\trms_sem%s\tn\n",
                 study->has_bold ? "\tbold_mean\tbold_sem" : "");
    for (size_t region = 1; region < study->regions.count; region++)
        TRY(write_means(study, results, SIGNAL_LFP, study->has_bold ? SIGNAL_BOLD : SIGNAL_RMS,
                        region, file, error));
    return EVOKE_OK;
}

static evoke_status write_course(memory_pool *scratch, const study_group *group,
                                 const group_results *results, const char *name, text_buffer *text,
                                 evoke_error *error)
{
    time_course all;
    double *values;
    TRY(results_course(scratch, results, group->agents, name, &all, error));
    ALLOCATE(values, scratch, group->agents);
    for (size_t point = 0; point < all.count; point++) {
        size_t count = 0;
        for (size_t i = 0; i < group->agents; i++)
            if (isfinite(all.values[i * all.count + point]))
                values[count++] = all.values[i * all.count + point];
        const evoke_summary summary = evoke_summarise(values, count);
        text_cell(text, name);
        text_cell(text, group->name);
        text_rounded(text, all.first + (double)point * all.step);
        text_rounded(text, summary.mean);
        text_rounded(text, summary.sem);
        text_count(text, count);
        text_end_row(text);
    }
    return EVOKE_OK;
}

static evoke_status write_courses(const struct study *study, const group_results *results,
                                  table_file *file, evoke_error *error)
{
    text_buffer *text = &file->text;
    text_add(text, "measure\tgroup\tx\tmean\tsem\tn\n");
    for (size_t g = 0; g < study->groups.count; g++) {
        time_course_list courses;
        TRY(results_courses(text->pool, &results[g], study->groups.items[g].agents, &courses,
                            error));
        for (size_t i = 0; i < courses.count; i++) {
            memory_pool scratch = {0};
            if (strncmp(courses.items[i].name, CIRCUIT_COURSE, strlen(CIRCUIT_COURSE)) == 0)
                continue;
            const evoke_status status = write_course(&scratch, &study->groups.items[g], &results[g],
                                                     courses.items[i].name, text, error);
            pool_free(&scratch);
            TRY(status);
        }
    }
    return EVOKE_OK;
}

evoke_status study_report(const struct study *study, const group_results *results,
                          const result_folder *folder, evoke_error *error)
{
    static const struct {
        const char *file;
        evoke_status (*write)(const struct study *, const group_results *, table_file *,
                              evoke_error *);
    } tables[] = {{"agents.tsv", write_agents},   {"preferences.tsv", write_preferences},
                  {"lfp.tsv", write_lfp},         {"bold.tsv", write_bold},
                  {"regions.tsv", write_regions}, {"courses.tsv", write_courses}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        memory_pool scratch = {0};
        table_file file = {folder, tables[i].file, {.pool = &scratch}};
        evoke_status status = tables[i].write(study, results, &file, error);
        if (status == EVOKE_OK)
            status = flush(&file, error);
        pool_free(&scratch);
        TRY(status);
    }
    return EVOKE_OK;
}
