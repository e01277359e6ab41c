/* The keys of an input's rows, and the table of columns that they make. */
#pragma once

#include <stdatomic.h>

#include "base/map.h"
#include "table/reader.h"

enum { KEYS_MAX = 4096 };

/* A key's slot is its number, which is where a row's value for it goes; or else one of these. */
enum {
    SLOT_UNWANTED = -1,
    SLOT_LATE = -2, /* all columns are wanted, and this key came too late to be one */
};

struct row_key {
    enum column_type type; /* as the sampled values suggest; 0 if they were all missing */
    size_t value_count;    /* in the sample */
    bool has_members;      /* its value has been an object, whose members are keys of their own */
    bool has_truths;       /* in the sample, its value has been JSON's true or false */
    bool asked;            /* the user named it */
    bool is_column, wanted;
    atomic_bool seen; /* some row has had it */
};

/* Start it with keys_start. Once it is no longer `open`, any thread may call keys_slot. */
struct keys {
    struct map map; /* of struct row_key, by name */
    bool open;      /* every key that is met is added, and wanted */
    bool overflowed;
    bool may_vary;  /* each row names its own columns */
    bool wants_all; /* the consumer wants columns that the user did not name */

    struct table table;
    struct field *fields;
    uint32_t *slots;       /* of each column */
    uint32_t *asked_slots; /* of the columns that the user named */
    size_t asked_count;
};

void keys_start(struct keys *keys);
void keys_free(struct keys *keys);

static inline struct row_key *keys_at(const struct keys *keys, size_t slot)
{
    return map_value(&keys->map, slot);
}

/* The slot of a key that a row has. */
int keys_slot(struct keys *keys, struct span name);
/* Sets the error for a key whose slot is SLOT_LATE. Returns -1. */
int keys_refuse_late(struct span name, struct error *error);

/*
 * Closes the keys and makes the table. With `expects_more`, each of the user's names that no key
 * has becomes a column too, since its key may yet come.
 */
void keys_make_table(struct keys *keys, const char *const *names, bool expects_more);
/* Notes which columns the consumer wants. */
void keys_project(struct keys *keys, const enum projection *projections);

/* Adds the keys that the program's earlier inputs had. */
void keys_inherit(struct keys *keys, const struct sink *sink);
/* At the end of an input, notes in the sink which keys it had, and which wanted ones it lacked. */
void keys_report(const struct keys *keys, const struct reader *reader);
/* After the last input: a key that was wanted and that no input had is an error, unless the
 * consumer defers that. */
int keys_check_all_seen(const struct sink *sink, struct error *error);
