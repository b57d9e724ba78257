/* Philox 4x64-10 (Salmon et al. 2011), through Random123. */
#include <Random123/philox.h>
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

uint64_t evoke_random_bits(evoke_random *random)
{
    if (random->remaining == 0) {
        philox4x64_ctr_t counter;
        philox4x64_key_t key;
        memcpy(counter.v, random->counter, sizeof counter.v);
        memcpy(key.v, random->key, sizeof key.v);
        const philox4x64_ctr_t drawn = philox4x64(counter, key);
        memcpy(random->ready, drawn.v, sizeof drawn.v);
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
