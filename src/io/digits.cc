/* The one C++ file: its standard library converts several times as fast as printf and strtod. */
#include "io/digits.h"

#include <charconv>
#include <cmath>

#ifdef __APPLE__
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <xlocale.h>
#endif

char *digits_rounded(char text[DIGITS_ROOM], double number, int digits)
{
    return std::to_chars(text, text + DIGITS_ROOM, number, std::chars_format::general, digits).ptr;
}

char *digits_exact(char text[DIGITS_ROOM], double number)
{
    const bool plain = std::fabs(number) >= 1e-4 && std::fabs(number) < 1e15; /* as %.15g has it */
    return std::to_chars(text, text + DIGITS_ROOM, number,
                         plain ? std::chars_format::fixed : std::chars_format::scientific)
        .ptr;
}

#ifdef __APPLE__
/* Its from_chars reads no doubles before macOS 26. A null locale is C's. */
const char *digits_read(const char *text, const char *, double *number)
{
    if (std::strchr("+ \t\n\v\f\r", *text) || std::strpbrk(text, "xX"))
        return nullptr;
    char *stop;
    errno = 0;
    const double read = strtod_l(text, &stop, nullptr);
    if (stop == text || (errno == ERANGE && (read == 0 || std::isinf(read))))
        return nullptr;
    *number = read;
    return stop;
}
#else
const char *digits_read(const char *text, const char *end, double *number)
{
    const std::from_chars_result read = std::from_chars(text, end, *number);
    return read.ec == std::errc() ? read.ptr : nullptr;
}
#endif
