/* The keys of an input's rows, and the table of columns that they make. */
#include "formats/keys.h"

#include <strings.h>

#include "table/columns.h"

/* What `sink.keys` holds for a key. */
struct key_report {
    bool seen;
    const char *file; /* the first that lacked it */
};

void keys_start(struct keys *keys)
{
    *keys = (struct keys){.map.value_size = sizeof(struct row_key), .open = true};
}

void keys_free(struct keys *keys)
{
    map_free(&keys->map);
    free(keys->fields);
    free(keys->slots);
    free(keys->asked_slots);
}

/* As with any column, the user may have named a key in another letter case. */
static uint32_t asked_find(const struct keys *keys, struct span name)
{
    for (size_t i = 0; i < keys->asked_count; i++) {
        struct span asked = map_key(&keys->map, keys->asked_slots[i]);
        if (asked.length == name.length && strncasecmp(asked.data, name.data, name.length) == 0)
            return keys->asked_slots[i];
    }
    return MAP_ABSENT;
}

static int open_slot(struct keys *keys, struct span name)
{
    uint32_t slot =
        keys->map.count < KEYS_MAX ? map_add(&keys->map, name) : map_find(&keys->map, name);
    if (slot == MAP_ABSENT) {
        keys->overflowed = true;
        return SLOT_UNWANTED;
    }
    keys_at(keys, slot)->seen = true;
    return (int)slot;
}

int keys_slot(struct keys *keys, struct span name)
{
    if (keys->open)
        return open_slot(keys, name);
    uint32_t slot = map_find(&keys->map, name);
    if (slot == MAP_ABSENT)
        slot = asked_find(keys, name);
    if (slot == MAP_ABSENT || !keys_at(keys, slot)->is_column)
        return keys->wants_all ? SLOT_LATE : SLOT_UNWANTED;
    struct row_key *key = keys_at(keys, slot);
    if (!key->seen)
        key->seen = true;
    return key->wanted ? (int)slot : SLOT_UNWANTED;
}

int keys_refuse_late(struct span name, struct error *error)
{
    return error_set(error,
                     "'%.*s' first appears here, after the columns were settled; name the columns "
                     "that you want",
                     (int)MIN(name.length, 80), name.data);
}

/* A key whose values are all objects is no column unless it is asked for: its members are. */
static void table_fill(struct keys *keys, bool with_objects)
{
    size_t count = 0;
    keys->fields = memory_resize(keys->fields, keys->map.count, sizeof *keys->fields);
    keys->slots = memory_resize(keys->slots, keys->map.count, sizeof *keys->slots);
    for (uint32_t slot = 0; slot < keys->map.count; slot++) {
        struct row_key *key = keys_at(keys, slot);
        key->is_column = with_objects || key->asked || key->value_count || !key->has_members;
        if (!key->is_column)
            continue;
        keys->slots[count] = slot;
        keys->fields[count++] =
            (struct field){map_key(&keys->map, slot).data, key->type ? key->type : COLUMN_TEXT};
    }
    keys->table = (struct table){"", count, keys->fields};
}

static bool is_number(const char *name)
{
    return name[strspn(name, "0123456789")] == '\0';
}

/* Returns the slot that the name stands for, or MAP_ABSENT. */
static uint32_t name_resolve(struct keys *keys, const char *name, bool expects_more)
{
    struct error unused;
    size_t index;
    table_fill(keys, !is_number(name));
    if (table_resolve(&keys->table, name, &index, &unused) == 0)
        return field_is_virtual(index) ? MAP_ABSENT : keys->slots[index];
    if (!expects_more || is_number(name) || table_find_exact(&keys->table, name, &index))
        return MAP_ABSENT;
    return map_add(&keys->map, span_of(name));
}

void keys_make_table(struct keys *keys, const char *const *names, bool expects_more)
{
    keys->open = false;
    keys->asked_count = 0;
    for (; names && *names; names++) {
        uint32_t slot = name_resolve(keys, *names, expects_more);
        if (slot == MAP_ABSENT)
            continue;
        keys_at(keys, slot)->asked = true;
        keys->asked_slots =
            memory_resize(keys->asked_slots, keys->asked_count + 1, sizeof *keys->asked_slots);
        keys->asked_slots[keys->asked_count++] = slot;
    }
    table_fill(keys, false);
}

void keys_project(struct keys *keys, const enum projection *projections)
{
    keys->wants_all = false;
    for (size_t i = 0; i < keys->table.field_count; i++) {
        struct row_key *key = keys_at(keys, keys->slots[i]);
        key->wanted = projections[i] != PROJECT_NONE;
        keys->wants_all |= key->wanted && !key->asked;
    }
}

void keys_inherit(struct keys *keys, const struct sink *sink)
{
    for (size_t i = 0; i < sink->keys.count; i++)
        if (((const struct key_report *)map_value(&sink->keys, i))->seen)
            open_slot(keys, map_key(&sink->keys, i));
}

void keys_report(const struct keys *keys, const struct reader *reader)
{
    struct map *reports = &reader->sink->keys;
    reports->value_size = sizeof(struct key_report);
    for (size_t i = 0; i < keys->table.field_count; i++) {
        const struct row_key *key = keys_at(keys, keys->slots[i]);
        if (key->asked && key->wanted && keys->may_vary)
            agreement_note_key(&reader->sink->agreement, keys->fields[i].name, key->seen,
                               &reader->origin);
        if (!key->seen && !key->wanted)
            continue;
        struct key_report *report = map_get(reports, map_key(&keys->map, keys->slots[i]));
        report->seen |= key->seen;
        if (!report->file)
            report->file = reader->origin.file;
    }
}

int keys_check_all_seen(const struct sink *sink, struct error *error)
{
    if (sink->consumer->defers_keys)
        return 0;
    struct field *fields = memory_new(sink->keys.count, sizeof *fields);
    struct table seen = {"", 0, fields};
    int status = 0;
    for (size_t i = 0; i < sink->keys.count; i++)
        if (((const struct key_report *)map_value(&sink->keys, i))->seen)
            fields[seen.field_count++].name = map_key(&sink->keys, i).data;
    for (size_t i = 0, index; i < sink->keys.count && status == 0; i++) {
        const struct key_report *report = map_value(&sink->keys, i);
        if (!report->seen && table_find(&seen, map_key(&sink->keys, i).data, &index, error) < 0)
            status = error_prefix(error, "%s", report->file);
    }
    free(fields);
    return status;
}
