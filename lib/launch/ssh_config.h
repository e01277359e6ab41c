/* What OpenSSH on this machine makes of a host's name. These functions run ssh -G, and wait. */
#pragma once

#include "base/buffer.h"

/* The settings that decide where a login goes. Each is text, which is empty if it is not set. */
enum ssh_field {
    SSH_HOSTNAME,
    SSH_USER,
    SSH_PORT,
    SSH_KEY_ALIAS,
    SSH_PROXY_JUMP,
    SSH_PROXY_COMMAND,
    SSH_PERSIST,
    SSH_CANONICALIZE,
    SSH_FIELD_COUNT,
};

struct ssh_target {
    struct buffer fields[SSH_FIELD_COUNT];
};

/* Tries `command` on one [user@]host, and returns whether it is OpenSSH. The rest needs that. */
bool ssh_config_load(const char *command, const char *destination);
/* Whether some host may have ControlPersist. */
bool ssh_config_may_persist(void);
/* Says that the name is to be resolved, so that forked processes can share what its like needs. */
void ssh_config_expect(const char *destination);
/* Returns false if ssh gives no answer. Either way, ssh_target_free releases the target. */
bool ssh_config_resolve(const char *destination, struct ssh_target *target);
void ssh_target_free(struct ssh_target *target);

/* Runs a command with sh, and appends its stdout. */
void command_output_put(const char *command, struct buffer *out);
