/* libFuzzer's entry to each reader; the variable FUZZ_TARGET picks one. A reader may accept or
 * refuse its input, but must not crash, leak, hang, or fail without a message. Files are written to
 * the current folder. Where a target has several files, form feeds part their contents. */
#include "export/atlas.h"
#include "io/frame.h"
#include "io/npy.h"
#include "io/updates.h"
#include "study/power/power.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static evoke_status read_table(command_job *job, file_content file, evoke_error *error)
{
    data_table table;
    double *numbers = NULL, step = 0;
    if (table_parse_own(job->pool, file, &table, error) != EVOKE_OK && !*error->message)
        abort();
    TRY(table_parse(job->pool, file, "time rms", &table, error));
    for (size_t column = table.columns; column-- > 0;)
        TRY(table_numbers(&table, (int)column, column > 0, &numbers, error));
    return table_time_step(&table, numbers, &step, error);
}

static evoke_status read_pipeline(command_job *job, file_content file, evoke_error *error)
{
    struct study study;
    TRY(study_load(job, file.name, &study, error));
    return study_read(&study, error);
}

static bool is_small(const evoke_model *model)
{
    double work = (double)(model->shape.policies * model->shape.epochs * model->shape.epochs);
    for (size_t f = 0; f < model->shape.factors; f++)
        work *= (double)model->shape.states[f];
    return work < 5000 && (!model->lower || is_small(model->lower));
}

/* What the reader lets through must also be safe to solve. */
static evoke_status read_model(command_job *job, file_content file, evoke_error *error)
{
    model_file model;
    TRY(model_file_read(job->pool, file, NULL, NULL, &model, error));
    if (model.agents > 4 || !is_small(model.trials->model))
        return EVOKE_OK;
    return evoke_command_solve(&(evoke_request){.inputs = &file.name,
                                                .input_count = 1,
                                                .output = "solved.json",
                                                .options = &(evoke_option){"--trials", "2"},
                                                .option_count = 1},
                               error);
}

static evoke_status read_npy(command_job *job, file_content file, evoke_error *error)
{
    const double *values = NULL;
    size_t count = 0;
    TRY(npy_read(job->pool, file.name, &values, &count, error));
    text_add_bytes(&(text_buffer){.pool = job->pool}, values, count * sizeof *values);
    return EVOKE_OK;
}

static evoke_status read_updates(command_job *job, file_content file, evoke_error *error)
{
    return updates_read(job->pool, file, &(update_choice){.lower = true, .upper = true}, NULL,
                        &(unit_rates){0}, error);
}

static evoke_status read_recorded(command_job *job, const char *pipeline, evoke_error *error)
{
    TRY(file_write(job->pool, "recorded.yaml", pipeline, strlen(pipeline), error));
    return read_pipeline(job, (file_content){.name = "recorded.yaml"}, error);
}

static evoke_status read_events(command_job *job, file_content file, evoke_error *error)
{
    const char *task = strstr(file.bytes, "state") ? "type: doom" : "file: reversal-model";
    const char *labels = strstr(file.bytes, "trial_type")
                             ? ", labels: {a: waiting, l: left, r: right, w: win, x: end}"
                             : "";
    return read_recorded(job,
                         pool_format(job->pool,
                                     "task: {%s}\nrecordings: {events: events.csv%s}\nlfp: {}",
                                     task, labels),
                         error);
}

static evoke_status read_participants(command_job *job, file_content file, evoke_error *error)
{
    static const char events[] = "subject,epoch,seen,payoff,action\n"
                                 "1,1,waiting,none,left\n1,2,left,win,\n2,1,waiting,none,\n";
    TRY(file_write(job->pool, "two.csv", events, strlen(events), error));
    (void)file;
    return read_recorded(job,
                         "task: {file: reversal-model}\nlfp: {}\nbold: {}\n"
                         "recordings: {events: two.csv, participants: participants.csv}",
                         error);
}

static evoke_status read_atlas(command_job *job, file_content file, evoke_error *error)
{
    label_atlas atlas;
    double mni[3] = {0};
    TRY(atlas_read(job->pool, file, &atlas, error));
    if (atlas_centre(&atlas, atlas.labels[0], mni))
        atlas_label_at(&atlas, mni);
    return EVOKE_OK;
}

static evoke_status read_lead_field(command_job *job, file_content file, evoke_error *error)
{
    (void)file;
    return read_recorded(job,
                         "task: {file: doors-model}\nregions: reward-circuit\n"
                         "eeg: {lead_field: lead.csv, reference: mastoids}",
                         error);
}

static evoke_status read_regions(command_job *job, file_content file, evoke_error *error)
{
    (void)file;
    return read_recorded(job, "task: {file: doors-model}\nregions: regions.yaml\neeg: {}", error);
}

static evoke_status read_population(command_job *job, file_content file, evoke_error *error)
{
    (void)file;
    return read_recorded(
        job, "task: {file: reversal-model}\npopulation: {from: fit}\ngroups: {a: {}, b: {}}",
        error);
}

static evoke_status read_noise(command_job *job, file_content file, evoke_error *error)
{
    struct study study;
    (void)file;
    TRY(study_load(job, "doors", &study, error));
    TRY(node_put_path(job->pool, study.root, "power.noise_from",
                      node_of_text(job->pool, "validated"), error));
    return power_take_noise(&study, error);
}

static evoke_status read_frame(command_job *job, file_content file, evoke_error *error)
{
    const uint8_t *pixels = NULL;
    return frame_read(job->pool, file.name, &pixels, error);
}

#define DRY " --dry-run true"

