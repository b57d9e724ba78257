/* Reading numbers, names and arrays from the tree. */
#include "io/document.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static evoke_status refuse_kind(const node *at, const char *wanted, evoke_error *error)
{
    static const char *const kinds[] = {"nothing", "", "a list", "a set of keys", "an array"};
    if (at->kind == NODE_SCALAR)
        return REFUSE_AT(at, error, "expected %s, not '%s'", wanted, at->text);
    return REFUSE_AT(at, error, "expected %s, not %s", wanted, kinds[at->kind]);
}

/* Also takes a fraction such as 1/64, and a decimal comma that cannot be a mark of thousands. */
static bool parse_number(const char *text, double *number)
{
    char copy[128];
    if (text_to_number(text, number))
        return true;
    if (text_groups_thousands(text, ',') ||
        (size_t)snprintf(copy, sizeof copy, "%s", text) >= sizeof copy)
        return false;
    char *mark = strpbrk(copy, ",/");
    if (!mark)
        return false;
    if (*mark == ',') {
        *mark = '.';
        return text_to_number(copy, number);
    }
    *mark = '\0';
    double divisor;
    if (!text_to_number(copy, number) || !text_to_number(mark + 1, &divisor))
        return false;
    *number /= divisor;
    return isfinite(*number);
}

evoke_status node_number(const node *at, double least, double most, double *number,
                         evoke_error *error)
{
    if (at->kind == NODE_ARRAY && at->array.count == 1)
        *number = at->array.values[0];
    else if (at->kind != NODE_SCALAR || !parse_number(at->text, number))
        return refuse_kind(at, "a number", error);
    if (*number >= least && *number <= most)
        return EVOKE_OK;
    return REFUSE_AT(at, error, "%.10g is out of range; it must be from %.10g to %.10g", *number,
                     least, most);
}

evoke_status node_whole(const node *at, size_t least, size_t most, size_t *count,
                        evoke_error *error)
{
    double number;
    TRY(node_number(at, (double)least, (double)most, &number, error));
    if (number != floor(number))
        return REFUSE_AT(at, error, "%.10g is not a whole number", number);
    *count = (size_t)number;
    return EVOKE_OK;
}

evoke_status node_flag(const node *at, bool *flag, evoke_error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; at->kind == NODE_SCALAR && i < COUNT_OF(words); i++)
        if (text_same_name(at->text, words[i])) {
            *flag = i % 2;
            return EVOKE_OK;
        }
    return refuse_kind(at, "true or false", error);
}

evoke_status node_text(node *at, const char **text, evoke_error *error)
{
    if (at->kind != NODE_SCALAR)
        return refuse_kind(at, "text", error);
    if (!at->is_text)
        at->is_text = true; /* so that a name such as 007 is written back as it is */
    *text = at->text;
    return EVOKE_OK;
}

evoke_status node_names(memory_pool *pool, node *at, name_list *names, evoke_error *error)
{
    *names = (name_list){0};
    const bool several = at->kind == NODE_LIST;
    for (size_t i = 0; i < (several ? node_count(at) : 1); i++) {
        const char *name = NULL;
        TRY(node_text(several ? node_at(at, i) : at, &name, error));
        APPEND(*names, pool, name);
    }
    return EVOKE_OK;
}

evoke_status node_choice(memory_pool *pool, node *at, const char *what, const char *const *names,
                         size_t count, size_t *index, evoke_error *error)
{
    const char *name = NULL;
    TRY(node_text(at, &name, error));
    const int found = text_find_name(name, names, count);
    if (found < 0)
        return REFUSE_AT(at, error, "there is no %s '%s'; %s", what, name,
                         text_suggest(pool, name, names, count));
    *index = (size_t)found;
    return EVOKE_OK;
}

evoke_status node_choices(memory_pool *pool, node *at, const char *what, const char *const *names,
                          size_t count, bool *chosen, evoke_error *error)
{
    const bool several = at->kind == NODE_LIST;
    for (size_t i = 0, index = 0; i < (several ? node_count(at) : 1); i++) {
        TRY(node_choice(pool, several ? node_at(at, i) : at, what, names, count, &index, error));
        chosen[index] = true;
    }
    return EVOKE_OK;
}

/* Writes the values under `at`, which spans the axes from `axis` on, `stride` apart. */
static evoke_status fill(const node *at, const number_array *array, size_t axis, double *first,
                         size_t stride, evoke_error *error)
{
    if (axis == array->rank)
        return node_number(at, -HUGE_VAL, HUGE_VAL, first, error);
    if (at->kind == NODE_ARRAY && at->array.rank == array->rank - axis &&
        !memcmp(at->array.sizes, array->sizes + axis, at->array.rank * sizeof(size_t))) {
        for (size_t i = 0; i < at->array.count; i++)
            first[i * stride] = at->array.values[i];
        return EVOKE_OK;
    }
    if (at->kind != NODE_LIST || node_count(at) != array->sizes[axis])
        return REFUSE_AT(at, error, "expected a list of %zu, like its neighbours",
                         array->sizes[axis]);
    for (size_t i = 0; i < node_count(at); i++)
        TRY(fill(node_at(at, i), array, axis + 1, first + i * stride, stride * node_count(at),
                 error));
    return EVOKE_OK;
}

evoke_status node_array(memory_pool *pool, const node *at, number_array *array, evoke_error *error)
{
    if (at->kind == NODE_ARRAY) {
        *array = at->array;
        return EVOKE_OK;
    }
    size_t sizes[2 * MOST_DEPTH + MOST_DIMENSIONS], rank = 0;
    double count = 1;
    const node *inner = at;
    for (; node_is(inner, NODE_LIST); inner = node_count(inner) ? node_at(inner, 0) : NULL)
        sizes[rank++] = node_count(inner);
    for (size_t axis = 0; node_is(inner, NODE_ARRAY) && axis < inner->array.rank; axis++)
        sizes[rank++] = inner->array.sizes[axis];
    for (size_t axis = 0; axis < rank; axis++)
        count *= (double)sizes[axis];
    if (count > 0x1p27)
        return REFUSE_AT(
            at, error, "these lists differ in length, or hold more than the limit of %.0f numbers",
            0x1p27);
    const node *made = node_of_array(pool, rank, sizes);
    if (!made)
        return OUT_OF_MEMORY(error);
    *array = made->array;
    return fill(at, array, 0, array->values, 1, error);
}
