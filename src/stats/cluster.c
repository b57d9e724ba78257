/* The cluster permutation test (Maris and Oostenveld 2007; docs/signals.md, "Comparing groups"). */
#include "base/numbers.h"
#include "base/pool.h"
#include "stats/courses.h"
#include "stats/distributions.h"
#include "stats/split.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <omp.h>

enum { MOST_PERMUTATIONS = 10000000, KNOTS = 512 };
#define TIE 1e-9 /* masses this close are equal but for rounding */

typedef struct {
    evoke_courses groups[2]; /* in an order that their contents decide */
    double sign;             /* -1 if that is not the caller's order */
    size_t points;
    evoke_cluster_family *family;
    split_data data;
    split_kernel *kernel;
    double *scales;           /* [point]: the deviation that the scores were divided by */
    double t_never, t_always; /* |t| that is significant at no df, and at any */
    double *critical;         /* [knot], at even steps of 1/df from 0 to 1; or null */
    uint64_t seed;
    bool enumerated;
    size_t splits; /* split 0 is the observed one */
} cluster_job;

static bool comes_first(const evoke_courses *a, const evoke_courses *b, size_t points)
{
    if (a->agents != b->agents)
        return a->agents < b->agents;
    for (size_t agent = 0; agent < a->agents; agent++) {
        const double *x = course_of(a, agent, points), *y = course_of(b, agent, points);
        for (size_t i = 0; i < points; i++)
            if (islessgreater(x[i], y[i]))
                return x[i] < y[i];
    }
    return true;
}

/* n choose k for k up to n/2, or else some number above `most`. */
static size_t count_splits(size_t n, size_t k, size_t most)
{
    size_t count = 1;
    for (size_t i = 0; i < k && count <= most; i++)
        count = count * (n - i) / (i + 1);
    return count;
}

static void total_scores(const split_data *data)
{
    numbers_fill(data->sums, data->width, 0);
    numbers_fill(data->squares, data->width, 0);
    for (size_t agent = 0; agent < data->agents; agent++)
        for (size_t i = 0; i < data->width; i++) {
            const double score = data->scores[agent * data->width + i];
            data->sums[i] += score;
            data->squares[i] += score * score;
        }
}

/* Fills in the values, or each pair's difference, and notes which are missing. */
static evoke_status gather(cluster_job *job, memory_pool *pool, evoke_error *error)
{
    split_data *data = &job->data;
    const size_t points = job->points, width = data->width, first = job->groups[0].agents;
    for (size_t agent = 0; agent < data->agents; agent++) {
        const size_t second = agent >= first;
        double *row = data->scores + agent * width;
        numbers_copy(row, course_of(&job->groups[second], agent - second * first, points), points);
        if (data->paired)
            numbers_add(row, course_of(&job->groups[1], agent, points), points, -1);
    }
    numbers_fill(data->counts, width, (double)data->agents);
    for (size_t i = 0; i < data->agents * width; i++) {
        if (!isnan(data->scores[i]))
            continue;
        if (!data->present) {
            ALLOCATE(data->present, pool, data->agents * width);
            numbers_fill(data->present, data->agents * width, 1);
        }
        data->scores[i] = data->present[i] = 0;
        data->counts[i % width]--;
    }
    return EVOKE_OK;
}

static evoke_status score(cluster_job *job, double greatest, memory_pool *pool, evoke_error *error)
{
    split_data *data = &job->data;
    const size_t points = job->points, width = (points + SPLIT_TILE - 1) / SPLIT_TILE * SPLIT_TILE;
    data->width = width;
    ALLOCATE(data->scores, pool, data->agents * width);
    ALLOCATE(data->sums, pool, width);
    ALLOCATE(data->squares, pool, width);
    ALLOCATE(data->counts, pool, width);
    ALLOCATE(job->scales, pool, points);
    TRY(gather(job, pool, error));
    total_scores(data);
    for (size_t row = 0; !data->paired && row < data->agents * width; row += width)
        for (size_t i = 0; i < points; i++)
            if (!data->present || data->present[row + i] > 0)
                data->scores[row + i] -= data->sums[i] / data->counts[i];
    total_scores(data);
    for (size_t i = 0; i < points; i++) {
        const double scale = sqrt(data->squares[i] / data->counts[i]);
        job->scales[i] = scale > ROUNDING_SHARE * greatest ? scale : 0;
    }
    for (double *row = data->scores; row < data->scores + data->agents * width; row += width)
        for (size_t i = 0; i < points; i++)
            row[i] = job->scales[i] > 0 ? row[i] / job->scales[i] : 0;
    total_scores(data);
    return EVOKE_OK;
}

