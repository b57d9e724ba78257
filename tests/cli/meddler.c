/* Loaded into the command by test_faults.py, to stand for a host program or for bad luck.
 * MEDDLE_LOCALE: takes on that locale, which must have a decimal comma.
 * MEDDLE_KILL: dies as by kill -9 just before that rename or unlink, counting from 1.
 * MEDDLE_STEP: the same, counting each write, mkdir and fsync too. MEDDLE_WITH is then the signal
 * to raise, or 0 for a disk that fills halfway through that step and stays full. MEDDLE_TELL: names
 * on standard error each file that is synced, and each that is renamed; and at the end, the number
 * of steps. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((constructor)) static void take_locale(void)
{
    const char *name = getenv("MEDDLE_LOCALE");
    if (name && (!setlocale(LC_ALL, name) || *localeconv()->decimal_point != ','))
        abort();
}

static _Atomic long steps;

__attribute__((destructor)) static void tell_steps(void)
{
    if (getenv("MEDDLE_TELL"))
        fprintf(stderr, "steps %ld\n", steps);
}

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

/* Whether the disk is full. */
static bool count_step(void)
{
    const long step = ++steps, fatal = setting("MEDDLE_STEP"), with = setting("MEDDLE_WITH");
    if (step == fatal && with)
        raise((int)with);
    const bool full = fatal && step >= fatal && !with;
    if (full)
        errno = ENOSPC;
    return full;
}

static bool count_change(void)
{
    static long changes;
    if (++changes == setting("MEDDLE_KILL"))
        raise(SIGKILL);
    return count_step();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t write(int descriptor, const void *bytes, size_t size)
{
    struct stat about;
    if (descriptor > STDERR_FILENO && fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) &&
        count_step()) {
        if (steps > setting("MEDDLE_STEP") || size < 2)
            return -1;
        size /= 2;
    }
    return syscall(SYS_write, descriptor, bytes, size);
}

int mkdir(const char *path, mode_t mode)
{
    return access(path, F_OK) != 0 && count_step() ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int rename(const char *from, const char *to)
{
    if (count_change())
        return -1;
    if (getenv("MEDDLE_TELL"))
        fprintf(stderr, "rename %s\n", from);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    count_change();
    return unlinkat(AT_FDCWD, path, 0);
}

int fsync(int descriptor)
{
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (getenv("MEDDLE_TELL") && readlink(link, path, sizeof path - 1) > 0)
        fprintf(stderr, "sync %s\n", path);
    return count_step() ? -1 : (int)syscall(SYS_fsync, descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
