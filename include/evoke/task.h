/* Worlds that are played in episodes, and the DOOM "basic" arena among them. */
#ifndef EVOKE_TASK_H
#define EVOKE_TASK_H

#include <evoke/model.h>

typedef struct {
    int state; /* as observed after the action */
    double reward;
    int tics;  /* game time that it took */
    bool done; /* the episode is over */
} evoke_transition;

/* A world whose state is seen directly. `seed` holds all that is random in an episode's start. */
typedef struct {
    evoke_status (*reset)(void *context, uint64_t seed, int *state, evoke_error *error);
    evoke_status (*step)(void *context, int action, evoke_transition *transition,
                         evoke_error *error);
    void *context;
    const char *name; /* as a pipeline's task.world gives it */
} evoke_world;

enum { EVOKE_LEFT, EVOKE_RIGHT, EVOKE_FIRE, EVOKE_DOOM_ACTIONS };
enum { EVOKE_DOOM_MOST_TICS = 350 }; /* an episode without a kill ends then */

/* The game as measured equations. The state is 2 x position + 1 if the last action was fire, where
 * the position is that of the monster on the screen, from the left. */
typedef struct {
    size_t positions;                 /* 3 or 5 */
    double player, velocity, monster; /* sideways, in map units */
    int tics;
} evoke_arena;

/* Starts an episode with the player `offset` units to the monster's left; returns the state. */
EVOKE_API int evoke_arena_start(evoke_arena *arena, size_t positions, double offset);
EVOKE_API evoke_transition evoke_arena_step(evoke_arena *arena, int action);

/* The arena as a world, with the game's own spread of monsters. Set arena->positions first. */
EVOKE_API evoke_world evoke_arena_world(evoke_arena *arena);

/* The best action in a state: step towards the monster, then fire. */
EVOKE_API int evoke_arena_best_action(size_t positions, int state);

#endif
