/* An epoch of sophisticated inference: exact filtering, a search, and the responses drawn from
 * them.
 */
#include "agent/state.h"
#include "base/numbers.h"
#include "model/settings.h"

#include <string.h>

static const double MOST_FORECASTS = 1 << 27;

/* Those from epoch t on. One more than the steps that remain is a search to the trial's end. */
static size_t levels_from(const evoke_agent *agent, size_t t)
{
    const size_t depth = agent->model->settings.search_depth, all = agent->shape.epochs - t;
    return depth ? smaller(depth, all) : all;
}

static evoke_status lay_out(evoke_agent *agent, evoke_error *error)
{
    search_state *search = &agent->search;
    const size_t epochs = agent->shape.epochs, size = agent->joint_states,
                 moves = agent->shape.policies, levels = levels_from(agent, 0);
    if ((double)levels * (double)moves * (double)size > MOST_FORECASTS)
        return REFUSE(error,
                      "a search of %zu steps, with %zu moves and %zu joint states, would need over "
                      "1 GB; lower search_depth (N + 1 in a struct)",
                      smaller(levels, epochs - 1), moves, size);
    const struct {
        double **array;
        size_t length;
    } parts[] = {{&search->preferences, epochs * agent->all_outcomes},
                 {&search->habits, moves},
                 {&search->first_habits, moves},
                 {&search->negentropy, size},
                 {&search->beliefs, epochs * size},
                 {&search->forecasts, levels * moves * size},
                 {&search->scores, levels * moves},
                 {&search->values, epochs * size},
                 {&search->posterior, size},
                 {&search->spare[0], size},
                 {&search->spare[1], size},
                 {&search->outcomes, 2 * agent->all_outcomes},
                 {&search->marginals, epochs * agent->all_states},
                 {&search->choice, moves}};
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        length += parts[i].length;
    for (size_t f = 0; f < agent->shape.factors; f++)
        length += evoke_shape_size(&agent->shape, EVOKE_B, f);
    RESERVE(search->memory, &agent->pool, length);
    double *next = search->memory.items;
    for (size_t i = 0; i < COUNT_OF(parts); next += parts[i++].length)
        *parts[i].array = next;
    for (size_t f = 0; f < agent->shape.factors;
         next += evoke_shape_size(&agent->shape, EVOKE_B, f++))
        search->transitions[f] = next;
    return EVOKE_OK;
}

static evoke_status check_moves(const evoke_agent *agent, evoke_error *error)
{
    double *listed = agent->scratch;
    numbers_fill(listed, agent->joint_actions, 0);
    for (size_t k = 0; k < agent->shape.policies; k++) {
        double *first = listed + evoke_shape_joint_action(&agent->shape, agent_plan(agent, k, 0));
        if (*first > 0)
            return REFUSE(error, "policies %.0f and %zu are the same move; list it once", *first,
                          k + 1);
        *first = (double)k + 1;
    }
    return EVOKE_OK;
}

static void take_logs(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = search_log(values[i]);
}

static void tabulate_transitions(evoke_agent *agent, size_t f)
{
    const size_t n = agent->shape.states[f], size = evoke_shape_size(&agent->shape, EVOKE_B, f);
    double *matrices = agent->search.transitions[f];
    bool still = true;
    numbers_normalise(matrices, agent->used[EVOKE_B][f], n, size);
    for (size_t i = 0; still && i < size; i++)
        still = matrices[i] == (i % n == i / n % n);
    if (still)
        agent->search.transitions[f] = NULL;
}

static void tabulate_modality(const evoke_agent *agent, size_t g)
{
    const size_t n = agent->shape.outcomes[g];
    const double *A = agent->used[EVOKE_A][g];
    for (size_t j = 0; j < agent->shape.epochs; j++) {
        double *column =
            agent->search.preferences + j * agent->all_outcomes + agent->first_outcome[g];
        model_preferences(agent->model, g, j, agent->counts[EVOKE_C][g], column);
        take_logs(column, n);
    }
    for (size_t s = 0; s < agent->joint_states; s++)
        for (size_t i = s * n; i < (s + 1) * n; i++)
            agent->search.negentropy[s] += A[i] * search_log(A[i]);
}

/* The log prior of the move that is about to be made. Imagined moves do not gain `repeat`. */
static void weigh_habits(const evoke_agent *agent, double *scores)
{
    for (size_t k = 0; k < agent->shape.policies; k++) {
        const size_t action = evoke_shape_joint_action(&agent->shape, agent_plan(agent, k, 0));
        scores[k] = agent->search.habits[k] +
                    (action == agent->repeated ? agent->model->settings.repeat : 0);
    }
}

static double negentropy_of(const double *shares, size_t count)
{
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += shares[k] * search_log(shares[k]);
    return sum;
}