/* The subset that has this rank in dictionary order. */
static void enumerate_members(const cluster_job *job, size_t rank, size_t *members)
{
    const size_t agents = job->data.agents, chosen = job->groups[0].agents;
    size_t subsets = job->splits; /* that agree with the choices so far */
    for (size_t agent = 0, taken = 0; taken < chosen; agent++) {
        const size_t with_agent = subsets * (chosen - taken) / (agents - agent);
        if (rank < with_agent) {
            members[taken++] = agent;
            subsets = with_agent;
        } else {
            rank -= with_agent;
            subsets -= with_agent;
        }
    }
}

/* Selection sampling, from a stream of the split's own so that any thread may draw it. */
static void draw_members(const cluster_job *job, size_t split, size_t *members)
{
    const size_t agents = job->data.agents, chosen = job->groups[0].agents;
    evoke_random random = evoke_random_stream(job->seed, "", split, "permutation");
    for (size_t agent = 0, taken = 0; taken < chosen; agent++) {
        const size_t place =
            (size_t)((unsigned __int128)evoke_random_bits(&random) * (agents - agent) >> 64);
        members[taken] = agent;
        taken += split == 0 || place < chosen - taken;
    }
}

/* A family's first course draws each split, and keeps a bit for each agent. */
static void recall_members(const cluster_job *job, size_t split, size_t *members)
{
    const size_t words = (job->data.agents + 63) / 64;
    uint64_t *kept = job->family->members + split * words;
    if (job->family->splits == 0) {
        draw_members(job, split, members);
        for (size_t i = 0; i < job->groups[0].agents; i++)
            kept[members[i] / 64] |= (uint64_t)1 << members[i] % 64;
        return;
    }
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = kept[word]; bits; bits &= bits - 1)
            *members++ = 64 * word + (size_t)__builtin_ctzll(bits);
}

/* Each pair is negated if its bit is set: a bit of the split's number, or a random one. */
static void negate_pairs(const cluster_job *job, size_t split, split_result *result)
{
    evoke_random random = evoke_random_stream(job->seed, "", split, "permutation");
    uint64_t bits = split;
    result->chosen = 0;
    for (size_t pair = 0; split > 0 && pair < job->data.agents; pair++, bits >>= 1) {
        if (!job->enumerated && pair % 64 == 0)
            bits = evoke_random_bits(&random);
        result->members[result->chosen] = pair;
        result->chosen += bits & 1;
    }
}

static void test_split(const cluster_job *job, size_t split, split_result *result)
{
    if (job->data.paired)
        negate_pairs(job, split, result);
    else if (job->enumerated)
        enumerate_members(job, split, result->members);
    else if (job->family && job->family->members)
        recall_members(job, split, result->members);
    else
        draw_members(job, split, result->members);
    job->kernel(&job->data, result);
}

static double df_at(const cluster_job *job, const split_result *result, size_t i)
{
    const double all = job->data.counts[i], first = result->count[i];
    return job->data.paired ? all - 1 : welch_df(result->share[i], first, all - first);
}

/* The critical t rises with 1/df, so the knots on either side settle nearly every case. */
static bool passes(const cluster_job *job, double size, double df)
{
    const double place = KNOTS / df;
    if (job->critical && place >= 1 && place < KNOTS) {
        const double *knot = job->critical + (size_t)place;
        if (size < knot[0] * (1 - 1e-6) || size > knot[1] * (1 + 1e-6))
            return size > knot[1];
    }
    return student_p(size, df) < TEST_LEVEL;
}

static inline bool significant(const cluster_job *job, const split_result *result, size_t i)
{
    const double size = fabs(result->t[i]);
    return size > job->t_never &&
           (size > job->t_always || passes(job, size, df_at(job, result, i)));
}

