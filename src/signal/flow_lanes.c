/* Whole steps of the balloon model, with a member in each lane. balloon.c has the equations.
 *
 * A step is that of GSL's rk2, Kutta's third-order rule. The two powers in the equations change
 * slowly, so each is a Taylor series about a recent value, which moves when it is left behind.
 * Each evaluation waits for the last, so several vectors of members take them by turns. */
#include "base/lanes.h"
#include "base/numbers.h"
#include "signal/flow.h"

#include <stddef.h>

enum { TERMS = 8, CHUNK = 128, EVALUATIONS = 3, TOGETHER = 4 };
#define RADIUS (1.0 / 16) /* of a power's logarithm: the first term left out is under 1e-13 */

typedef struct {
    lanes centre, radius, terms[TERMS];
} series;

typedef struct {
    lanes of[BALLOON_VARIABLES];
} variables;

/* s and f are linear, so all that a step does to them is a sum of s and of its derivative. */
typedef struct {
    lanes of_s, of_slope;
} linear;

typedef struct {
    lanes kappa, gamma, stiffness, log_unused, odds_of_unused, k[3];
    lanes transits; /* a step's length over tau */
    linear f_at[EVALUATIONS];
    linear next[2], weighed_bend[2]; /* of s and f */
    variables weights;
    series washout;    /* v^(1/alpha - 1), in v; times the transits */
    series extraction; /* (1 - (1 - E0)^(1/f)) / E0, in 1/f */
} balloons;

INLINE lanes magnitude(lanes x)
{
    return (lanes)((lane_mask)x & INT64_MAX);
}

/* At d from its centre. */
INLINE lanes series_at(const series *power, lanes d)
{
    const lanes *c = power->terms, d2 = d * d;
    return ((c[0] + d * c[1]) + d2 * (c[2] + d * c[3])) +
           (d2 * d2) * ((c[4] + d * c[5]) + d2 * (c[6] + d * c[7]));
}

INLINE lane_mask strays(const series *power, lanes x)
{
    return (lane_mask)(magnitude(x - power->centre) > power->radius);
}

/* Never inlined, so that every series comes from the same instructions. */
static __attribute__((noinline)) void centre_series(balloons *b, lanes v, lanes per_f)
{
    lanes washout = b->transits * lanes_exp(b->stiffness * lanes_log(v)),
          unused = lanes_exp(b->log_unused * (per_f - 1));
    b->washout.centre = v;
    b->washout.radius = RADIUS * v / lanes_max(b->stiffness, lanes_all(2));
    b->washout.terms[0] = washout;
    b->extraction.centre = per_f;
    b->extraction.radius = -RADIUS / b->log_unused;
    b->extraction.terms[0] = 1 + b->odds_of_unused * (1 - unused);
    const lanes per_v = 1 / v;
    for (int n = 1; n < TERMS; n++) {
        washout *= (b->stiffness - (double)(n - 1)) * per_v * (1.0 / n);
        unused *= b->log_unused * (1.0 / n);
        b->washout.terms[n] = washout;
        b->extraction.terms[n] = -b->odds_of_unused * unused;
    }
}

/* With y = (s, f) and y' = J y + the drive, a step of h adds h y' + h^2 J y' / 2 + h^3 J^2 y' / 6.
 * The last term is its error. */
static void expand_linear_part(balloons *b, lanes h)
{
    const lanes zero = {0}, kappa = b->kappa, gamma = b->gamma, h2 = h * h, h3 = h2 * h;
    const linear first[] = {{zero, h}, {h, zero}},
                 second[] = {{-h2 * gamma, -h2 * kappa}, {zero, h2}},
                 third[] = {{h3 * kappa * gamma, h3 * (kappa * kappa - gamma)},
                            {-h3 * gamma, -h3 * kappa}};
    b->f_at[1] = (linear){h / 2, zero};
    b->f_at[2] = (linear){h, h2};
    for (int i = SIGNAL; i <= INFLOW; i++) {
        b->next[i] = (linear){first[i].of_s + second[i].of_s / 2 + third[i].of_s / 6,
                              first[i].of_slope + second[i].of_slope / 2 + third[i].of_slope / 6};
        b->weighed_bend[i] =
            (linear){b->weights.of[i] * third[i].of_s, b->weights.of[i] * third[i].of_slope};
    }
}

