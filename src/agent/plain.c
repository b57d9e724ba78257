/* The plain kernel: one policy at a time, as the equations are written (methods: "State updates",
 * "Expected free energy"). It is the twin that the vector kernels are tested against. */
#include "agent/state.h"
#include "base/numbers.h"

typedef struct {
    const evoke_agent *agent;
    double *forward[EVOKE_MAX_PARTS], *backward[EVOKE_MAX_PARTS]; /* [action][from][to] */
    double *likelihood, *message, *epsilon;                       /* [state] */
    double *joint, *outcome_given_state, *outcome;
} twin;

static evoke_status lay_out(evoke_engine *engine, const evoke_agent *agent, twin *work,
                            evoke_error *error)
{
    size_t needed = 3 * agent->all_states + agent->joint_states + 2 * agent->joint_outcomes;
    for (size_t f = 0; f < agent->shape.factors; f++)
        needed += 2 * evoke_shape_size(&agent->shape, EVOKE_B, f);
    RESERVE(engine->workspace, &engine->pool, needed);
    work->agent = agent;
    work->likelihood = engine->workspace.items;
    work->message = work->likelihood + agent->all_states;
    work->epsilon = work->message + agent->all_states;
    work->joint = work->epsilon + agent->all_states;
    work->outcome_given_state = work->joint + agent->joint_states;
    work->outcome = work->outcome_given_state + agent->joint_outcomes;
    double *next = work->outcome + agent->joint_outcomes;
    for (size_t f = 0; f < agent->shape.factors; f++) {
        const size_t n = agent->shape.states[f], size = evoke_shape_size(&agent->shape, EVOKE_B, f);
        const double *M = agent->used[EVOKE_B][f];
        work->forward[f] = next;
        work->backward[f] = next + size;
        next += 2 * size;
        for (size_t slice = 0; slice < size; slice += n * n)
            for (size_t from = 0; from < n; from++)
                for (size_t to = 0; to < n; to++)
                    work->backward[f][slice + to * n + from] = M[slice + from * n + to];
        numbers_normalise(work->forward[f], M, n, size);
        numbers_normalise(work->backward[f], work->backward[f], n, size);
    }
    return EVOKE_OK;
}

/* lg of the likelihood at time j, averaged over the beliefs about every other factor. */
static void likelihood_message(const twin *work, size_t k, size_t j, size_t f)
{
    const evoke_agent *agent = work->agent;
    const size_t n = agent->shape.states[f];
    numbers_fill(work->likelihood, n, 0);
    if (j > agent->trace.epochs)
        return;
    const double *beliefs = agent_beliefs(agent, k, j);
    size_t state[EVOKE_MAX_PARTS] = {0};
    for (size_t joint = 0; joint < agent->joint_states; joint++) {
        double term = agent->evidence[j * agent->joint_states + joint];
        for (size_t other = 0; other < agent->shape.factors; other++)
            if (other != f)
                term *= beliefs[agent->first_state[other] + state[other]];
        work->likelihood[state[f]] += term;
        for (size_t e = 0; e < agent->shape.factors && ++state[e] == agent->shape.states[e]; e++)
            state[e] = 0;
    }
    for (size_t s = 0; s < n; s++)
        work->likelihood[s] = lg(work->likelihood[s]);
}

static void transition_message(const double *matrix, const double *x, size_t n, double *message)
{
    for (size_t to = 0; to < n; to++) {
        message[to] = 0;
        for (size_t from = 0; from < n; from++)
            message[to] += matrix[from * n + to] * x[from];
    }
}

/* Updates one belief in place, leaves v in `epsilon`, and returns its share of F. */
static double visit(const twin *work, size_t k, size_t j, size_t f)
{
    const evoke_agent *agent = work->agent;
    const size_t n = agent->shape.states[f], factors = agent->shape.factors;
    double *x = agent_beliefs(agent, k, j) + agent->first_state[f], *epsilon = work->epsilon;
    likelihood_message(work, k, j, f);

    if (j == 0)
        numbers_copy(work->message, agent->used[EVOKE_D][f], n);
    else
        transition_message(work->forward[f] + agent_policy_action(agent, k, j - 1, f) * n * n,
                           x - agent->all_states, n, work->message);
    for (size_t s = 0; s < n; s++)
        epsilon[s] = lg(work->message[s]) + work->likelihood[s] - lg(x[s]);

    if (j < agent_backward_limit(agent)) {
        transition_message(work->backward[f] + agent_policy_action(agent, k, j, f) * n * n,
                           x + agent->all_states, n, work->message);
        for (size_t s = 0; s < n; s++)
            epsilon[s] += lg(work->message[s]) + work->likelihood[s] - lg(x[s]);
    }

    double share = numbers_dot(x, epsilon, n) / 2;
    if (j > 0 && j + 1 < agent->trace.horizon)
        share -= (double)(factors - 1) / (double)factors * numbers_dot(x, work->likelihood, n);

    const double mean = numbers_sum(epsilon, n) / (double)n;
    for (size_t s = 0; s < n; s++) {
        epsilon[s] -= mean;
        x[s] = lg(x[s]) + epsilon[s] / agent->model->settings.tau;
    }
    numbers_softmax(x, n);
    return share;
}

