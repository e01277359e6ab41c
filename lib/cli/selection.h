/* The hosts that a command line chooses, with the user's groups. Failures exit. */
#pragma once

#include "topo/hostlist.h"

/* Each appends hosts: those of an expression such as "@web!n[1-2]", of -g NAME, and of -a. */
void selection_add(struct hostlist *list, const char *expression);
void selection_add_groups(struct hostlist *list, const char *names);
void selection_add_all(struct hostlist *list);
/* Warns if -x names a host in another way than the list does, or leaves out no host at all. */
void selection_check_excluded(const struct hostlist *list, const struct hostlist *excluded);
/* Appends the names of the file's groups, each as @NAME on a line. */
void selection_put_group_names(struct buffer *out);
