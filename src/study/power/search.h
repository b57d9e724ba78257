/* `evoke design`: the design that needs the fewest people, within a budget (docs/design.md).
 * Design 0 is the pipeline as it is written, and design c + 1 is cell c of a grid. */
#ifndef STUDY_POWER_SEARCH_H
#define STUDY_POWER_SEARCH_H

#include "study/power/power.h"
#include "study/sweep.h"

/* What was found of a design from some number of pairs. A shard saves these as they are. */
typedef struct {
    double trials, minutes;
    double most; /* the value of the key that takes the rest of the payout */
    double pairs, payout, payout_error;
    double effect, participants;
    double strength; /* a person's share of the test's squared noncentrality; 0 with no effect */
} design_score;

typedef struct {
    study_sweep grid; /* its `loaded` is the pipeline, which is never read itself */
    node *keys;       /* "design.keys" */
    size_t designs;
    size_t filled; /* the setting that may be `most` of the payout; SIZE_MAX if there is none */
    double minutes, payout, payout_error; /* the budget; the payout is NaN if nothing is paid */

    power_plan before, after;         /* on fresh draws: as written, and the winner */
    design_score *screened, *refined; /* [design] */
    size_t winner;
} design_search;

/* keys.c: reads the "design" section, whose `vary` is given. */
EVOKE_CHECKED evoke_status design_read_grid(const struct study *loaded, section *keys,
                                            design_search *search, evoke_error *error);
bool design_varies_trials(const design_search *search, size_t setting);
bool design_is_most(const design_search *search, size_t design, size_t setting);

/* The pipeline of a design, with its score's trials and `most` where it asks for the most. With no
 * trials there, those stay as they are written. */
EVOKE_CHECKED evoke_status design_tree(const design_search *search, size_t design,
                                       const design_score *score, memory_pool *pool, node **root,
                                       evoke_error *error);

/* A key's value in a design; and all of them, as "trials 90, odds 0.4". */
const char *design_value(memory_pool *pool, const design_search *search, size_t design,
                         size_t setting, const design_score *score);
const char *design_describe(memory_pool *pool, const design_search *search, size_t design,
                            const design_score *score);

/* A copy of a tree for the result folder, with paths that lead from there. */
EVOKE_CHECKED evoke_status design_relocate(const design_search *search, const node *root,
                                           node **moved, evoke_error *error);

/* search.c, in order: reads everything; sets the gap and the budget; scores the designs from
 * `first` up to `end`; and, once all are, refines the best and plays the winner afresh. */
EVOKE_CHECKED evoke_status search_read(struct study *loaded, design_search *search,
                                       evoke_error *error);
EVOKE_CHECKED evoke_status search_prepare(design_search *search, evoke_error *error);
EVOKE_CHECKED evoke_status search_screen(design_search *search, size_t first, size_t end,
                                         evoke_error *error);
EVOKE_CHECKED evoke_status search_conclude(design_search *search, evoke_error *error);

bool search_fits(const design_search *search, const design_score *score);
design_score search_score_of(const power_plan *plan);

#endif
