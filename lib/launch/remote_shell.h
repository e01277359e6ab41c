/* The command that reaches a host: ssh, srun or the user's own, and what its failures mean. */
#pragma once

#include "tree/settings.h"

/* The remote command from which a node is started. */
#define REMOTE_SH "exec /bin/sh"

/* At the root, finds out whether the remote shell is OpenSSH, or what options srun needs. */
void remote_shell_identify(struct settings *settings, const struct plan *root);

/* Appends a command for sh that has a host's login shell run `remote`. */
void connect_command(const struct settings *settings, const struct plan *plan, const char *remote,
                     struct buffer *out);

enum refusal {
    REFUSAL_BUSY,    /* The server is shedding load, and will soon take the connection. */
    REFUSAL_UNCLEAR, /* It may pass, as when the host or the network is down. */
    REFUSAL_FINAL,   /* Another try would be useless, and may get the user banned. */
};

/* Each takes what a remote shell wrote before it ended. */
enum refusal remote_shell_refusal(const char *said);
/* Appends the lines that best explain it, as one; nothing if there are none. */
void remote_shell_reason(const char *said, struct buffer *out);
