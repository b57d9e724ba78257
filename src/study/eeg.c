/* The "eeg" section: electrodes, and each dipole's lead field (docs/sources.md, "Scalp EEG"). */
#include "base/numbers.h"
#include "io/folder.h"
#include "study/study.h"

#include <math.h>
#include <string.h>

enum { MOST_ELECTRODES = 512 };

static evoke_status project_sphere(struct study *study, evoke_error *error)
{
    study_circuit *circuit = &study->circuit;
    for (size_t i = 0; i < EVOKE_SITES; i++)
        APPEND(circuit->eeg.electrodes, study->pool, evoke_site_at(i)->name);
    for (circuit_region *region = circuit->regions.items;
         region < circuit->regions.items + circuit->regions.count; region++) {
        if (!region->dipole)
            continue;
        ALLOCATE(region->lead_field, study->pool, EVOKE_SITES);
        TRY(node_place(evoke_sphere_potentials(&region->place, region->lead_field, error),
                       region->dipole, error));
    }
    return EVOKE_OK;
}

/* A row for each electrode, and a column of µV per nAm for each region that has a dipole. */
static evoke_status read_lead_field(struct study *study, node *written, evoke_error *error)
{
    study_circuit *circuit = &study->circuit;
    name_list *electrodes = &circuit->eeg.electrodes;
    const char *path = NULL;
    file_content file;
    data_table table;
    int names = 0;
    TRY(study_resolve(study, written, &path, error));
    TRY(node_place(file_read(study->pool, path, &file, error), written, error));
    study->identity = folder_identify_file(study->identity, file);
    TRY(table_parse(study->pool, file, "electrode channel name", &table, error));
    TRY(table_require(&table, "electrode channel name", &names, error));
    if (table.rows == 0 || table.rows > MOST_ELECTRODES)
        return REFUSE(error, "%s has %zu electrodes; it must have from 1 to %d", table.name,
                      table.rows, MOST_ELECTRODES);
    for (size_t row = 0; row < table.rows; row++) {
        const char *name = table_text(&table, row, names);
        if (strpbrk(name, "\t\r\n"))
            return REFUSE_ROW(&table, row, error,
                              "an electrode's name cannot hold a tab or a line break");
        for (size_t i = 0; i <= row; i++)
            if (i < row ? text_same_name(name, electrodes->items[i]) : !*name)
                return REFUSE_ROW(&table, row, error, "each electrode needs a name of its own");
        APPEND(*electrodes, study->pool, name);
    }
    for (circuit_region *region = circuit->regions.items;
         region < circuit->regions.items + circuit->regions.count; region++) {
        int column = 0;
        if (!region->dipole)
            continue;
        TRY(table_require(&table, region->name, &column, error));
        TRY(table_numbers(&table, column, false, &region->lead_field, error));
    }
    return EVOKE_OK;
}

/* weights[electrode] of the reference. */
static evoke_status read_reference(section *keys, const name_list *electrodes, bool own_field,
                                   double *weights, evoke_error *error)
{
    enum { MASTOIDS, AVERAGE, NONE };
    static const char *const kinds[] = {"mastoids", "average", "none"}, *const mastoids[] = {"M1",
                                                                                             "M2"};
    size_t kind = own_field ? NONE : MASTOIDS;
    TRY(section_choice(keys, "reference", kinds, COUNT_OF(kinds), &kind, error));
    numbers_fill(weights, electrodes->count, kind == AVERAGE ? 1 / (double)electrodes->count : 0);
    for (size_t i = 0; kind == MASTOIDS && i < COUNT_OF(mastoids); i++) {
        const int found = text_find_name(mastoids[i], electrodes->items, electrodes->count);
        if (found < 0)
            return REFUSE_AT(section_get(keys, "reference"), error,
                             "the lead field has no %s; use average or none", mastoids[i]);
        weights[found] = 0.5;
    }
    return EVOKE_OK;
}

static evoke_status read_times(section *keys, study_eeg *eeg, evoke_error *error)
{
    double rate = 250, epoch[2] = {-0.2, 0.8};
    TRY(section_number(keys, "rate_hz", 10, 2048, &rate, error));
    TRY(section_range(keys, "epoch_s", -2, 4, epoch, error));
    const double first = round(epoch[0] * rate), last = round(epoch[1] * rate);
    if (first >= 0 || last <= 0)
        return REFUSE_AT(
            section_get(keys, "epoch_s"), error,
            "an epoch must start before the event, for its baseline, and end after it");
    eeg->step = 1 / rate;
    eeg->first = first / rate;
    eeg->points = (size_t)(last - first) + 1;
    const node *band = section_get(keys, "band_hz");
    if (!band)
        return EVOKE_OK;
    TRY(section_range(keys, "band_hz", 0, 1024, eeg->band_hz, error));
    TRY(node_place(evoke_butterworth(eeg->band_hz, eeg->step, 0, NULL, error), band, error));
    const double lowest = eeg->band_hz[0] > 0 ? eeg->band_hz[0] : eeg->band_hz[1];
    if (lowest < 0.05)
        return REFUSE_AT(band, error, "an edge must be 0.05 Hz or more; a lower edge of 0 is none");
    eeg->margin = (size_t)ceil(rate * (0.1 + 2 / lowest));
    return EVOKE_OK;
}

evoke_status circuit_read_eeg(struct study *study, section *keys, evoke_error *error)
{
    study_circuit *circuit = &study->circuit;
    study_eeg *eeg = &circuit->eeg;
    bool any = false;
    double *weights;
    eeg->gain = 1;
    eeg->noise_uv = EVOKE_SCALP_TRIAL_UV;
    if (!eeg->present)
        return EVOKE_OK;
    node *own_field = section_get(keys, "lead_field");
    TRY(section_number(keys, "gain", -1e6, 1e6, &eeg->gain, error));
    TRY(section_number(keys, "noise_uv", 0, 1e6, &eeg->noise_uv, error));
    TRY(read_times(keys, eeg, error));
    TRY(own_field ? read_lead_field(study, own_field, error) : project_sphere(study, error));
    ALLOCATE(weights, study->pool, eeg->electrodes.count);
    TRY(read_reference(keys, &eeg->electrodes, own_field != NULL, weights, error));
    TRY(section_close(keys, error));
    for (const circuit_region *region = circuit->regions.items;
         region < circuit->regions.items + circuit->regions.count; region++) {
        if (!region->lead_field)
            continue;
        const double reference = numbers_dot(weights, region->lead_field, eeg->electrodes.count);
        for (size_t i = 0; i < eeg->electrodes.count; i++)
            region->lead_field[i] = region->nam * (region->lead_field[i] - reference);
        any = true;
    }
    return any ? EVOKE_OK
               : REFUSE_AT(keys->map, error,
                           "no region has a dipole; give one, or add `regions: reward-circuit`");
}
