/* The check that the leaves of a wave agree on what kind of value each column holds. */
#include "table/agreement.h"

#include <search.h>
#include <strings.h>

struct witness {
    char *name;
    uint64_t wave, batch; /* in which it was last seen */
    enum column_type type;
    bool mixed;
    struct buffer origin;
};

static int witnesses_compare(const void *a, const void *b)
{
    return strcasecmp(((const struct witness *)a)->name, ((const struct witness *)b)->name);
}

/* NULL if memory ran out. */
static struct witness *witness_find(struct agreement *agreement, const char *name)
{
    struct witness key = {.name = (char *)name};
    struct witness **found =
        (struct witness **)tsearch(&key, &agreement->columns, witnesses_compare);
    if (found && *found == &key) {
        *found = memory_new(1, sizeof key);
        (*found)->name = memory_string(name);
    }
    return found ? *found : NULL;
}

static int mismatch_describe(struct witness *witness, enum column_type type,
                             const struct origin *origin, struct error *error)
{
    struct buffer name = {0};
    origin_put_name(origin, &name);
    const char *other = buffer_string(&witness->origin);
    bool same = strcmp(buffer_string(&name), other) == 0;
    error_describe(error, false, "column '%s' is %s in %s, but %s in %s%s", witness->name,
                   column_type_name(witness->type), other, column_type_name(type),
                   same ? "a later part of " : "", name.data);
    buffer_free(&name);
    return -1;
}

int agreement_check(struct agreement *agreement, const struct table *table, const enum want *wants,
                    const struct batch *batch, bool retyped, struct error *error)
{
    agreement->batch++;
    for (size_t i = 0; i < table->field_count; i++) {
        enum column_type type = table->fields[i].type;
        if (wants[i] == WANT_NOTHING || !column_has_values(&batch->columns[i], batch->row_count))
            continue;
        struct witness *witness = witness_find(agreement, table->fields[i].name);
        if (!witness)
            return error_set(error, "out of memory");
        if (witness->batch == 0 || witness->wave != agreement->wave) {
            witness->wave = agreement->wave;
            witness->type = type;
            witness->mixed = false;
            witness->origin.length = 0;
            origin_put_name(batch->origin, &witness->origin);
        } else if (witness->type != type && column_type_widen(witness->type, type) == COLUMN_TEXT) {
            bool name_repeated = witness->batch == agreement->batch;
            if (!witness->mixed && !retyped && !name_repeated)
                return mismatch_describe(witness, type, batch->origin, error);
            witness->mixed = true;
        }
        witness->batch = agreement->batch;
    }
    return 0;
}

void agreement_next_wave(struct agreement *agreement)
{
    agreement->wave++;
}

static void witness_free(void *node)
{
    struct witness *witness = node;
    free(witness->name);
    buffer_free(&witness->origin);
    free(witness);
}

void agreement_free(struct agreement *agreement)
{
    tdestroy(agreement->columns, witness_free);
    *agreement = (struct agreement){0};
}