static evoke_status begin_trial(evoke_agent *agent, evoke_error *error)
{
    const evoke_shape *shape = &agent->shape;
    const search_state *search = &agent->search;
    const double *counts = agent->counts[EVOKE_E][0];
    TRY(check_moves(agent, error));
    TRY(lay_out(agent, error));
    numbers_fill(search->negentropy, agent->joint_states, 0);
    for (size_t g = 0; g < shape->modalities; g++)
        tabulate_modality(agent, g);
    for (size_t f = 0; f < shape->factors; f++)
        tabulate_transitions(agent, f);
    numbers_normalise(search->habits, counts ? counts : agent->model->arrays[EVOKE_E][0],
                      shape->policies, shape->policies);
    take_logs(search->habits, shape->policies);
    weigh_habits(agent, search->choice);
    numbers_softmax(search->choice, shape->policies);
    agent->trace.prior_w = negentropy_of(search->choice, shape->policies);
    for (size_t j = 0; j < shape->epochs; j++) {
        beliefs_join(agent, agent->trace.D, search->beliefs + j * agent->joint_states);
        for (size_t f = 0; f < shape->factors; f++)
            numbers_normalise(search->marginals + j * agent->all_states + agent->first_state[f],
                              NULL, shape->states[f], shape->states[f]);
    }
    return EVOKE_OK;
}

static void update_belief(evoke_agent *agent)
{
    const size_t t = agent->trace.epochs, size = agent->joint_states;
    double *belief = agent->search.beliefs + t * size;
    if (t > 0)
        joint_move(agent, agent->trace.u + (t - 1) * agent->shape.factors, false, belief - size,
                   belief);
    for (size_t s = 0; s < size; s++)
        belief[s] *= agent->evidence[t * size + s];
    agent->search.evidence = numbers_sum(belief, size);
    numbers_normalise(belief, belief, size, size);
}

/* From the values of the last epoch to those of this one, along the distribution function of a
 * gamma variable of shape 4. The last become these. */
static void draw_rise(double *last, const double *now, size_t count, double *samples)
{
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++) {
        const double x = (double)i, risen = 1 - exp(-x) * (1 + x + x * x / 2 + x * x * x / 6);
        for (size_t unit = 0; unit < count; unit++)
            samples[i * count + unit] = last[unit] + risen * (now[unit] - last[unit]);
    }
    numbers_copy(last, now, count);
}

static void draw_responses(const evoke_agent *agent)
{
    const evoke_inference *trace = &agent->trace;
    const size_t t = trace->epochs, first = t * EVOKE_ITERATIONS, moves = agent->shape.policies,
                 units = agent->shape.epochs * agent->all_states;
    draw_rise(agent->search.marginals, trace->Q, units, trace->xn + first * units);
    const double before = t ? trace->w[t - 1] : 0;
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++) /* w, through a kernel of e^(-i/2) */
        trace->wn[first + i] = before + (trace->w[t] - before) * expm1(-((double)i + 1) / 2) /
                                            expm1(-EVOKE_ITERATIONS / 2.0);
    if (agent->recording < EVOKE_RECORD_EVERYTHING)
        return;
    draw_rise(agent->search.choice, trace->R + t * moves, moves, trace->un + first * moves);
    numbers_fill(trace->vn + first * units, EVOKE_ITERATIONS * units, 0);
}

static evoke_status infer_one(evoke_agent *agent, evoke_error *error)
{
    const search_state *search = &agent->search;
    evoke_inference *trace = &agent->trace;
    const size_t t = trace->epochs, moves = agent->shape.policies, size = agent->joint_states,
                 levels = levels_from(agent, t);
    if (t == 0)
        TRY(begin_trial(agent, error));
    update_belief(agent);
    weigh_habits(agent, search->first_habits);
    numbers_copy(search->scores, search->first_habits, moves);
    if (t + 1 < agent->shape.epochs)
        TRY(tree_search(agent, levels, error));
    double *R = trace->R + t * moves;
    numbers_copy(trace->G + t * moves, search->scores, moves);
    numbers_copy(R, search->scores, moves);
    numbers_softmax(R, moves);
    numbers_fill(trace->F + t * moves, moves, search_log(search->evidence));
    trace->w[t] = negentropy_of(R, moves);
    if (levels > 1) {
        double *next = search->beliefs + (t + 1) * size;
        numbers_fill(next, size, 0);
        for (size_t k = 0; k < moves; k++)
            numbers_add(next, search->forecasts + k * size, size, R[k]);
    }
    trace->horizon = agent->shape.epochs;
    for (size_t j = 0; j < agent->shape.epochs; j++)
        joint_publish(agent, j, search->beliefs + j * size);
    if (agent->recording != EVOKE_RECORD_NOTHING)
        draw_responses(agent);
    return EVOKE_OK;
}

evoke_status infer_by_search(evoke_engine *engine, evoke_agent *const *agents, size_t count,
                             evoke_error *error)
{
    (void)engine;
    for (size_t i = 0; i < count; i++) {
        const evoke_status status = infer_one(agents[i], error);
        if (status != EVOKE_OK) {
            agents[i]->phase = BETWEEN_TRIALS;
            return status;
        }
    }
    return EVOKE_OK;
}
