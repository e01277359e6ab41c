/* Getting a node running at the far end of a channel: the remote shell, the copy, and retries. */
#ifndef LAUNCH_REACH_H
#define LAUNCH_REACH_H

#include "launch/channel.h"

/* Makes an attempt, if its time has come. Returns whether one is now under way. */
bool reach_start(struct channel *channel);
void reach_hear(struct channel *channel, struct span bytes);
void reach_send_image(struct channel *channel);
/* Deals with an attempt that has ended or run out of time. */
void reach_check(struct channel *channel);
/* Tells the user why an open channel to a child failed. */
void reach_explain_loss(struct channel *channel);

/* Appends a command for sh that has a host's login shell run `remote`. */
void reach_command(const struct settings *settings, const struct plan *plan, const char *remote,
                   struct buffer *out);

#endif
