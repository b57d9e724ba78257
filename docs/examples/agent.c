/* One agent looks for food behind one of two doors, and its state updates become LFP and BOLD.
 *
 *     cc agent.c $(pkg-config --cflags --libs evoke) -o agent */
#include <evoke/evoke.h>
#include <stdio.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if ((call) != EVOKE_OK)                                                                    \
            goto done;                                                                             \
    } while (0)

enum { HALL, EMPTY_ROOM, FOOD_ROOM, PLACES, DOORS = 2, EPOCHS = 2, TRIALS = 20 };
enum { UNITS = EPOCHS * PLACES, SAMPLES = TRIALS * EPOCHS * EVOKE_ITERATIONS };

int main(void)
{
    /* Each group of three is one column: the first index runs fastest. */
    const double sees_place[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    const double doors[] = {0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1};
    const double likes_food[] = {0, 0, 3, 0, 0, 3}, starts_in_hall[] = {1, 0, 0};
    const evoke_model model = {
        .shape = {.factors = 1,
                  .modalities = 1,
                  .epochs = EPOCHS,
                  .policies = DOORS,
                  .states = {PLACES},
                  .actions = {DOORS},
                  .outcomes = {PLACES}},
        .arrays = {[EVOKE_A] = {sees_place},
                   [EVOKE_B] = {doors},
                   [EVOKE_C] = {likes_food},
                   [EVOKE_D] = {starts_in_hall}},
        .policies = (const int[]){0, 1},
        .settings = evoke_settings_default(),
    };
    const evoke_lfp_settings band = evoke_lfp_default();
    const evoke_balloon_constants vessels = evoke_balloon_default();
    evoke_random random = evoke_random_stream(1, "example", 0, "action");
    evoke_error error = {0};
    evoke_isa isa = EVOKE_ISA_PLAIN;
    evoke_engine *engine = NULL;
    evoke_agent *agent = NULL;
    evoke_lfp *lfp = NULL;
    double bold[SAMPLES];
    int meals = 0;

    TRY(evoke_isa_choose(&isa, &error));
    TRY(evoke_engine_new(isa, &engine, &error));
    TRY(evoke_agent_new(&model, EVOKE_RECORD_UPDATES, &agent, &error));
    TRY(evoke_lfp_new(&band, &(evoke_lfp_layout){.units = UNITS, .regions = 1}, isa, &lfp, &error));
    const evoke_inference *inferred = evoke_agent_inference(agent);
    for (int trial = 0; trial < TRIALS; trial++) {
        TRY(evoke_agent_begin(agent, EVOKE_RECORD_UPDATES, &error));
        TRY(evoke_agent_observe(agent, &(int){HALL}, &error));
        TRY(evoke_engine_infer(engine, &agent, 1, &error));
        const int door = (int)evoke_pick(inferred->P, DOORS, evoke_random_uniform(&random));
        const int room = EMPTY_ROOM + door;
        TRY(evoke_agent_act(agent, &door, &error));
        TRY(evoke_agent_observe(agent, &room, &error));
        TRY(evoke_engine_infer(engine, &agent, 1, &error));
        TRY(evoke_agent_end(agent, &error));
        TRY(evoke_lfp_push(lfp, inferred->xn, SAMPLES / TRIALS, &error));
        meals += room == FOOD_ROOM;
    }
    TRY(evoke_lfp_finish(lfp, &error));
    TRY(evoke_balloon_run(&vessels, band.step_seconds, isa,
                          &(evoke_balloon_piece){evoke_lfp_rms(lfp, 0), bold, SAMPLES, 0.5},
                          &error));
    printf("%d meals in %d trials; BOLD ends at %.4f%%\n", meals, TRIALS, bold[SAMPLES - 1]);

done:
    if (error.status != EVOKE_OK)
        fprintf(stderr, "%s\n", error.message);
    evoke_lfp_free(lfp);
    evoke_agent_free(agent);
    evoke_engine_free(engine);
    return (int)error.status;
}
