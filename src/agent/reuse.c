/* Reuse: what an engine has worked out once, it copies (docs/architecture.md, "Reuse").
 *
 * A chain depends on B, D, tau, erp and the evidence so far. Those make a *history*, which holds
 * the chains that have met it, whatever their agents prefer. A *verdict* on a history adds C, E,
 * the precision and the live policies, and holds G, R, w and the averaged updates. Keys are
 * compared whole, and a copy has the bytes that the kernel would give, so reuse changes only the
 * time. */
#include "agent/state.h"
#include "base/numbers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A trial that has been new for so many epochs is unlikely to be met again in full. */
enum { MOST_NEW_EPOCHS = 4 };

_Static_assert(sizeof(evoke_settings) <= 152, "if inference reads the new setting, key it here");

#define PIECE(values, count) ((memo_piece){values, (count) * sizeof *(values)})

/* Names mean something only to the engine that gave them. Agents keep its token alive, so that no
 * later engine can have the same one. */
struct reuse_token {
    atomic_size_t holders;
};

/* A chain or a verdict. The first agent to want it fills it, and others may then copy it. */
struct kept_result {
    uint64_t round; /* in which that agent took it on */
    bool filled;
    double values[];
};

void reuse_release(reuse_token *token)
{
    if (token && atomic_fetch_sub(&token->holders, 1) == 1)
        free(token);
}

/* Verdicts without updates are small and soon stale, and would push out what is worth more. */
void reuse_set_limit(engine_memory *memory, size_t bytes)
{
    memory->limit = bytes;
    memo_reset(&memory->histories, bytes / 16 * 7);
    memo_reset(&memory->verdicts, bytes / 16);
    memo_reset(&memory->recorded_verdicts, bytes / 2);
}

static bool holds_token(engine_memory *memory, agent_memory *own)
{
    if (!memory->token && (memory->token = malloc(sizeof *memory->token)))
        atomic_init(&memory->token->holders, 1);
    if (memory->token && own->token != memory->token) {
        reuse_release(own->token);
        atomic_fetch_add(&memory->token->holders, 1);
        own->token = memory->token;
        own->history = own->layout = 0;
        memset(own->arrays, 0, sizeof own->arrays);
    }
    return memory->token;
}

static bool learns(const evoke_agent *agent, evoke_kind kind)
{
    return agent->learned_parts[kind] != 0;
}

/* The name of all the arrays of a kind, as the trial uses them. */
static memo_name name_arrays(memo *table, evoke_agent *agent, evoke_kind kind,
                             memo_admission admission)
{
    memo_name *name = &agent->memory.arrays[kind];
    if (*name)
        return *name;
    const size_t parts = evoke_shape_parts(&agent->shape, kind);
    memo_piece key[EVOKE_MAX_PARTS];
    for (size_t part = 0; part < parts; part++)
        key[part] = PIECE(agent->used[kind][part], evoke_shape_size(&agent->shape, kind, part));
    return *name = memo_find(table, key, parts, 0, admission).name;
}

static memo_name name_layout(memo *table, evoke_agent *agent)
{
    const evoke_shape *shape = &agent->shape;
    if (agent->memory.layout)
        return agent->memory.layout;
    const size_t sizes[] = {shape->factors, shape->modalities, shape->epochs, shape->policies,
                            shape->moving};
    const memo_piece key[] = {
        PIECE(sizes, COUNT_OF(sizes)), PIECE(shape->states, shape->factors),
        PIECE(shape->actions, shape->factors), PIECE(shape->outcomes, shape->modalities),
        PIECE(agent->model->policies, shape->policies * evoke_shape_steps(shape) * shape->factors)};
    return agent->memory.layout = memo_find(table, key, COUNT_OF(key), 0, MEMO_AT_ONCE).name;
}

/* What is learned seldom recurs, except where one record is replayed many times. */
static memo_admission admission_of(const evoke_agent *agent, evoke_kind kind)
{
    return learns(agent, kind) ? MEMO_IF_SEEN_BEFORE : MEMO_AT_ONCE;
}

/* The history before any outcome. A learned A is left out: the evidence stands for it. */
static memo_name name_premises(memo *table, evoke_agent *agent)
{
    agent_memory *own = &agent->memory;
    const evoke_settings *settings = &agent->model->settings;
    const memo_name transitions = name_arrays(table, agent, EVOKE_B, admission_of(agent, EVOKE_B));
    if (!transitions || !name_layout(table, agent))
        return 0;
    if (!learns(agent, EVOKE_A))
        name_arrays(table, agent, EVOKE_A, MEMO_AT_ONCE);
    /* Each chain's updates are 16 times its beliefs: too much, if they last one trial only. */
    own->keeps_updates = agent->recording == EVOKE_RECORD_UPDATES && !learns(agent, EVOKE_B);
    const uint64_t names[] = {own->layout, transitions, own->arrays[EVOKE_A],
                              4U * own->keeps_updates + 2U * settings->early_skip +
                                  settings->epistemic};
    const double steps[] = {settings->tau, settings->erp};
    const memo_piece key[] = {PIECE(names, COUNT_OF(names)), PIECE(steps, COUNT_OF(steps)),
                              PIECE(agent->trace.D, agent->all_states)};
    return memo_find(table, key, COUNT_OF(key), 0, admission_of(agent, EVOKE_D)).name;
}

