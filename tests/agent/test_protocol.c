/* Driving an agent by hand: the order of the steps, what it learns, and each refusal. */
#include "harness.h"

#include <evoke/agent.h>
#include <math.h>

static const double identity[] = {1, 0, 0, 1}, moves[] = {1, 0, 1, 0, 0, 1, 0, 1},
                    ones[] = {1, 1, 1, 1, 1, 1, 1, 1};
static const int both_actions[] = {0, 1}, first = 0, second = 1;

static evoke_model two_states(void)
{
    return (evoke_model){.shape = {1, 1, 2, 2, {2}, {2}, {2}, false},
                         .arrays = {[EVOKE_A] = {identity}, [EVOKE_B] = {moves}},
                         .policies = both_actions,
                         .settings = evoke_settings_default()};
}

static void infer(evoke_agent *agent, int outcome, evoke_error *error)
{
    evoke_engine *engine;
    ASSERT_OK(evoke_engine_new(EVOKE_ISA_PORTABLE, &engine, error));
    ASSERT_OK(evoke_agent_observe(agent, &outcome, error));
    ASSERT_OK(evoke_engine_infer(engine, &agent, 1, error));
    evoke_engine_free(engine);
}

static evoke_agent *after_first_epoch(const evoke_model *model, evoke_error *error)
{
    evoke_agent *agent;
    ASSERT_OK(evoke_agent_new(model, EVOKE_RECORD_NOTHING, &agent, error));
    ASSERT_OK(evoke_agent_begin(agent, EVOKE_RECORD_NOTHING, error));
    infer(agent, 0, error);
    return agent;
}

TEST(steps_out_of_order_are_refused)
{
    const evoke_model model = two_states();
    evoke_agent *agent;
    evoke_engine *engine;
    ASSERT_OK(evoke_engine_new(EVOKE_ISA_PLAIN, &engine, error));
    ASSERT_OK(evoke_agent_new(&model, EVOKE_RECORD_NOTHING, &agent, error));
    ASSERT_REFUSED(evoke_agent_observe(agent, &first, error), "must first begin a trial");
    ASSERT_REFUSED(evoke_agent_begin(agent, EVOKE_RECORD_UPDATES, error), "not made to record");
    ASSERT_OK(evoke_agent_begin(agent, EVOKE_RECORD_NOTHING, error));
    ASSERT_REFUSED(evoke_engine_infer(engine, &agent, 1, error), "must first observe");
    ASSERT_REFUSED(evoke_agent_end(agent, error), "must first observe and infer");
    ASSERT_REFUSED(evoke_agent_act(agent, &first, error), "must first observe");
    ASSERT_REFUSED(evoke_agent_observe(agent, &(int){2}, error), "has no outcome 2");
    ASSERT_REFUSED(evoke_agent_observe_weights(agent, (double[]){NAN, 0}, error),
                   "must be from 0 to 1");
    infer(agent, 0, error);
    ASSERT_REFUSED(evoke_agent_act(agent, &(int){2}, error), "has no action 2");
    ASSERT_OK(evoke_agent_act(agent, &second, error));
    infer(agent, 1, error);
    ASSERT_REFUSED(evoke_agent_act(agent, &first, error), "no action in a trial's last epoch");
    evoke_model longer = model;
    longer.shape.epochs = 3;
    ASSERT_REFUSED(evoke_agent_set_model(agent, &longer, error), "cannot change between trials");
    evoke_agent_free(agent);
    evoke_engine_free(engine);
}

TEST(a_missed_response_teaches_no_transition_and_an_unseen_outcome_no_likelihood)
{
    evoke_model model = two_states();
    model.counts[EVOKE_A][0] = model.counts[EVOKE_B][0] = ones;
    evoke_agent *agent = after_first_epoch(&model, error);
    ASSERT_OK(evoke_agent_act(agent, NULL, error));
    infer(agent, -1, error);
    ASSERT_OK(evoke_agent_end(agent, error));
    ck_assert_double_eq(harness_distance(evoke_agent_counts(agent, EVOKE_B, 0), ones, 8), 0);
    ck_assert_double_lt(
        harness_distance(evoke_agent_counts(agent, EVOKE_A, 0), (double[]){1.5, 1, 1.5, 1}, 4),
        1e-12);
    evoke_agent_free(agent);
}

TEST_EACH(moving_policies_learn_habits_from_the_epochs_with_a_choice, 2)
{
    evoke_model model = two_states();
    model.shape.moving = true;
    model.counts[EVOKE_E][0] = ones;
    model.arrays[EVOKE_C][0] = (const double[]){0, 2, 0, 2};
    model.settings.defects = index ? EVOKE_SPM_E_MOVING : 0;
    evoke_agent *agent = after_first_epoch(&model, error);
    const double chosen = evoke_agent_inference(agent)->R[1];
    ck_assert_double_gt(chosen, 0.8);
    ASSERT_OK(evoke_agent_act(agent, &second, error));
    infer(agent, 1, error);
    ASSERT_OK(evoke_agent_end(agent, error));
    ck_assert_double_eq_tol(evoke_agent_counts(agent, EVOKE_E, 0)[1], 1 + (index ? 0.5 : chosen),
                            1e-12);
    evoke_agent_free(agent);
}

TEST(wrong_models_are_refused)
{
    evoke_model model = two_states(), lower = two_states();
    model.arrays[EVOKE_B][0] = NULL;
    ASSERT_REFUSED(evoke_model_check(&model, error), "neither B{1} nor b{1}");
    model = two_states();
    model.policies = NULL;
    ASSERT_REFUSED(evoke_model_check(&model, error), "no policies");
    model.policies = (const int[]){0, 2};
    ASSERT_REFUSED(evoke_model_check(&model, error), "policy 2 takes action 3 of factor 1");
    model = two_states();
    model.settings.omega = 2;
    ASSERT_REFUSED(evoke_model_check(&model, error), "omega is 2");
    model = two_states();
    model.shape.states[0] = 1 << 21;
    ASSERT_REFUSED(evoke_model_check(&model, error), "2097152 joint states");
    model.shape.states[0] = 1 << 15;
    ASSERT_REFUSED(evoke_model_check(&model, error), "GB and the limit is 4 GB");
    model = two_states();
    model.lower = &lower;
    model.links[0].states = (const int[]){0, 2};
    ASSERT_REFUSED(evoke_model_check(&model, error), "outcome 2 of modality 1 has no state");
    model.links[0].factor = 1;
    ASSERT_REFUSED(evoke_model_check(&model, error), "lower factor 2 must exist");
    lower.lower = &model;
    ASSERT_REFUSED(evoke_model_check(&model, error), "third level");
}