INLINE lanes moved(lanes from, linear by, lanes s, lanes slope)
{
    return (from + by.of_s * s) + by.of_slope * slope;
}

/* A step in progress. The changes are derivatives, times its length. */
typedef struct {
    variables from;
    lanes slope, v_change[EVALUATIONS];
    lanes inflow[EVALUATIONS], extraction[EVALUATIONS], washout[EVALUATIONS];
} step;

INLINE void begin_step(balloons *b, step *own, lanes drive, lane_mask live)
{
    const lanes *y = own->from.of, per_f = 1 / y[INFLOW];
    const lane_mask far = live & (strays(&b->washout, y[VOLUME]) | strays(&b->extraction, per_f));
    if (__builtin_expect(lanes_any(far), false))
        centre_series(b, lanes_select(far, y[VOLUME], b->washout.centre),
                      lanes_select(far, per_f, b->extraction.centre));
    own->slope = (drive - b->kappa * y[SIGNAL]) - b->gamma * (y[INFLOW] - 1);
}

/* Where an evaluation is made: at the start, the middle and the end. */
INLINE lanes point_of(int at, lanes start, const lanes *changes)
{
    return at == 0   ? start
           : at == 1 ? start + 0.5 * changes[0]
                     : (start - changes[0]) + 2 * changes[1];
}

/* Nothing waits for q, so it is left to the end. */
INLINE void evaluate(const balloons *b, step *own, int at)
{
    const lanes *y = own->from.of;
    const lanes f = at ? moved(y[INFLOW], b->f_at[at], y[SIGNAL], own->slope) : y[INFLOW],
                v_off = point_of(at, y[VOLUME] - b->washout.centre, own->v_change);
    own->inflow[at] = b->transits * f;
    own->washout[at] = series_at(&b->washout, v_off);
    own->v_change[at] = own->inflow[at] - (b->washout.centre + v_off) * own->washout[at];
    own->extraction[at] = series_at(&b->extraction, 1 / f - b->extraction.centre);
}

/* Gives the lanes whose error is small enough. */
INLINE lane_mask end_step(const balloons *b, const step *own, variables *next)
{
    const lanes zero = {0}, *y = own->from.of, *dv = own->v_change;
    const lanes s = y[SIGNAL], slope = own->slope;
    lanes dq[EVALUATIONS];
#pragma GCC unroll 3
    for (int at = 0; at < EVALUATIONS; at++)
        dq[at] =
            own->inflow[at] * own->extraction[at] - point_of(at, y[DEOXY], dq) * own->washout[at];
    const lanes v_bend = (dv[0] - 2 * dv[1]) + dv[2], q_bend = (dq[0] - 2 * dq[1]) + dq[2];
    *next = (variables){
        {moved(s, b->next[SIGNAL], s, slope), moved(y[INFLOW], b->next[INFLOW], s, slope),
         (y[VOLUME] + dv[1]) + 1.0 / 6 * v_bend, (y[DEOXY] + dq[1]) + 1.0 / 6 * q_bend}};
    const lanes misfit = magnitude(moved(zero, b->weighed_bend[SIGNAL], s, slope)) +
                         magnitude(moved(zero, b->weighed_bend[INFLOW], s, slope)) +
                         b->weights.of[VOLUME] * magnitude(v_bend) +
                         b->weights.of[DEOXY] * magnitude(q_bend);
    /* A bend is six times the error. */
    return (lane_mask)(misfit <= 6) & (lane_mask)(next->of[INFLOW] > 0);
}

INLINE lanes bold_of(const balloons *b, variables y)
{
    const lanes v = y.of[VOLUME], q = y.of[DEOXY];
    return b->k[0] * (1 - q) + b->k[1] * (1 - q / v) + b->k[2] * (1 - v);
}

/* Members that share the lanes. Spare lanes copy the last, and their results are dropped. */
typedef struct {
    balloon_member *members;
    const evoke_balloon_piece *pieces;
    size_t count;
    flow_finisher *finish;
    void *context;
    balloons constants;
    variables state;
    lanes gains;
    lanes due, left;    /* the whole steps of this sample that are the kernel's, and that are not */
    lanes chunk[CHUNK]; /* drives, which BOLD replaces */
} member_group;

