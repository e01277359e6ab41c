/* Getting a node running at the far end of a channel: the remote shell, the copy, and retries. */
#pragma once

#include "launch/channel.h"
#include "launch/remote_shell.h"

/* Makes an attempt, if its time has come. Returns whether one is now under way. */
bool connect_start(struct channel *channel);
/* Returns whether the routes are still awaited. If not, the channel is queued again. */
bool connect_check_routes(struct channel *channel);
void connect_hear(struct channel *channel, struct span bytes);
/* Keeps the end of what the remote shell has said, to explain a failure. */
void connect_note(struct channel *channel, struct span bytes);
void connect_send_image(struct channel *channel);
/* Deals with an attempt that asks a question, has ended or has run out of time. */
void connect_check(struct channel *channel);
/* Tells the user why a child was given up. */
void connect_explain_loss(struct channel *channel);
