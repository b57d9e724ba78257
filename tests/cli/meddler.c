/* Loaded into the command by test_faults.py, to stand for a host program or for bad luck.
 * MEDDLE_LOCALE: takes on that locale, which must have a decimal comma.
 * MEDDLE_KILL: dies as by kill -9 just before that rename or unlink, counting from 1. */
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void take_locale(void)
{
    const char *name = getenv("MEDDLE_LOCALE");
    if (name && (!setlocale(LC_ALL, name) || *localeconv()->decimal_point != ','))
        abort();
}

static void count_step(void)
{
    static long steps;
    const char *fatal = getenv("MEDDLE_KILL");
    if (fatal && ++steps == strtol(fatal, NULL, 10))
        raise(SIGKILL);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int rename(const char *from, const char *to)
{
    count_step();
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    count_step();
    return unlinkat(AT_FDCWD, path, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
