/* The one reader of people's files (docs/data.md). Loading finds the files and sorts their rows by
 * participant and run; reading then makes one participant's rows a behaviour for a chooser. */
#ifndef PEOPLE_RECORDINGS_H
#define PEOPLE_RECORDINGS_H

#include "io/model_file.h"
#include "people/participants.h"

/* A file, and the columns that say whose each row is. */
typedef struct {
    const char *path;
    size_t argument; /* which of the paths given it was found under */
    data_table table;
    const model_file *structs; /* in place of a table */
    int subject, group, visit, run, trial, block;
    int loop; /* PsychoPy's count of trials */
    bool several_people;
    bool checked; /* one of its runs has been read */
} log_file;

typedef struct {
    evoke_run about;
    const char *number, *entities; /* as a column or the file's name gives them; or null */
    log_file *file;
    LIST(size_t) rows;
    size_t appearance;
    double acquired,
        visit_acquired; /* BIDS acq_time in seconds, or NaN; set when runs are ordered */
} recorded_run;

/* What the files hold of one participant. */
typedef struct {
    const char *id;      /* as the files have it */
    const char *label;   /* unique within their group, with the file or the visit if need be */
    const char *name;    /* unique among all */
    const char *group;   /* as the files have it; or null */
    const char *visit;   /* their first, as the files have it; or null */
    size_t visit_length; /* of the end of the label that names a visit, if theirs are parted */
    LIST(recorded_run) runs;
    size_t row; /* in the participants table, or NOT_LISTED */
} recording;

typedef enum { READ_TRIALS, READ_MISSED, READ_SKIPPED, READ_NO_TRIAL, READ_UNSELECTED } line_fate;

typedef struct {
    const log_file *file;
    const char *name, *run;
    size_t first, last; /* lines */
    line_fate fate;
} line_note;

typedef struct {
    memory_pool *pool;
    const evoke_listener *listener;
    uint64_t identity; /* of the bytes read */
    file_layout layout;
    bool cards;           /* a row is a choice, and each visit starts afresh, as a participant */
    bool of_bandit;       /* those choices are in a bandit, and not the gambling task */
    const char *variable; /* of .mat files; or null */
    LIST(log_file *) files;
    LIST(recording) people;
    participants_table participants;
    bool *selects_rows; /* [entry of "select"]: the files have it, and not only the participants */
    name_list unselected; /* the ids of those of whom it left out some rows, or all */

    struct bandit_survey *survey;
    const evoke_bandit *bandit; /* as the files show it; or null */
    const char *task_summary;   /* the same in words */

    /* What has been read so far. */
    struct {
        size_t people, visits, runs, trials, missed, passed_over, files_left_out;
    } tally;
    LIST(line_note) notes;
    name_list preview; /* the first trials, as they were understood */
    bool unscored;     /* decisions came without their rewards or episodes */
} recordings;

/* The pool, listener, layout, cards, of_bandit and variable must be set, and the rest zero.
 * `participants` and `by` may be null. People whom "select" leaves out are dropped. */
EVOKE_CHECKED evoke_status recordings_load(recordings *all, const name_list *paths,
                                           const char *participants, const char *by,
                                           evoke_error *error);

/* Finds a participant in a table, under any of their names. */
EVOKE_CHECKED evoke_status recording_find(const participants_table *listed, const recording *who,
                                          size_t *row, evoke_error *error);

/* Drops, with a notice, those whom the participants table lacks: all of them, unless that would
 * leave nobody; or those of whom "select" asks what only the table could say. */
void recordings_drop_unlisted(recordings *all, bool everybody);

/* Their group by the participants table if it has groups, or else by their files; or null. */
const char *recording_group(const recordings *all, const recording *who);

/* Where they first appear, as "file:line". */
const char *recording_place(const recordings *all, const recording *who);

/* The scans that onsets must fall within. With no lengths there are none. */
typedef struct {
    const double *seconds; /* [run]; the last serves further runs */
    size_t count;
    double step_seconds;
} run_lengths;

/* behaviour.c. It lasts as long as the pool. Its extra "line" says where each step was. */
EVOKE_CHECKED evoke_status recording_read(recordings *all, const recording *who,
                                          const evoke_chooser *chooser, const run_lengths *scans,
                                          const evoke_behaviour **behaviour, evoke_error *error);

/* files.c: the files of recordings in a folder; or the path itself, if it is a file. */
EVOKE_CHECKED evoke_status recordings_list(memory_pool *pool, const char *path, bool cards,
                                           name_list *paths, evoke_error *error);

/* notes.c: one line on what was read; the rows of reading.tsv; the first trials as understood. */
const char *recordings_summary(const recordings *all);
void recordings_write_notes(const recordings *all, text_buffer *text);

#endif
