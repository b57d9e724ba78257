#include "harness.h"

#include <evoke/play.h>

TEST(a_lower_level_keeps_its_shape)
{
    const double identity[] = {1, 0, 0, 1};
    const evoke_model lower = {.shape = {1, 1, 1, 1, {2}, {1}, {2}, false},
                               .arrays = {[EVOKE_A] = {identity}, [EVOKE_B] = {identity}},
                               .settings = evoke_settings_default()};
    evoke_model upper = lower, longer = lower;
    upper.lower = &lower;
    upper.links[0].states = (const int[]){0, 1};
    longer.shape.epochs = 2;
    const evoke_trial trial = {.model = &upper, .runs = &(evoke_trial){.model = &longer}};
    evoke_engine *engine;
    evoke_player *player;
    ASSERT_OK(evoke_engine_new(EVOKE_ISA_PLAIN, &engine, error));
    ASSERT_OK(evoke_player_of_trials(&(evoke_seat){.group = ""}, &trial, 1, &player, error));
    ASSERT_REFUSED(evoke_play(engine, &player, 1, error), "the lower level's shape cannot change");
    evoke_player_free(player);
    evoke_engine_free(engine);
}
