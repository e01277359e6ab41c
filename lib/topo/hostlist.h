/* Ordered lists of host names, held as patterns: n[1-100000] takes as little room as n1. */
#pragma once

#include "base/rank_set.h"

enum { HOSTS_MAX = 1 << 24, HOST_LENGTH_MAX = 255 };

struct hostlist;

struct hostlist *hostlist_new(void);
void hostlist_free(struct hostlist *list);

/*
 * Appends what a user wrote, such as "n[01-64,70],user@gw", in that order and without the names
 * that the list already has. A name that ssh or a shell could take for anything else is refused.
 */
int hostlist_add(struct hostlist *list, const char *text, struct error *error);
/* As hostlist_add, from a file with lists on its lines and # comments. Users and ports are refused.
 */
int hostlist_add_file(struct hostlist *list, const char *path, struct error *error);
/* Appends the names of another list, which has no repeats, without those that this one has. */
int hostlist_unite(struct hostlist *list, const struct hostlist *other, struct error *error);
/* Fails, as hostlist_add does, for a name that could be an option, shell code or a path. */
int hostlist_check_name(struct span name, struct error *error);
/* Appends one name, which holds no NUL, as it is: unchecked, and even if the list has it. */
void hostlist_append(struct hostlist *list, struct span name);
/* Appends `count` names of another list, starting at index `first`, even if this one has them. */
void hostlist_append_slice(struct hostlist *list, const struct hostlist *from, size_t first,
                           size_t count);
/* Adds the indexes of the names that are also in `names`; "user@h" is also found as "h". */
void hostlist_match(const struct hostlist *list, const struct hostlist *names,
                    struct rank_set *indexes);
/* Takes out the names that hostlist_match finds. */
void hostlist_remove(struct hostlist *list, const struct hostlist *names);
/* Gives the first index of exactly this name, if any. The first call builds a hash map. */
bool hostlist_find(struct hostlist *list, struct span name, size_t *index);
/* Returns the first index of this name, which is appended if the list lacks it. */
size_t hostlist_intern(struct hostlist *list, struct span name);

size_t hostlist_count(const struct hostlist *list);
/* Appends the name at an index to `out`. */
void hostlist_name(const struct hostlist *list, size_t index, struct buffer *out);
/* As hostlist_name, but the name replaces what `out` held, and is returned with a NUL after it. */
struct span hostlist_get(const struct hostlist *list, size_t index, struct buffer *out);
/* Appends the set of names to `out`, sorted and folded: gw,n[1-3,7]. */
void hostlist_fold(const struct hostlist *list, struct buffer *out);

void hostlist_encode(const struct hostlist *list, struct buffer *out);
/* Appends to the list; a malformed one fails the cursor. Names are not checked. */
void hostlist_decode(struct hostlist *list, struct cursor *cursor);
