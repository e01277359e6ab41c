/* What the text of ssh's configuration shows about which names ssh must treat alike. */
#pragma once

#include "base/map.h"
#include "launch/ssh_config.h"

/* The fields up to HostKeyAlias, which blocks of one kind may each give a value of their own. */
enum { SSH_OWN_FIELD_COUNT = SSH_KEY_ALIAS + 1 };

/*
 * A Host line that only lists names, with the lines under it. Blocks are of one kind if only such
 * blocks lie between them, and they differ in nothing but these values and the files of keys.
 */
struct ssh_block {
    uint32_t kind;
    char *values[SSH_OWN_FIELD_COUNT]; /* as ssh -G would print them; or NULL */
    struct ssh_block *next;
};

struct ssh_files {
    bool is_opaque;                 /* any two names may be treated differently */
    bool may_persist, matches_user; /* there is a ControlPersist; a Match on the user */
    struct map literals, wildcards; /* the patterns of Host and Match lines, in lower case */
    struct map templates;           /* the values of HostName lines, and the default */
    struct map kinds;
    struct ssh_block *blocks;
};

/* Reads the files that the log of an ssh -v names. */
void ssh_files_read(struct ssh_files *files, const char *log);
/* The block of a name that no other Host or Match line has, or NULL. */
const struct ssh_block *ssh_files_block(const struct ssh_files *files, const char *host);

/* Whether a HostName is an address in an unusual form, such as 10.0.0.07, which ssh rewrites. */
bool ssh_rewrites_hostname(const char *name);

/* The keyword of each field, in lower case. */
extern const char *const ssh_field_names[SSH_FIELD_COUNT];