/* Finds the first cluster that starts at `from` or later. */
static bool next_cluster(const cluster_job *job, const split_result *result, size_t from,
                         evoke_cluster *cluster)
{
    while (from < job->points && !significant(job, result, from))
        from++;
    if (from == job->points)
        return false;
    *cluster = (evoke_cluster){.first = from, .last = from, .mass = result->t[from]};
    for (size_t i = from + 1;
         i < job->points && result->t[i] * cluster->mass > 0 && significant(job, result, i); i++) {
        cluster->last = i;
        cluster->mass += result->t[i];
    }
    return true;
}

static double heaviest_mass(const cluster_job *job, size_t split, split_result *result)
{
    test_split(job, split, result);
    double heaviest = 0;
    evoke_cluster cluster;
    for (size_t from = 0; next_cluster(job, result, from, &cluster); from = cluster.last + 1)
        heaviest = fmax(heaviest, fabs(cluster.mass));
    return heaviest;
}

static evoke_status make_result(const cluster_job *job, split_result *result, memory_pool *pool,
                                evoke_error *error)
{
    result->chosen = job->groups[0].agents;
    ALLOCATE(result->members, pool, result->chosen);
    ALLOCATE(result->count, pool, job->data.width);
    ALLOCATE(result->t, pool, job->data.width);
    ALLOCATE(result->variance, pool, job->data.width);
    ALLOCATE(result->share, pool, job->data.width);
    return EVOKE_OK;
}

/* The share of the splits whose heaviest cluster, among these sorted ones, is as heavy. */
static double share_as_heavy(const double *sorted, size_t splits, double mass)
{
    size_t lighter = 0;
    for (size_t end = splits; lighter < end;) {
        const size_t middle = (lighter + end) / 2;
        if (sorted[middle] < mass * (1 - TIE))
            lighter = middle + 1;
        else
            end = middle;
    }
    return (double)(splits - lighter) / (double)splits;
}

static void join_family(const cluster_job *job, const double *heaviest, const double *sorted)
{
    evoke_cluster_family *family = job->family;
    if (family->splits == 0)
        numbers_fill(family->least_p, job->splits, 1);
    family->splits = job->splits;
    family->swapped = job->sign < 0;
    for (size_t split = 0; split < job->splits; split++)
        family->least_p[split] =
            fmin(family->least_p[split], share_as_heavy(sorted, job->splits, heaviest[split]));
}

static evoke_status weigh_clusters(const cluster_job *job, evoke_cluster *clusters, size_t count,
                                   memory_pool *pool, evoke_error *error)
{
    const size_t workers = omp_in_parallel() ? 1 : (size_t)omp_get_max_threads();
    split_result *results = NULL;
    double *heaviest = NULL, *sorted = NULL;
    ALLOCATE(results, pool, workers);
    ALLOCATE(heaviest, pool, job->splits);
    ALLOCATE(sorted, pool, job->splits);
    for (size_t w = 0; w < workers; w++)
        TRY(make_result(job, &results[w], pool, error));
#pragma omp parallel for num_threads(workers) schedule(dynamic, 64)
    for (size_t split = 0; split < job->splits; split++) {
        split_result own = results[omp_get_thread_num()];
        sorted[split] = heaviest[split] = heaviest_mass(job, split, &own);
    }
    gsl_sort(sorted, 1, job->splits);
    for (evoke_cluster *cluster = clusters; cluster < clusters + count; cluster++) {
        cluster->p = share_as_heavy(sorted, job->splits, fabs(cluster->mass));
        cluster->mass *= job->sign;
    }
    if (job->family)
        join_family(job, heaviest, sorted);
    return EVOKE_OK;
}

static evoke_point_test test_point(const cluster_job *job, const split_result *observed, size_t i)
{
    const double all = job->data.counts[i], first = observed->count[i];
    if ((job->data.paired ? all : fmin(first, all - first)) < 2)
        return (evoke_point_test){NAN, NAN, NAN, NAN, NAN};
    if (job->scales[i] == 0)
        return (evoke_point_test){.p = 1};
    const double t = job->sign * observed->t[i], df = df_at(job, observed, i);
    const double standard_error = sqrt(observed->variance[i]) * job->scales[i];
    const double difference = t * standard_error;
    const double margin = student_critical(TEST_LEVEL, df) * standard_error;
    return (evoke_point_test){difference, difference - margin, difference + margin, t,
                              student_p(t, df)};
}

