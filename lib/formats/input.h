/* One input in a format of text: cutting it into chunks, and finding its keys in samples of it. */
#pragma once

#include "formats/row.h"

void row_input_start(struct row_input *input, const struct row_format *format,
                     const struct reader *reader, struct source *source);
void row_input_free(struct row_input *input);

/*
 * Reads until about `bytes` are pending and hold a row, starting the format on the way, and adds
 * the keys and types of those rows. Returns READ_MORE when that is done, and READ_ENDED if the
 * input has no row. When `hurried`, it makes do with what has arrived.
 */
enum read_step row_input_sample(struct row_input *input, size_t bytes, bool hurried,
                                struct error *error);
/* Adds the keys of all the rows in the file at `path`, which is the same input opened again. */
int row_input_survey(struct row_input *input, const struct reader *reader, const char *path,
                     struct error *error);

/* Replaces the chunk with the next, and returns its length, or SOURCE_END, _FAILED or _PAUSED. */
ssize_t row_input_take(struct row_input *input, struct text_chunk *chunk, int wait_ms,
                       struct error *error);
