/* Check, with tests that register themselves. Each file is a suite: CK_RUN_SUITE=tests/x/test_y.c
 * runs one. Tests run from the repository's root. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <check.h>
#include <evoke/base.h>
#include <string.h>

void harness_register(const char *file, const TTest *test, int repeats);

/* A test that runs with `index` from 0 to repeats - 1. Its body has an `error` to pass on. */
#define TEST_EACH(name, repeats)                                                                   \
    static void name##_body(int index, evoke_error *error);                                        \
    START_TEST(name)                                                                               \
    {                                                                                              \
        evoke_error error = {0};                                                                   \
        name##_body(_i, &error);                                                                   \
    }                                                                                              \
    END_TEST __attribute__((constructor)) static void name##_register(void)                        \
    {                                                                                              \
        harness_register(__FILE__, name, repeats);                                                 \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) int index,                                     \
                            __attribute__((unused)) evoke_error *error)

#define TEST(name) TEST_EACH(name, 1)

/* Runs once for each instruction set. Use harness_isa(index). */
#define TEST_ISAS(name) TEST_EACH(name, harness_isa_count())
int harness_isa_count(void);
evoke_isa harness_isa(int index);

#define ASSERT_OK(call) ck_assert_msg((call) == EVOKE_OK, "%s", error->message)

#define ASSERT_REFUSED(call, words)                                                                \
    do {                                                                                           \
        ck_assert_int_eq(call, EVOKE_BAD_INPUT);                                                   \
        ck_assert_msg(strstr(error->message, words), "the message was: %s", error->message);       \
    } while (0)

/* The greatest absolute difference; infinite if any is NaN. */
double harness_distance(const double *a, const double *b, size_t count);

#endif