static evoke_status run(cluster_job *job, double greatest, evoke_point_test *tests,
                        evoke_cluster *clusters, size_t *count, memory_pool *pool,
                        evoke_error *error)
{
    split_result observed;
    TRY(score(job, greatest, pool, error));
    TRY(make_result(job, &observed, pool, error));
    if (job->data.present)
        job->t_always = student_critical(TEST_LEVEL, 1);
    if (job->splits * job->points > 200 * (size_t)KNOTS) { /* enough to repay the table */
        ALLOCATE(job->critical, pool, KNOTS + 1);
        for (size_t knot = 1; knot <= KNOTS; knot++)
            job->critical[knot] = student_critical(TEST_LEVEL, KNOTS / (double)knot);
    }
    test_split(job, 0, &observed);
    for (size_t i = 0; tests && i < job->points; i++)
        tests[i] = test_point(job, &observed, i);
    evoke_cluster cluster;
    for (size_t from = 0; next_cluster(job, &observed, from, &cluster); from = cluster.last + 1)
        clusters[(*count)++] = cluster;
    return *count || job->family ? weigh_clusters(job, clusters, *count, pool, error) : EVOKE_OK;
}

static cluster_job plan(const evoke_courses *a, const evoke_courses *b, size_t points,
                        const evoke_cluster_settings *settings)
{
    evoke_cluster_family *family = settings->family;
    const bool paired = settings->paired,
               in_order = family && family->splits ? !family->swapped : comes_first(a, b, points);
    const size_t chosen = smaller(a->agents, b->agents),
                 agents = paired ? chosen : a->agents + b->agents;
    const size_t splits = paired ? (size_t)1 << smaller(agents, 62)
                                 : count_splits(agents, chosen, settings->permutations);
    const evoke_isa isa = settings->isa;
    return (cluster_job){
        .groups = {in_order ? *a : *b, in_order ? *b : *a},
        .sign = in_order ? 1 : -1,
        .points = points,
        .family = family,
        .data = {.agents = agents, .paired = paired},
        .kernel = isa == EVOKE_ISA_PLAIN ? split_plain : CHOOSE_KERNEL(split, isa),
        .t_never = student_critical(TEST_LEVEL, (double)agents - (paired ? 1 : 2)),
        .t_always = student_critical(TEST_LEVEL, (double)chosen - 1),
        .seed = settings->seed,
        .enumerated = splits <= settings->permutations,
        .splits = smaller(splits, settings->permutations + 1),
    };
}

evoke_status evoke_cluster_test(const evoke_courses *a, const evoke_courses *b, size_t points,
                                const evoke_cluster_settings *settings, evoke_point_test *tests,
                                evoke_cluster *clusters, size_t *cluster_count, evoke_error *error)
{
    *cluster_count = 0;
    TRY(isa_require(settings->isa, error));
    if (a->agents < 2 || b->agents < 2)
        return REFUSE(error,
                      "the groups have %zu and %zu agents; a cluster test needs at least 2 "
                      "in each",
                      a->agents, b->agents);
    if (settings->paired && a->agents != b->agents)
        return REFUSE(error, "the groups have %zu and %zu agents; pairs need as many in each",
                      a->agents, b->agents);
    if (settings->permutations == 0 || settings->permutations > MOST_PERMUTATIONS)
        return REFUSE(error, "permutations is %zu; it must be from 1 to %d", settings->permutations,
                      MOST_PERMUTATIONS);
    double greatest = 0;
    TRY(courses_check((evoke_courses[]){*a, *b}, 2, points, true, &greatest, error));
    cluster_job job = plan(a, b, points, settings);
    memory_pool pool = {0};
    const evoke_status status = run(&job, greatest, tests, clusters, cluster_count, &pool, error);
    pool_free(&pool);
    return status;
}

double evoke_cluster_family_p(const evoke_cluster_family *family, double p)
{
    size_t as_small = 0;
    for (size_t split = 0; split < family->splits; split++)
        as_small += family->least_p[split] <= p;
    return (double)as_small / (double)family->splits;
}
