/* The circuit's group averages: evoked.tsv, topography.tsv, brain.tsv and lead_field.tsv. */
#include "base/numbers.h"
#include "report/report.h"

#include <math.h>

typedef struct {
    const struct study *study;
    memory_pool *pool;
    const study_group *group;
    time_course *activity, *bold, *betas; /* [region]: [agent][condition][point]; or no points */
    double *values;                       /* [agent] */
} group_responses;

static evoke_status fetch(group_responses *own, const group_results *results, evoke_error *error)
{
    static const char *const kinds[] = {"activity", "bold", "beta"};
    time_course **courses[] = {&own->activity, &own->bold, &own->betas};
    const size_t regions = own->study->circuit.regions.count;
    ALLOCATE(own->values, own->pool, own->group->agents);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        ALLOCATE(*courses[kind], own->pool, regions);
        for (size_t i = 0; i < regions; i++)
            TRY(results_course(own->pool, results, own->group->agents,
                               circuit_course(own->pool, kinds[kind], i), *courses[kind] + i,
                               error));
    }
    return EVOKE_OK;
}

/* Adds a contrast at one point of a region's course to each agent's value. */
static void add_point(const group_responses *own, const time_course *course,
                      study_contrast contrast, size_t point, double weight)
{
    const size_t points = course->count / own->study->circuit.conditions.count;
    for (size_t i = 0; i < own->group->agents; i++) {
        const double *at = course->values + i * course->count + point;
        own->values[i] +=
            weight * (at[(size_t)contrast.plus * points] -
                      (contrast.minus == NO_CONDITION ? 0 : at[(size_t)contrast.minus * points]));
    }
}

static void add_potential(const group_responses *own, size_t electrode, study_contrast contrast,
                          size_t point, double weight)
{
    const study_circuit *circuit = &own->study->circuit;
    for (size_t i = 0; i < circuit->regions.count; i++)
        if (own->activity[i].count)
            add_point(own, &own->activity[i], contrast, point,
                      weight * circuit->regions.items[i].lead_field[electrode]);
}

/* Over the agents who have a value. It leaves the values at 0, for the next sum. */
static evoke_summary take_summary(const group_responses *own)
{
    size_t count = 0;
    for (size_t i = 0; i < own->group->agents; i++)
        if (isfinite(own->values[i]))
            own->values[count++] = own->values[i];
    const evoke_summary summary = evoke_summarise(own->values, count);
    numbers_fill(own->values, own->group->agents, 0);
    return summary;
}

/* Each condition and each contrast of two, at an electrode or in a region. */
static void write_signal(const group_responses *own, bool on_scalp, size_t index, text_buffer *text)
{
    const struct study *study = own->study;
    const study_circuit *circuit = &study->circuit;
    const size_t conditions = study->circuit.conditions.count,
                 points = on_scalp ? circuit->eeg.points : own->bold[index].count / conditions;
    const char *signal =
        on_scalp ? pool_format(own->pool, "eeg_%s", circuit->eeg.electrodes.items[index])
                 : pool_format(own->pool, "bold_%s", circuit->regions.items[index].name);
    const double zero = on_scalp ? round(-circuit->eeg.first / circuit->eeg.step) : 0,
                 step = on_scalp ? circuit->eeg.step : 0.5;
    for (size_t c = 0; c < conditions + circuit->contrasts.count; c++) {
        const study_contrast contrast =
            c < conditions
                ? (study_contrast){study->circuit.conditions.items[c], (int)c, NO_CONDITION}
                : circuit->contrasts.items[c - conditions];
        for (size_t point = 0; (c < conditions || contrast.minus != NO_CONDITION) && point < points;
             point++) {
            if (on_scalp)
                add_potential(own, index, contrast, point, 1);
            else
                add_point(own, &own->bold[index], contrast, point, 1);
            const evoke_summary summary = take_summary(own);
            if (summary.n == 0)
                break;
            text_cell(text, signal);
            text_cell(text, own->group->name);
            text_cell(text, contrast.name);
            text_end_with(text,
                          (double[]){((double)point - zero) * step, summary.mean, summary.sem,
                                     (double)summary.n},
                          4);
        }
    }
}

/* The signals that are measured come first, since the first is the one that is drawn. */
static evoke_status write_evoked(const group_responses *own, text_buffer *text, evoke_error *error)
{
    const study_circuit *circuit = &own->study->circuit;
    const size_t regions = circuit->regions.count,
                 signals = regions + circuit->eeg.electrodes.count;
    bool *written;
    ALLOCATE(written, own->pool, signals);
    for (size_t i = 0; i < circuit->measures.count + signals; i++) {
        const planned_measure *measure =
            i < circuit->measures.count ? &circuit->measures.items[i] : NULL;
        if (measure && measure->kind != OF_SCALP && measure->kind != OF_REGION)
            continue;
        const size_t signal = measure ? measure->channel + (measure->kind == OF_SCALP ? regions : 0)
                                      : i - circuit->measures.count;
        if (!written[signal])
            write_signal(own, signal >= regions, signal >= regions ? signal - regions : signal,
                         text);
        written[signal] = true;
    }
    return EVOKE_OK;
}

/* The azimuthal projection from the top of the sphere, with its equator at 1. */
static void project(const evoke_site *site, double flat[2])
{
    static const double centre[] = EVOKE_SPHERE_CENTRE;
    const double x = site->position[0] - centre[0], y = site->position[1] - centre[1],
                 across = hypot(x, y),
                 radius = atan2(across, site->position[2] - centre[2]) / M_PI_2;
    flat[0] = across > 0 ? radius * x / across : 0;
    flat[1] = across > 0 ? radius * y / across : 0;
}