static double update_states(const twin *work, size_t k)
{
    const evoke_agent *agent = work->agent;
    const size_t units = agent->trace.horizon * agent->all_states;
    double F = 0, previous = 0;
    bool paused = false;
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++) {
        const size_t record = (k * EVOKE_ITERATIONS + i) * units;
        paused = agent->model->settings.early_skip && (i == 2 || i == 3) &&
                 (paused || !(F - previous > LEAST_GAIN));
        previous = F;
        F = 0;
        if (agent->recording == EVOKE_RECORD_EVERYTHING)
            numbers_fill(agent->errors + record, units, 0);
        for (size_t j = 0; j < agent->trace.horizon && !paused; j++)
            for (size_t f = 0; f < agent->shape.factors; f++) {
                F += visit(work, k, j, f);
                if (agent->recording == EVOKE_RECORD_EVERYTHING)
                    numbers_copy(agent->errors + record + j * agent->all_states +
                                     agent->first_state[f],
                                 work->epsilon, agent->shape.states[f]);
            }
        if (agent->recording != EVOKE_RECORD_NOTHING)
            numbers_copy(agent->updates + record, agent_beliefs(agent, k, 0), units);
    }
    return F;
}

/* The mutual information between the joint state and the joint outcome. */
static double information(const twin *work)
{
    const evoke_agent *agent = work->agent;
    double *p = work->outcome_given_state, *r = work->outcome, sum = 0;
    numbers_fill(r, agent->joint_outcomes, 0);
    for (size_t s = 0; s < agent->joint_states; s++) {
        if (!(work->joint[s] > INFORMATION_FLOOR))
            continue;
        size_t filled = 1;
        p[0] = 1;
        for (size_t g = 0; g < agent->shape.modalities; g++) {
            const size_t outcomes = agent->shape.outcomes[g];
            for (size_t o = outcomes; o-- > 0;)
                for (size_t i = 0; i < filled; i++)
                    p[o * filled + i] = p[i] * agent->used[EVOKE_A][g][s * outcomes + o];
            filled *= outcomes;
        }
        for (size_t o = 0; o < filled; o++)
            if (p[o] > 0) {
                r[o] += work->joint[s] * p[o];
                sum += work->joint[s] * p[o] * log(p[o] + INFORMATION_FLOOR);
            }
    }
    for (size_t o = 0; o < agent->joint_outcomes; o++)
        if (r[o] > 0)
            sum -= r[o] * log(r[o] + INFORMATION_FLOOR);
    return sum;
}

static double expected_free_energy(const twin *work, size_t k)
{
    const evoke_agent *agent = work->agent;
    const evoke_settings *settings = &agent->model->settings;
    double G = 0;
    for (size_t j = agent->trace.epochs; j < agent->trace.horizon; j++) {
        beliefs_join(agent, agent_beliefs(agent, k, j), work->joint);
        if (settings->epistemic)
            G += information(work);
        for (size_t g = 0; g < agent->shape.modalities; g++) {
            const size_t outcomes = agent->shape.outcomes[g];
            const double *weights = settings->novelty ? agent->novelty[EVOKE_A][g] : NULL;
            for (size_t o = 0; o < outcomes; o++) {
                double predicted = 0, novelty = 0;
                for (size_t s = 0; s < agent->joint_states; s++) {
                    predicted += agent->used[EVOKE_A][g][s * outcomes + o] * work->joint[s];
                    if (weights)
                        novelty += weights[s * outcomes + o] * work->joint[s];
                }
                G += predicted * (agent->used[EVOKE_C][g][j * outcomes + o] + novelty);
            }
        }
    }
    return G;
}

/* Averages each policy's record under the epoch's final posterior. */
static void average(const evoke_agent *agent, const double *by_policy, double *averaged)
{
    const size_t t = agent->trace.epochs, units = agent->trace.horizon * agent->all_states;
    const size_t stride = agent->shape.epochs * agent->all_states;
    for (size_t i = 0; i < EVOKE_ITERATIONS; i++) {
        double *sample = averaged + (t * EVOKE_ITERATIONS + i) * stride;
        numbers_fill(sample, stride, 0);
        for (size_t live = 0; live < agent->live_count; live++) {
            const size_t k = agent->live[live];
            numbers_add(sample, by_policy + (k * EVOKE_ITERATIONS + i) * units, units,
                        agent->trace.R[t * agent->shape.policies + k]);
        }
    }
}

evoke_status infer_plain(evoke_engine *engine, evoke_agent *const *agents, size_t count,
                         evoke_error *error)
{
    for (size_t member = 0; member < count; member++) {
        evoke_agent *agent = agents[member];
        const size_t row = agent->trace.epochs * agent->shape.policies;
        twin work = {0};
        TRY(lay_out(engine, agent, &work, error));
        for (size_t live = 0; live < agent->live_count; live++) {
            const size_t k = agent->live[live];
            beliefs_reset(agent, k);
            agent->trace.F[row + k] = update_states(&work, k);
            if (agent->shape.policies > 1)
                agent->trace.G[row + k] = expected_free_energy(&work, k);
        }
        policy_add_novelty(agent);
        policy_posterior(agent);
        if (agent->recording != EVOKE_RECORD_NOTHING)
            average(agent, agent->updates, agent->trace.xn);
        if (agent->recording == EVOKE_RECORD_EVERYTHING)
            average(agent, agent->errors, agent->trace.vn);
    }
    return EVOKE_OK;
}
