/* Ordered lists of host names, held as patterns: n[1-100000] takes as little room as n1. */
#ifndef TOPO_HOSTLIST_H
#define TOPO_HOSTLIST_H

#include "base/rank_set.h"

enum { HOSTS_MOST = 1 << 24, HOST_NAME_MOST = 255 };

struct hostlist;

struct hostlist *hostlist_new(void);
void hostlist_free(struct hostlist *list);

/*
 * Appends what a user wrote, such as "n[01-64,70],user@gw", in that order and without the names
 * that the list already has. A name that ssh or a shell could take for anything else is refused.
 * An item ^FILE stands for that file's hosts.
 */
int hostlist_add(struct hostlist *list, const char *text, struct error *error);
/* As hostlist_add, from a file with lists on its lines and # comments. */
int hostlist_add_file(struct hostlist *list, const char *path, struct error *error);
/* Fails, as hostlist_add does, for a name that could be an option, shell code or a path. */
int hostlist_check_name(struct span name, struct error *error);
/* Appends one name, which holds no NUL, as it is: unchecked, and even if the list has it. */
void hostlist_append(struct hostlist *list, struct span name);
/* Appends `count` names of another list, starting at index `first`, even if this one has them. */
void hostlist_append_slice(struct hostlist *list, const struct hostlist *from, size_t first,
                           size_t count);
/* Adds to `indexes` those whose name is in `names`; "user@h" is also found as "h". */
void hostlist_match(const struct hostlist *list, const struct hostlist *names,
                    struct rank_set *indexes);
/* Takes out those that hostlist_match finds. */
void hostlist_remove(struct hostlist *list, const struct hostlist *names);
/* Whether the list has exactly this name, and where first. The first call builds an index. */
bool hostlist_find(struct hostlist *list, struct span name, size_t *index);

size_t hostlist_count(const struct hostlist *list);
/* Appends the name at an index to `out`. */
void hostlist_name(const struct hostlist *list, size_t index, struct buffer *out);
/* Appends the set of names to `out`, sorted and folded: gw,n[1-3,7]. */
void hostlist_fold(const struct hostlist *list, struct buffer *out);

void hostlist_encode(const struct hostlist *list, struct buffer *out);
/* Appends to the list; a malformed one fails the cursor. Names are not checked. */
void hostlist_decode(struct hostlist *list, struct cursor *cursor);

#endif
