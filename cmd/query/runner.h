/* Running a pipeline so that any command that fails, fails the whole. */
#pragma once

#include "cli/cli.h"
#include "query/pipeline.h"

/*
 * The last command writes to `output`, and messages go to `messages`. Of several commands that
 * fail, only the first is heard. An interrupt ends the commands, and then this process.
 */
enum status pipeline_run(const struct pipeline *pipeline, int output, int messages);
/* Runs one of our programs, given as shell text, with this process's stdout and stderr. */
enum status program_run(struct buffer *command);

/* A file in memory. */
int scratch_file_open(void);
/* Copies all of such a file to another descriptor. */
void scratch_file_copy(int file, int to);
