/* The hosts of a running tree: choosing among them, adding, dropping and listing. */
#pragma once

#include "cli/tables.h"
#include "cmd/spawn/client.h"

/* Adds the ranks of the wanted hosts, or of all if that list is empty, less the excluded ones. */
void hosts_select(const struct client *client, const struct hostlist *wanted,
                  const struct hostlist *excluded, struct rank_set *ranks);
/* Warns of names in -x that leave out no host of a held tree. */
void hosts_check_excluded(const struct client *client, const struct hostlist *excluded);
/* Waits until no host is being reached, and names those from `first_rank` on that are not up. */
enum status hosts_await(struct client *client, uint32_t first_rank);
/* A host that is already up is left as it is. One that is down joins anew, under another rank. */
enum status hosts_add(struct client *client, struct hostlist *hosts);
void hosts_drop(struct client *client, const struct hostlist *hosts);
int hosts_list(const struct client *client, struct tables *tables);
