/*
 * Reads a head's maker: a program's name, and then the settings that its state depends on. A
 * setting is KEY=VALUE, --KEY VALUE, --KEY alone, or KEY:VALUE as an item of a list with commas.
 * To refuse settings that are unknown or malformed, write back what was read, and compare.
 */
#pragma once

#include "base/buffer.h"

/* Whether that program is the maker, which may be NULL. */
bool maker_is(const char *maker, const char *program);

/*
 * The first value of a key, such as "geo", "--seed" or "hist". Its data is NULL if there is none,
 * and else lies in `maker`: pass that as `maker` to find the key's next value.
 */
struct span maker_value(const char *maker, const char *key);

/* Each of these is 0 if the value is absent, malformed or out of range. */
uint64_t maker_count(const char *maker, const char *key, uint64_t most);
double maker_number(const char *maker, const char *key, double least, double most);
/* The value's place in a list that ends with NULL. */
unsigned maker_choice(const char *maker, const char *key, const char *const *choices);
