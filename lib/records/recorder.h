/* Encodes heads, batches and wave marks as the frames of one segment, appended to `out`. */
#pragma once

#include "records/payload.h"
#include "table/consumer.h"

/* Set `deflate` if it is wanted, and leave the rest zero. */
struct recorder {
    bool deflate;
    struct stored_head declared; /* with the types of the latest batches in place of its own */
    bool head_due;               /* `declared` may differ from the head last written */
    struct buffer written, scratch;
    struct buffer reading; /* the last one written */
    int64_t batches;       /* in this wave */
};

/* Declares the tables of the rows that follow. Their frame is written when it is first needed. */
int recorder_head(struct recorder *recorder, const struct head *head, struct error *error);
/* Appends one frame of the usual size, with rows from `*first` on, and advances `*first`. */
int recorder_rows(struct recorder *recorder, const struct batch *batch, size_t *first,
                  struct buffer *out, struct error *error);
void recorder_fault(struct recorder *recorder, const char *reason, struct buffer *out);
void recorder_wave(struct recorder *recorder, const struct wave_mark *mark, struct buffer *out);
void recorder_end(struct recorder *recorder, struct buffer *out);
void recorder_free(struct recorder *recorder);
