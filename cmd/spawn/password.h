/* Asking the user for the password that sudo wants on the hosts. */
#pragma once

#include "base/buffer.h"

/* Puts the password in `out`, from the terminal or else from $SUDO_ASKPASS; nothing if there is
 * none. */
void password_ask(struct span host, struct buffer *out);
