/* Doubles to and from decimal digits, correctly rounded and the same in every locale. */
#ifndef IO_DIGITS_H
#define IO_DIGITS_H

#ifdef __cplusplus
extern "C" {
#endif

enum { DIGITS_ROOM = 32 };

/* Each writes no zero at the end, and returns where it stopped. */
char *digits_rounded(char text[DIGITS_ROOM], double number, int digits); /* as %.*g, up to 17 */
char *digits_exact(char text[DIGITS_ROOM], double number); /* the fewest that read back */

/* Reads as much as makes a number, which has no '+' before it and may be inf or nan. Returns where
 * it stopped; null if there is no number, or if it is too large or too small for a double.
 * There must be a zero at `end`. */
const char *digits_read(const char *text, const char *end, double *number);

#ifdef __cplusplus
}
#endif

#endif
