/* The prompt: commands typed one after another, on a tree that stays open between them. */
#pragma once

#include "cmd/spawn/options.h"

/* Runs until the end of stdin, and returns the exit status of the last command. */
int prompt_run(struct spawn_options *options);
