/* The files of pipelines/, built into the library by make/embed.sh. */
#ifndef IO_SHIPPED_H
#define IO_SHIPPED_H

typedef struct {
    const char *name, *text;
} shipped_text;

extern const shipped_text shipped_texts[]; /* ends with a null name */

#endif
