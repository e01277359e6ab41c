/* The questions that a remote shell asks while it logs in: a passphrase, or whether to trust a key.
 */
#pragma once

#include "base/cursor.h"

/* Puts the question of a PROMPT message to the user, waits, and appends the REPLY to `out`. */
void login_prompt(struct cursor *payload, struct buffer *out);
