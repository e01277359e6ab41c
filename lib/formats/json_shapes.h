/*
 * Reading a row of JSON by the shapes of the rows before it. A shape is a row without its values:
 * a series of literal texts, each with the slot of the value that follows it. The shapes that have
 * been met form a tree. A row that follows a path in it needs no other check, and no key looked up.
 */
#pragma once

#include "formats/json_token.h"

/* In place of a slot: the text is the row's last. */
enum { SLOT_NONE_FOLLOWS = -3 };
/* How deep the arrays among the values may nest. A shape must leave that much of the limit free. */
enum { SHAPE_ARRAY_DEPTH_MAX = JSON_DEPTH_MAX / 2 };

/* All zeros has no shapes. */
struct json_shapes {
    struct shape_step *steps; /* the first is the root, which has no text */
    size_t count, capacity;
    struct buffer texts;
};

void json_shapes_free(struct json_shapes *shapes);

/* Begins to add a shape, and returns its first step. The tree is emptied when it grows too large.
 */
uint32_t json_shapes_begin(struct json_shapes *shapes);
/* Adds the text that follows a step, unless it is known, and returns the new step. */
uint32_t json_shapes_extend(struct json_shapes *shapes, uint32_t step, struct span text, int slot);

/*
 * Reads the object at the scan's place, and moves past it. If its shape is new it returns false,
 * having set only values that the row does have.
 */
bool json_shapes_read(const struct json_shapes *shapes, struct row_scan *scan);

/* The value of a string that has escapes, in the scan's spare room. */
struct span json_string_decode(struct row_scan *scan, struct span text);
/* The value of an array or an object: its text, and on one line if it was spread over several. */
struct span json_container_value(struct row_scan *scan, struct span text);
