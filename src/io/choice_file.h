/* People's choices in the Iowa Gambling Task, from files as labs keep them (docs/fitting.md). */
#ifndef IO_CHOICE_FILE_H
#define IO_CHOICE_FILE_H

#include "io/roster.h"
#include "io/section.h"

#include <evoke/decks.h>

typedef struct {
    const char *name;   /* unique */
    const char *group;  /* null if the file gives none */
    const char *source; /* the stem of the file's name */
    evoke_choices choices;
    double *onsets, *outcome_onsets; /* seconds from the start of the run; NaN if not given */
    const char **runs;               /* "" if not given */
} gambler;

typedef struct {
    LIST(gambler) people;
    size_t files;
    uint64_t identity; /* of the bytes read */
} choice_data;

/* `paths` are files or folders. `keys` may hold "columns", a map from our names to the files'
 * headings, and "first_deck", the number of deck A. */
EVOKE_CHECKED evoke_status choice_files_read(const name_list *paths, section *keys,
                                             const evoke_listener *listener, choice_data *data,
                                             evoke_error *error);

#endif
