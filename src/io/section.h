/* Reading a map of settings. Each getter takes the default in its output, and writes that default
 * into the tree if the key is absent, so that the tree ends up as a full record of what was used.
 * section_close refuses the keys that nobody asked for, and suggests the nearest that somebody did.
 */
#ifndef IO_SECTION_H
#define IO_SECTION_H

#include "io/document.h"

typedef struct {
    memory_pool *pool;
    node *map;
    node *over; /* a second map whose keys win, or null */
    name_list asked;
} section;

/* A null or empty node is a section with no keys. */
EVOKE_CHECKED evoke_status section_open(memory_pool *pool, node *map, section *opened,
                                        evoke_error *error);

/* Opens the section under `key`, adding an empty one if there is none. */
EVOKE_CHECKED evoke_status section_enter(section *parent, const char *key, section *opened,
                                         evoke_error *error);
EVOKE_CHECKED evoke_status section_close(const section *settings, evoke_error *error);

/* The value of a key, or null if it is absent or empty. */
node *section_get(section *settings, const char *key);
EVOKE_CHECKED evoke_status section_require(section *settings, const char *key, node **value,
                                           evoke_error *error);

/* Refuses any key of `map` that is not among `known`, or that is there twice in two spellings. */
EVOKE_CHECKED evoke_status section_check_keys(memory_pool *pool, const node *map,
                                              const name_list *known, evoke_error *error);

EVOKE_CHECKED evoke_status section_number(section *settings, const char *key, double least,
                                          double most, double *number, evoke_error *error);
EVOKE_CHECKED evoke_status section_whole(section *settings, const char *key, size_t least,
                                         size_t most, size_t *count, evoke_error *error);
EVOKE_CHECKED evoke_status section_flag(section *settings, const char *key, bool *flag,
                                        evoke_error *error);
EVOKE_CHECKED evoke_status section_text(section *settings, const char *key, const char **text,
                                        evoke_error *error); /* null: no default */
EVOKE_CHECKED evoke_status section_choice(section *settings, const char *key,
                                          const char *const *names, size_t count, size_t *index,
                                          evoke_error *error);

/* A list of exactly two numbers, the first no greater than the second. */
EVOKE_CHECKED evoke_status section_range(section *settings, const char *key, double least,
                                         double most, double range[2], evoke_error *error);

/* A list of any of the names, as bits in their order. */
EVOKE_CHECKED evoke_status section_set(section *settings, const char *key, const char *const *names,
                                       size_t count, unsigned *bits, evoke_error *error);

#endif
