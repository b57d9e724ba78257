/* The one C++ file: its standard library converts several times as fast as printf and strtod. */
#include "io/digits.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

/* The digits of a positive number as a whole one, and how many are decimals. It is one product with
 * an exact power of ten; so false if there is none, or if that product's own rounding might tell.
 */
static bool scale(double number, int digits, long long *whole, int *decimals)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits < 1 || digits > 12 || !(number < powers[digits] && number * 1e22 >= powers[digits]))
        return false;
    for (*decimals = number < 1 ? digits : 0; number * powers[*decimals] < powers[digits - 1];)
        ++*decimals;
    const double scaled = number * powers[*decimals];
    *whole = (long long)(scaled + 0.5);
    return std::fabs(scaled - (double)*whole) < 0.499 && (double)*whole < powers[digits];
}

/* to_chars for whole numbers is a template, whose names the static library would export. */
static char *print_whole(char *text, unsigned long long whole, int digits)
{
    char *next = text + digits;
    for (; next > text + 1; whole /= 100) {
        const unsigned pair = whole % 100;
        *--next = char('0' + pair % 10);
        *--next = char('0' + pair / 10);
    }
    if (next > text)
        *text = char('0' + whole);
    return text + digits;
}

/* As %g. Tables of signals are mostly this, and a whole number prints three times as fast. */
static char *print_scaled(char *text, long long whole, int digits, int decimals)
{
    const int exponent = digits - 1 - decimals, before = exponent < -4 ? 1 : exponent + 1;
    if (before > 0) {
        print_whole(text + 1, whole, digits);
        std::memmove(text, text + 1, before);
        text[before] = '.';
        text += digits + 1;
    } else {
        std::memcpy(text, "0.000", 5);
        text = print_whole(text + 2 - before, whole, digits);
    }
    while (text[-1] == '0')
        text--;
    text -= text[-1] == '.';
    if (exponent >= -4)
        return text;
    const char ending[] = {'e', '-', char('0' - exponent / 10), char('0' - exponent % 10)};
    return std::copy(ending, ending + sizeof ending, text);
}

#ifdef __APPLE__
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <xlocale.h>
#endif

char *digits_rounded(char text[DIGITS_ROOM], double number, int digits)
{
    long long whole = 0;
    int decimals = 0;
    *text = '-';
    if (scale(std::fabs(number), digits, &whole, &decimals))
        return print_scaled(text + (number < 0), whole, digits, decimals);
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
