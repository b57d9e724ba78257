#include "harness.h"

#include <math.h>
#include <stdlib.h>

static SRunner *runner;
static TCase *current_case;
static const char *current_file = "";

void harness_register(const char *file, const TTest *test, int repeats)
{
    if (!runner)
        runner = srunner_create(NULL);
    if (strcmp(file, current_file) != 0) {
        Suite *suite = suite_create(file);
        current_file = file;
        current_case = tcase_create("all");
        tcase_set_timeout(current_case, 300);
        suite_add_tcase(suite, current_case);
        srunner_add_suite(runner, suite);
    }
    tcase_add_loop_test(current_case, test, 0, repeats);
}

int harness_isa_count(void)
{
    int count = 0;
#ifdef __x86_64__
    __builtin_cpu_init(); /* this runs among the constructors */
#endif
    while (count <= EVOKE_ISA_AVX512 && evoke_isa_available((evoke_isa)count))
        count++;
    return count;
}

evoke_isa harness_isa(int index)
{
    return (evoke_isa)index;
}

double harness_distance(const double *a, const double *b, size_t count)
{
    double greatest = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(a[i]) || isnan(b[i]))
            return INFINITY;
        if (a[i] != b[i])
            greatest = fmax(greatest, fabs(a[i] - b[i]));
    }
    return greatest;
}

int main(void)
{
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