/* Once the table is full, a history that has come only once would push out one that recurs. A
 * learned B has come twice already, and its histories are soon stale. */
static memo_admission admit_epoch(const memo *table, const evoke_agent *agent)
{
    if (agent->memory.new_epochs >= MOST_NEW_EPOCHS)
        return MEMO_NEVER;
    return memo_is_full(table) && agent->trace.epochs > 0 && !learns(agent, EVOKE_B)
               ? MEMO_IF_SEEN_BEFORE
               : admission_of(agent, EVOKE_A);
}

/* Extends the agent's history by this epoch. Returns its chains, [policy], or null. */
static kept_result **find_history(memo *table, evoke_agent *agent)
{
    agent_memory *own = &agent->memory;
    const size_t t = agent->trace.epochs, factors = agent->shape.factors,
                 size = agent->shape.policies * sizeof(kept_result *);
    if (t == 0)
        own->history = name_premises(table, agent);
    if (!own->history || own->epochs != t) /* another engine may have inferred an epoch */
        return NULL;
    own->epochs++;
    const uint64_t names[] = {own->history, agent->trace.horizon};
    const memo_piece key[] = {
        PIECE(names, COUNT_OF(names)),
        own->arrays[EVOKE_A]
            ? PIECE(agent->trace.O + t * agent->all_outcomes, agent->all_outcomes)
            : PIECE(agent->evidence + t * agent->joint_states, agent->joint_states),
        agent->shape.moving && t > 0 ? PIECE(agent->trace.u + (t - 1) * factors, factors)
                                     : (memo_piece){0}};
    const memo_entry found = memo_find(table, key, COUNT_OF(key), size, admit_epoch(table, agent));
    own->history = found.name;
    own->new_epochs += found.is_new;
    return found.is_new ? memset(found.payload, 0, size) : found.payload;
}

/* Part of an agent that a kept result stands for. */
typedef struct {
    double *values;
    size_t count;
} span;
enum { SPANS = 6 };

static void chain_spans(const evoke_agent *agent, size_t k, span spans[SPANS])
{
    const size_t updates = agent->memory.keeps_updates ? agent_history_size(agent) : 0;
    spans[0] = (span){agent->trace.F + agent->trace.epochs * agent->shape.policies + k, 1};
    spans[1] = (span){agent->epistemic + k, 1};
    spans[2] = (span){agent_beliefs(agent, k, 0), agent->trace.horizon * agent->all_states};
    spans[3] = (span){updates ? agent->updates + k * updates : NULL, updates};
    spans[4] = spans[5] = (span){0};
}

static void verdict_spans(evoke_agent *agent, span spans[SPANS])
{
    const evoke_inference *trace = &agent->trace;
    const size_t t = trace->epochs, policies = agent->shape.policies,
                 samples = agent->recording == EVOKE_RECORD_UPDATES ? EVOKE_ITERATIONS : 0,
                 rates = samples * agent->shape.epochs * agent->all_states;
    spans[0] = (span){trace->G + t * policies, policies};
    spans[1] = (span){trace->R + t * policies, policies};
    spans[2] = (span){trace->w + t, 1};
    spans[3] = (span){&agent->precision_rate, 1};
    spans[4] = (span){trace->wn + t * samples, samples};
    spans[5] = (span){rates ? trace->xn + t * rates : NULL, rates};
}

static size_t size_of(const span spans[SPANS])
{
    size_t size = sizeof(kept_result);
    for (size_t i = 0; i < SPANS && spans[i].count; i++)
        size += spans[i].count * sizeof(double);
    return size;
}

static inline void transfer(const span spans[SPANS], kept_result *kept, bool keep)
{
    double *next = kept->values;
#pragma GCC unroll 6
    for (size_t i = 0; i < SPANS; i++) {
        if (spans[i].count == 0)
            break;
        memcpy(keep ? next : spans[i].values, keep ? spans[i].values : next,
               spans[i].count * sizeof(double));
        next += spans[i].count;
    }
    kept->filled = true;
}

/* Whether it is filled, or will be in this round. If not, the caller has taken that on. */
static bool is_provided(kept_result *kept, uint64_t round)
{
    if (kept->filled || kept->round == round)
        return true;
    kept->round = round;
    return false;
}