static lanes field_at(const member_group *group, size_t offset)
{
    lanes values = {0};
    for (size_t lane = 0; lane < LANES; lane++) {
        const char *member = (const char *)&group->members[smaller(lane, group->count - 1)];
        values[lane] = *(const double *)(const void *)(member + offset);
    }
    return values;
}

#define FIELD(name) field_at(group, offsetof(balloon_member, name))
#define FIELDS(name)                                                                               \
    {                                                                                              \
        {                                                                                          \
            FIELD(name[0]), FIELD(name[1]), FIELD(name[2]), FIELD(name[3])                         \
        }                                                                                          \
    }

static void store_state(member_group *group)
{
    for (size_t lane = 0; lane < group->count; lane++)
        for (int i = 0; i < BALLOON_VARIABLES; i++)
            group->members[lane].state[i] = group->state.of[i][lane];
}

/* Says whose steps this sample's are. Returns the last sample of which that is known. */
static size_t share_out(member_group *group, size_t sample)
{
    size_t last = SIZE_MAX;
    for (size_t lane = 0; lane < LANES; lane++) {
        const size_t m = smaller(lane, group->count - 1), samples = group->pieces[m].samples;
        const balloon_member *member = &group->members[m];
        const double steps = sample < samples ? member->steps : 0;
        group->due[lane] = member->stride == 1 ? steps : 0;
        group->left[lane] = steps - group->due[lane];
        if (sample < samples)
            last = smaller(last, member->stride == 1 ? samples - 1 : sample);
    }
    return last;
}

static bool finish_sample(member_group *group, size_t sample, lanes drive)
{
    if (!lanes_any((lane_mask)(group->left > 0)))
        return true;
    store_state(group);
    for (size_t lane = 0; lane < group->count; lane++) {
        balloon_member *member = &group->members[lane];
        member->drive = drive[lane];
        member->left = group->left[lane];
        if (member->left > 0 && !group->finish(group->context, member, sample))
            return false;
    }
    group->state = (variables)FIELDS(state);
    return true;
}

/* Ends a step that `done` others of its sample came before. False if some lane must leave it. */
INLINE bool take_step(member_group *group, step *own, double done)
{
    variables next;
    const lane_mask live = (lane_mask)(group->due > done),
                    taken = live & end_step(&group->constants, own, &next);
    /* A branch, so that the next step need not wait for this one's verdict. */
    if (__builtin_expect(!lanes_any(~taken), true)) {
        own->from = next;
        return true;
    }
    for (int i = 0; i < BALLOON_VARIABLES; i++)
        own->from.of[i] = lanes_select(taken, next.of[i], own->from.of[i]);
    const lane_mask failed = live & ~taken;
    group->left = lanes_select(failed, group->due - done, group->left);
    group->due = lanes_select(failed, lanes_all(0), group->due);
    return !lanes_any(failed);
}

/* Takes `width` groups through their chunks, which start at sample `start`. */
INLINE bool flow_chunk(member_group *groups, size_t width, size_t start, size_t count,
                       int most_steps)
{
    step steps[TOGETHER];
    for (size_t g = 0; g < width; g++)
        steps[g].from = groups[g].state;
    for (size_t i = 0, last = 0; i < count; i++) {
        if (i == 0 || start + i > last) {
            last = SIZE_MAX;
            for (size_t g = 0; g < width; g++)
                last = smaller(last, share_out(&groups[g], start + i));
        }
        lanes drive[TOGETHER];
        for (size_t g = 0; g < width; g++) {
            drive[g] = groups[g].gains * groups[g].chunk[i];
            groups[g].chunk[i] = bold_of(&groups[g].constants, steps[g].from);
        }
        for (int done = 0; done < most_steps; done++) {
            for (size_t g = 0; g < width; g++)
                begin_step(&groups[g].constants, &steps[g], drive[g],
                           (lane_mask)(groups[g].due > (double)done));
#pragma GCC unroll 3
            for (int at = 0; at < EVALUATIONS; at++)
                for (size_t g = 0; g < width; g++)
                    evaluate(&groups[g].constants, &steps[g], at);
            for (size_t g = 0; g < width; g++)
                if (!take_step(&groups[g], &steps[g], done))
                    last = start + i;
        }
        for (size_t g = 0; start + i == last && g < width; g++) {
            groups[g].state = steps[g].from;
            if (!finish_sample(&groups[g], start + i, drive[g]))
                return false;
            steps[g].from = groups[g].state;
        }
    }
    for (size_t g = 0; g < width; g++)
        groups[g].state = steps[g].from;
    return true;
}

