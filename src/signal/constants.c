/* The constants of the balloon model. docs/signals.md gives the source of each. */
#include "base/error.h"

#include <evoke/signal.h>
#include <math.h>
#include <strings.h>

#define AT(name) offsetof(evoke_balloon_constants, name)

static const evoke_balloon_field fields[] = {
    {"kappa", AT(kappa), 0.05, 20},  {"gamma", AT(gamma), 0.01, 20}, {"tau", AT(tau), 0.1, 100},
    {"alpha", AT(alpha), 0.05, 1},   {"E0", AT(E0), 0.01, 0.99},     {"V0", AT(V0), 0.001, 100},
    {"nu0", AT(nu0), 0, 1000},       {"r0", AT(r0), 0, 2000},        {"TE", AT(TE), 0.001, 0.5},
    {"epsilon", AT(epsilon), 0, 10}, {"k1", AT(k1), -100, 100},      {"k2", AT(k2), -100, 100},
    {"k3", AT(k3), -100, 100},
};

static const struct {
    const char *name;
    evoke_balloon_constants constants;
} sets[] = {
    /* kappa, gamma, tau, alpha, E0, V0, nu0, r0, TE, epsilon, k1, k2, k3, classic */
    {"spm", {0.64, 0.32, 2, 0.32, 0.4, 4, 40.3, 25, 0.04, 1, NAN, NAN, NAN, false}},
    {"spm-3t", {0.64, 0.32, 2, 0.32, 0.4, 4, 84.795, 110, 0.0331, 0.47, NAN, NAN, NAN, false}},
    {"spm-7t", {0.64, 0.32, 2, 0.32, 0.4, 4, 197.855, 340, 0.028, 0.27, NAN, NAN, NAN, false}},
    {"friston", {0.65, 0.41, 0.98, 0.32, 0.34, 2, 40.3, 25, 0.04, 1, NAN, NAN, NAN, true}},
    {"tvb", {1 / 1.54, 1 / 1.44, 0.98, 0.32, 0.4, 4, 40.3, 25, 0.04, 0.5, NAN, NAN, NAN, false}},
};

const char *evoke_balloon_set_name(size_t index)
{
    return index < COUNT_OF(sets) ? sets[index].name : NULL;
}

evoke_balloon_constants evoke_balloon_default(void)
{
    return sets[0].constants;
}

evoke_status evoke_balloon_named(const char *name, evoke_balloon_constants *constants,
                                 evoke_error *error)
{
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        if (strcasecmp(name, sets[i].name) == 0) {
            *constants = sets[i].constants;
            return EVOKE_OK;
        }
    return REFUSE(error,
                  "no haemodynamic constants are named '%s'; use spm, spm-3t, spm-7t, "
                  "friston or tvb",
                  name);
}

const evoke_balloon_field *evoke_balloon_field_at(size_t index)
{
    return index < COUNT_OF(fields) ? &fields[index] : NULL;
}

double *evoke_balloon_value(evoke_balloon_constants *constants, const evoke_balloon_field *field)
{
    return (double *)(void *)((char *)constants + field->offset);
}

evoke_status evoke_balloon_check(const evoke_balloon_constants *constants, evoke_error *error)
{
    evoke_balloon_constants given = *constants, usual = evoke_balloon_default();
    for (const evoke_balloon_field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const double value = *evoke_balloon_value(&given, field);
        if (field->offset >= AT(k1) && isnan(value))
            continue;
        if (!(value >= field->least && value <= field->most))
            return REFUSE(error, "%s is %g; it must be from %g to %g", field->name, value,
                          field->least, field->most);
        const bool of_scanner = field->offset >= AT(nu0) && field->offset <= AT(epsilon);
        if (given.classic && of_scanner && value != *evoke_balloon_value(&usual, field))
            return REFUSE(error,
                          "%s is set, but Friston's coefficients do not use it; set k1, k2 "
                          "and k3, or start from other constants",
                          field->name);
    }
    return EVOKE_OK;
}

void evoke_balloon_coefficients(const evoke_balloon_constants *constants, double k[3])
{
    const evoke_balloon_constants *c = constants;
    const double given[] = {c->k1, c->k2, c->k3};
    const double classic[] = {7 * c->E0, 2, 2 * c->E0 - 0.2};
    const double revised[] = {4.3 * c->nu0 * c->E0 * c->TE, c->epsilon * c->r0 * c->E0 * c->TE,
                              1 - c->epsilon};
    for (size_t i = 0; i < 3; i++)
        k[i] = !isnan(given[i]) ? given[i] : c->classic ? classic[i] : revised[i];
}
