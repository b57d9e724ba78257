/* The numeric settings of a model by name, for whatever reads, draws or fits them. */
#ifndef MODEL_SETTINGS_H
#define MODEL_SETTINGS_H

#include <evoke/model.h>

typedef struct {
    const char *name;
    size_t offset; /* in evoke_settings */
    double least, most;
} setting_field;

#define USUAL_PREFERENCE_FLOOR 0.018315638888734179 /* exp(-4) */

enum { SETTING_FIELDS = 9 };
extern const setting_field setting_fields[SETTING_FIELDS];

static inline double *setting_value(evoke_settings *settings, const setting_field *field)
{
    return (double *)(void *)((char *)settings + field->offset);
}

#endif