static const struct target {
    const char *name, *files;
    evoke_status (*read)(command_job *job, file_content file, evoke_error *error);
    evoke_command *command; /* in place of `read`, with its input and options in `line` */
    const char *line;
} targets[] = {
    {"table", "table.csv", .read = read_table},
    {"pipeline", "pipeline.yaml", .read = read_pipeline},
    {"model", "model.yaml", .read = read_model},
    {"case", "case.json", .read = read_model},
    {"mat", "model.mat", .read = read_model},
    {"npy", "trace.npy", .read = read_npy},
    {"updates", "updates", .read = read_updates},
    {"events", "events.csv", .read = read_events},
    {"participants", "participants.csv", .read = read_participants},
    {"frame", "frame.png", .read = read_frame},
    {"atlas", "atlas.nii", .read = read_atlas},
    {"lead", "lead.csv", .read = read_lead_field},
    {"regions", "regions.yaml", .read = read_regions},
    {"population", "fit/run.json fit/summary.tsv fit/effects.tsv fit/population.tsv",
     .read = read_population},
    {"noise", "validated/run.json validated/noise.tsv", .read = read_noise},
    {"choices", "choices.csv", .command = evoke_command_fit, "choices.csv --model sticky" DRY},
    {"bandit", "bandit.csv", .command = evoke_command_fit, "bandit.csv --model rw" DRY},
    {"eprime", "eprime.txt", .command = evoke_command_fit, "eprime.txt --model rw" DRY},
    {"wide", "choice_9.csv wi_9.csv lo_9.csv", .command = evoke_command_fit,
     "choice_9.csv --model sticky" DRY},
    {"bids",
     "bids/participants.tsv bids/sub-1/sub-1_sessions.tsv bids/sub-1/ses-a/sub-1_ses-a_scans.tsv "
     "bids/sub-1/ses-a/func/sub-1_ses-a_run-x_events.tsv "
     "bids/sub-1/ses-a/func/sub-1_ses-a_run-y_events.tsv "
     "bids/sub-1/ses-b/func/sub-1_ses-b_events.tsv",
     .command = evoke_command_predict,
     "reversal-model --events bids --participants bids/participants.tsv" DRY},
    {"map", "map.yaml log.csv", .command = evoke_command_predict,
     "reversal-model --events log.csv --map map.yaml" DRY},
    {"sidecar", "sidecar.json log.csv", .command = evoke_command_predict,
     "reversal-model --events log.csv --sidecar sidecar.json" DRY},
    {"amplitudes", "log.csv", .command = evoke_command_validate,
     "reversal-model --events log.csv --signal Cz*" DRY},
    {"series", "series.csv log.csv", .command = evoke_command_validate,
     "reversal-model --events log.csv --series series.csv --tr 2" DRY},
    {"stored",
     "stored/run.json stored/runs.tsv stored/agents.tsv stored/epochs.tsv stored/events.tsv "
     "stored/lead_field.tsv",
     .command = evoke_command_export, "stored --to bids --voxel 12 --rate 10 --overwrite true"},
};

static const struct target *chosen_target(void)
{
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < COUNT_OF(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            return &targets[i];
    fputs("set FUZZ_TARGET to one of the targets in make/fuzz.mk\n", stderr);
    exit(EXIT_FAILURE);
}

/* A pipeline names other files, which must not lie outside this folder. */
static void confine_paths(char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '/' || text[i] == '\\' || (text[i] == '.' && text[i + 1] == '.'))
            text[i] = '_';
}

static evoke_status run_line(command_job *job, const struct target *target, evoke_error *error)
{
    char *rest = (char *)pool_format(job->pool, "%s", target->line);
    const char *input = strsep(&rest, " ");
    LIST(evoke_option) options = {0};
    while (rest) {
        const char *name = strsep(&rest, " ");
        APPEND(options, job->pool, (evoke_option){name, strsep(&rest, " ")});
    }
    return target->command(&(evoke_request){.inputs = &input,
                                            .input_count = 1,
                                            .options = options.items,
                                            .option_count = options.count},
                           error);
}

static evoke_status write_files(memory_pool *pool, const char *names, const char *bytes,
                                size_t size, evoke_error *error)
{
    for (char *rest = (char *)pool_format(pool, "%s", names); rest;) {
        const char *name = strsep(&rest, " "),
                   *feed = strchr(names, ' ') ? memchr(bytes, '\f', size) : NULL;
        const size_t length = feed ? (size_t)(feed - bytes) : size;
        TRY(file_make_folders(pool, path_folder(pool, name), error));
        remove(name);
        if (!file_append(name, bytes, length))
            abort();
        bytes += length + !!feed;
        size -= length + !!feed;
    }
    return EVOKE_OK;
}

static evoke_status feed(command_job *job, const uint8_t *data, size_t size, evoke_error *error)
{
    const struct target *target = chosen_target();
    char *bytes;
    ALLOCATE(bytes, job->pool, size + 1);
    memcpy(bytes, data, size);
    if (target->read == read_pipeline)
        confine_paths(bytes, size);
    TRY(section_open(job->pool, NULL, &job->options, error));
    TRY(write_files(job->pool, target->files, bytes, size, error));
    return target->command
               ? run_line(job, target, error)
               : target->read(job, (file_content){target->files, bytes, size, NULL}, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    memory_pool pool = {0};
    evoke_error error = {0};
    command_job job = {.pool = &pool, .request = &(evoke_request){0}, .threads = 1};
    const evoke_status status = feed(&job, data, size, &error);
    if (status != EVOKE_OK && !*error.message)
        abort();
    if (getenv("FUZZ_TELL")) /* to see whether a seed is accepted */
        fprintf(stderr, "%s\n", status == EVOKE_OK ? "accepted" : error.message);
    pool_free(&pool);
    return 0;
}