static void open_group(member_group *group)
{
    group->constants = (balloons){FIELD(kappa),
                                  FIELD(gamma),
                                  FIELD(stiffness),
                                  FIELD(log_unused),
                                  FIELD(odds_of_unused),
                                  {FIELD(k[0]), FIELD(k[1]), FIELD(k[2])},
                                  FIELD(step_seconds) * FIELD(per_tau),
                                  .weights = FIELDS(weights)};
    expand_linear_part(&group->constants, FIELD(step_seconds));
    centre_series(&group->constants, FIELD(centre[0]), FIELD(centre[1]));
    group->state = (variables)FIELDS(state);
    for (size_t lane = 0; lane < LANES; lane++)
        group->gains[lane] = group->pieces[smaller(lane, group->count - 1)].gain;
}

static void close_group(member_group *group)
{
    store_state(group);
    for (size_t lane = 0; lane < group->count; lane++) {
        group->members[lane].centre[0] = group->constants.washout.centre[lane];
        group->members[lane].centre[1] = group->constants.extraction.centre[lane];
    }
}

/* How many samples from `start` on every piece has, up to a chunk. */
static size_t shared_samples(const member_group *group, size_t start)
{
    size_t end = start + CHUNK;
    for (size_t lane = 0; lane < group->count; lane++)
        end = smaller(end, larger(group->pieces[lane].samples, start));
    return end - start;
}

static void load_chunk(member_group *group, size_t start)
{
    const size_t shared = shared_samples(group, start);
    const double *drives[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        const evoke_balloon_piece *piece = &group->pieces[smaller(lane, group->count - 1)];
        drives[lane] = shared ? piece->drive + start : NULL;
        for (size_t i = shared; i < CHUNK; i++)
            group->chunk[i][lane] = start + i < piece->samples ? piece->drive[start + i] : 0;
    }
    lanes_gather(group->chunk, drives, shared);
}

static void store_chunk(const member_group *group, size_t start)
{
    const size_t shared = shared_samples(group, start);
    double *bolds[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        const evoke_balloon_piece *piece = &group->pieces[smaller(lane, group->count - 1)];
        bolds[lane] = shared ? piece->bold + start : NULL;
        for (size_t i = shared; i < CHUNK && start + i < piece->samples; i++)
            piece->bold[start + i] = group->chunk[i][lane];
    }
    lanes_scatter(bolds, group->chunk, shared);
}

static bool flow_groups(member_group *groups, size_t width)
{
    size_t longest = 0;
    int most_steps = 0;
    for (size_t g = 0; g < width; g++) {
        open_group(&groups[g]);
        for (size_t m = 0; m < groups[g].count; m++) {
            longest = larger(longest, groups[g].pieces[m].samples);
            most_steps = (int)fmax(most_steps, groups[g].members[m].steps);
        }
    }
    for (size_t start = 0; start < longest; start += CHUNK) {
        const size_t count = smaller(CHUNK, longest - start);
        for (size_t g = 0; g < width; g++)
            load_chunk(&groups[g], start);
        /* A lone group is compiled apart, so that its step stays in registers. */
        if (!(width > 1 ? flow_chunk(groups, width, start, count, most_steps)
                        : flow_chunk(groups, 1, start, count, most_steps)))
            return false;
        for (size_t g = 0; g < width; g++)
            store_chunk(&groups[g], start);
    }
    for (size_t g = 0; g < width; g++)
        close_group(&groups[g]);
    return true;
}

bool KERNEL(flow)(balloon_member *members, const evoke_balloon_piece *pieces, size_t count,
                  flow_finisher *finish, void *context)
{
    member_group groups[TOGETHER];
    for (size_t m = 0; m < count;) {
        const size_t width = smaller(TOGETHER, (count - m + LANES - 1) / LANES);
        for (size_t g = 0; g < width; m += groups[g++].count)
            groups[g] = (member_group){members + m, pieces + m, smaller(LANES, count - m), finish,
                                       .context = context};
        if (!flow_groups(groups, width))
            return false;
    }
    return true;
}
