/* Heads, batches and waves as the frames of one segment: the writer's half for records. */
#ifndef TABLE_RECORDER_H
#define TABLE_RECORDER_H

#include "table/consumer.h"
#include "table/payload.h"

/* All zeros, and `deflate` if wanted, is ready. */
struct recorder {
    bool deflate;
    struct stored_head declared; /* with the types of the latest batches in place of its own */
    bool head_due;               /* it may differ from the one that was last written */
    struct buffer written, scratch;
    int64_t batches; /* in this wave */
};

int recorder_head(struct recorder *recorder, const struct head *head, struct error *error);
/* Appends one frame, with as many rows from `*first` on as suit one, and moves `*first` on. */
int recorder_rows(struct recorder *recorder, const struct batch *batch, size_t *first,
                  struct buffer *out, struct error *error);
void recorder_fault(struct recorder *recorder, const char *reason, struct buffer *out);
void recorder_wave(struct recorder *recorder, const struct wave_mark *mark, struct buffer *out);
void recorder_end(struct recorder *recorder, struct buffer *out);
void recorder_free(struct recorder *recorder);

#endif
