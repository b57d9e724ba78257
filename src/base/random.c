/* Philox 4x64-10 (Salmon et al. 2011, section 4.3). */
#include <evoke/base.h>
#include <math.h>
#include <string.h>

/* FNV-1a. Stored results depend on it: changing it changes every seed's draws. */
static uint64_t hash_name(const char *name)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(1099511628211);
    return hash;
}

evoke_random evoke_random_stream(uint64_t seed, const char *group, uint64_t agent,
                                 const char *purpose)
{
    return (evoke_random){.key = {seed, hash_name(group)},
                          .counter = {0, agent, hash_name(purpose), 0}};
}

static void philox(const uint64_t counter[4], const uint64_t key[2], uint64_t drawn[4])
{
    uint64_t a = counter[0], b = counter[1], c = counter[2], d = counter[3];
#pragma GCC unroll 10
    for (uint64_t round = 0; round < 10; round++) {
        const __uint128_t first = (__uint128_t)a * 0xD2E7470EE14C6C93,
                          second = (__uint128_t)c * 0xCA5A826395121157;
        a = (uint64_t)(second >> 64) ^ b ^ (key[0] + round * 0x9E3779B97F4A7C15);
        b = (uint64_t)second;
        c = (uint64_t)(first >> 64) ^ d ^ (key[1] + round * 0xBB67AE8584CAA73B);
        d = (uint64_t)first;
    }
    memcpy(drawn, (uint64_t[]){a, b, c, d}, 4 * sizeof *drawn);
}

uint64_t evoke_random_bits(evoke_random *random)
{
    if (random->remaining == 0) {
        philox(random->counter, random->key, random->ready);
        random->counter[0]++;
        random->remaining = 4;
    }
    return random->ready[--random->remaining];
}

double evoke_random_uniform(evoke_random *random)
{
    return ((double)(evoke_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* Box and Muller: always two draws, so later draws do not depend on this one's value. */
double evoke_random_normal(evoke_random *random)
{
    const double radius = sqrt(-2 * log(evoke_random_uniform(random)));
    return radius * cos(2 * M_PI * evoke_random_uniform(random));
}

size_t evoke_pick(const double *weights, size_t count, double uniform)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    if (total <= 0)
        return (size_t)(uniform * (double)count);
    double left = uniform * total;
    size_t picked = 0;
    for (size_t i = 0; i < count && left >= 0; i++) {
        if (weights[i] > 0)
            picked = i;
        left -= weights[i];
    }
    return picked;
}