static void write_topography(const group_responses *own, const planned_measure *measure,
                             text_buffer *text)
{
    const study_circuit *circuit = &own->study->circuit;
    for (size_t e = 0; e < circuit->eeg.electrodes.count; e++) {
        double row[4] = {NAN, NAN, NAN, NAN};
        for (size_t i = 0; i < EVOKE_SITES; i++)
            if (text_same_name(evoke_site_at(i)->name, circuit->eeg.electrodes.items[e]))
                project(evoke_site_at(i), row);
        for (size_t point = measure->window[0]; point < measure->window[1]; point++)
            add_potential(own, e, circuit->contrasts.items[measure->contrast], point,
                          1 / (double)(measure->window[1] - measure->window[0]));
        const evoke_summary summary = take_summary(own);
        row[2] = summary.mean;
        row[3] = (double)summary.n;
        text_cell(text, measure->name);
        text_cell(text, own->group->name);
        text_cell(text, circuit->eeg.electrodes.items[e]);
        text_end_with(text, row, 4);
    }
}

typedef struct {
    text_buffer evoked, topography;
    evoke_summary *maps; /* [group][contrast][region] */
} circuit_tables;

static evoke_status report_group(group_responses *own, const group_results *results,
                                 circuit_tables *tables, evoke_summary *map, evoke_error *error)
{
    const study_circuit *circuit = &own->study->circuit;
    TRY(fetch(own, results, error));
    TRY(write_evoked(own, &tables->evoked, error));
    for (size_t i = 0; i < circuit->measures.count; i++)
        if (circuit->measures.items[i].kind == OF_SCALP)
            write_topography(own, &circuit->measures.items[i], &tables->topography);
    for (size_t i = 0; i < circuit->contrasts.count * circuit->regions.count; i++) {
        const time_course *betas = &own->betas[i % circuit->regions.count];
        if (betas->count)
            add_point(own, betas, circuit->contrasts.items[i / circuit->regions.count], 0, 1);
        map[i] = betas->count ? take_summary(own) : (evoke_summary){.mean = NAN};
    }
    return pool_check(own->pool, error);
}

/* After the groups comes the first less the second. */
static void write_brain(const struct study *study, const evoke_summary *maps, text_buffer *text)
{
    const study_circuit *circuit = &study->circuit;
    const study_group *groups = study->groups.items;
    const size_t count = study->groups.count,
                 size = circuit->contrasts.count * circuit->regions.count;
    for (size_t g = 0; g < count + (count > 1); g++)
        for (size_t i = 0; i < size; i++) {
            const circuit_region *region = &circuit->regions.items[i % circuit->regions.count];
            const double mean = g < count ? maps[g * size + i].mean
                                          : maps[i].mean - maps[size + i].mean,
                         n = g < count ? (double)maps[g * size + i].n : NAN;
            for (size_t k = 0; !isnan(mean) && k < region->spheres; k++) {
                const double *at = region->centres[k];
                text_cell(text, circuit->contrasts.items[i / circuit->regions.count].name);
                text_cell(text, g < count ? groups[g].name
                                          : pool_format(text->pool, "%s - %s", groups[0].name,
                                                        groups[1].name));
                text_cell(text, region->name);
                text_end_with(text, (double[]){at[0], at[1], at[2], region->radius, mean, n}, 6);
            }
        }
}

static void write_lead_field(const study_circuit *circuit, text_buffer *text)
{
    for (size_t e = 0; e < circuit->eeg.electrodes.count; e++)
        for (const circuit_region *region = circuit->regions.items;
             region < circuit->regions.items + circuit->regions.count; region++)
            if (region->lead_field) {
                text_cell(text, circuit->eeg.electrodes.items[e]);
                text_cell(text, region->name);
                text_end_with(text, &region->lead_field[e], 1);
            }
}

static evoke_status add_table(const result_folder *folder, const char *file, const char *columns,
                              const text_buffer *rows, evoke_error *error)
{
    text_buffer header = {.pool = rows->pool};
    if (rows->length == 0)
        return pool_check(rows->pool, error);
    text_cells(&header, columns);
    text_end_row(&header);
    TRY(folder_add(folder, file, &header, error));
    return folder_add(folder, file, rows, error);
}

evoke_status circuit_report(const struct study *study, const group_results *results,
                            const result_folder *folder, evoke_error *error)
{
    const size_t size = study->circuit.contrasts.count * study->circuit.regions.count;
    circuit_tables tables = {{.pool = study->pool}, {.pool = study->pool}, NULL};
    text_buffer brain = {.pool = study->pool}, field = {.pool = study->pool};
    ALLOCATE(tables.maps, study->pool, study->groups.count * size);
    for (size_t g = 0; size && g < study->groups.count; g++) {
        memory_pool scratch = {0};
        group_responses own = {.study = study, .pool = &scratch, .group = &study->groups.items[g]};
        TRY(pool_finish(&scratch,
                        report_group(&own, &results[g], &tables, tables.maps + g * size, error),
                        error));
    }
    write_brain(study, tables.maps, &brain);
    write_lead_field(&study->circuit, &field);
    TRY(add_table(folder, "evoked.tsv", "signal group condition time mean sem n", &tables.evoked,
                  error));
    TRY(add_table(folder, "topography.tsv", "measure group electrode x y mean n",
                  &tables.topography, error));
    TRY(add_table(folder, "lead_field.tsv", "electrode region microvolts", &field, error));
    return add_table(folder, "brain.tsv", "contrast group region x y z radius mean n", &brain,
                     error);
}