static kept_result *find_verdict(engine_memory *memory, evoke_agent *agent)
{
    const evoke_settings *settings = &agent->model->settings;
    if (!agent->memory.arrays[EVOKE_A])
        return NULL;
    for (size_t i = 0; agent->any_revived && i < agent->live_count; i++)
        if (agent->revived[agent->live[i]])
            return NULL;
    const uint64_t names[] = {
        agent->memory.history,
        name_arrays(&memory->verdicts, agent, EVOKE_C, admission_of(agent, EVOKE_C)),
        name_arrays(&memory->verdicts, agent, EVOKE_E, admission_of(agent, EVOKE_E)),
        (uint64_t)agent->learned_parts[EVOKE_B] << 32 | agent->learned_parts[EVOKE_D],
        (uint64_t)settings->defects << 2 | 2U * settings->fixed_precision | settings->novelty};
    if (!names[1] || !names[2])
        return NULL;
    const double rates[] = {agent->precision_rate, settings->beta};
    memo_piece key[3 + EVOKE_MAX_PARTS];
    size_t pieces = 0;
    key[pieces++] = PIECE(names, COUNT_OF(names));
    key[pieces++] = PIECE(rates, COUNT_OF(rates));
    key[pieces++] =
        PIECE(agent->live, agent->live_count < agent->shape.policies ? agent->live_count : 0);
    for (size_t f = 0; f < agent->shape.factors; f++) /* D is normalised; its novelty is not */
        if (agent->counts[EVOKE_D][f])
            key[pieces++] = PIECE(agent->novelty[EVOKE_D][f], agent->shape.states[f]);
    span spans[SPANS];
    verdict_spans(agent, spans);
    const memo_entry found = memo_find(
        agent->recording == EVOKE_RECORD_UPDATES ? &memory->recorded_verdicts : &memory->verdicts,
        key, pieces, size_of(spans), MEMO_AT_ONCE);
    if (found.is_new)
        *(kept_result *)found.payload = (kept_result){0};
    return found.payload;
}

static void plan_chains(engine_memory *memory, evoke_agent *agent)
{
    agent_memory *own = &agent->memory;
    const bool lacks_updates =
        own->judges && agent->recording == EVOKE_RECORD_UPDATES && !own->keeps_updates;
    for (size_t i = 0; i < agent->live_count; i++) {
        const size_t k = agent->live[i];
        if (!own->chains || agent->revived[k]) {
            agent->tasks[k] = CHAIN_SWEEP;
            continue;
        }
        if (!own->chains[k]) {
            span spans[SPANS];
            chain_spans(agent, k, spans);
            own->chains[k] = memo_take(&memory->histories, size_of(spans));
            if (own->chains[k])
                *own->chains[k] = (kept_result){0};
        }
        const bool copied =
            own->chains[k] && is_provided(own->chains[k], memory->round) && !lacks_updates;
        agent->tasks[k] = !copied ? CHAIN_SWEEP : own->judges ? CHAIN_SCORE : CHAIN_IDLE;
        memory->chains_copied += copied;
    }
}

void reuse_plan(engine_memory *memory, evoke_agent *const *agents, size_t count)
{
    memory->round++;
    memo_start_round(&memory->histories);
    memo_start_round(&memory->verdicts);
    memo_start_round(&memory->recorded_verdicts);
    for (size_t member = 0; member < count; member++) {
        evoke_agent *agent = agents[member];
        agent_memory *own = &agent->memory;
        own->chains = NULL;
        if (memory->limit && agent->recording != EVOKE_RECORD_EVERYTHING &&
            holds_token(memory, own))
            own->chains = find_history(&memory->histories, agent);
        own->verdict = own->chains ? find_verdict(memory, agent) : NULL;
        own->judges = !own->verdict || !is_provided(own->verdict, memory->round);
        memset(agent->tasks, CHAIN_IDLE, agent->shape.policies);
        plan_chains(memory, agent);
        memory->chains += agent->live_count;
    }
}

/* An agent that takes a result on comes before any that waits for it, so one pass serves both. */
void reuse_share_chains(evoke_agent *const *agents, size_t count)
{
    for (size_t member = 0; member < count; member++) {
        const evoke_agent *agent = agents[member];
        for (size_t i = 0; agent->memory.chains && i < agent->live_count; i++) {
            const size_t k = agent->live[i];
            kept_result *kept = agent->memory.chains[k];
            const bool swept = agent->tasks[k] == CHAIN_SWEEP;
            if (swept && (!kept || kept->filled || agent->revived[k]))
                continue;
            span spans[SPANS];
            chain_spans(agent, k, spans);
            spans[3].count *= swept || agent->memory.judges; /* only averaging reads the updates */
            transfer(spans, kept, swept);
        }
    }
}

/* A verdict whose precision failed is not kept, and fails for all who wait for it. */
void reuse_share_verdicts(evoke_agent *const *agents, size_t count)
{
    for (size_t member = 0; member < count; member++) {
        evoke_agent *agent = agents[member];
        const agent_memory *own = &agent->memory;
        if (!own->verdict)
            continue;
        agent->precision_failed |= !own->judges && !own->verdict->filled;
        if (agent->precision_failed)
            continue;
        span spans[SPANS];
        verdict_spans(agent, spans);
        transfer(spans, own->verdict, own->judges);
    }
}
