/* The one writer of tables, as records or as text. */
#pragma once

#include "table/consumer.h"

enum format {
    FORMAT_RECORDS,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_TABLE,
    FORMAT_PROM,
    FORMAT_NPY,
    FORMAT_COUNT
};

/* The name that --to takes for it. */
const char *format_name(enum format format);

struct writer_options {
    enum format format;
    bool deflate; /* records' frames */
    /* The waves are a series: records are marked live, and text begins with wave,leaves. */
    bool live;
};

struct writer;

/* In place of a descriptor: the bytes are kept for writer_take. */
enum { WRITER_KEEPS = -1 };

/* `name` is for messages. Only the start of a live stream is written before the first head. */
struct writer *writer_new(int fd, const char *name, const struct writer_options *options);
/* Writes the magic bytes of records at once, so that a program killed early leaves a cut stream. */
int writer_announce(struct writer *writer, struct error *error);
/* Says, before the first head, whether the waves are a series. */
void writer_set_live(struct writer *writer, bool live);
/* Says that more than one wave will come, live or not: text then begins with wave,leaves. */
void writer_set_series(struct writer *writer);
/* Whether state tables are written, and so worth making: they are in records only. */
bool writer_keeps_state(const struct writer *writer);

/* Declares the tables of the rows that follow. Repeating the last head costs no output. */
int writer_head(struct writer *writer, const struct head *head, struct error *error);
/* Says that a column is a key of the rows, as one of a group is: in prom, it is a label. */
void writer_add_key(struct writer *writer, const char *name);
/* Does so for the keys of a reducer's result. writer_head does this with its own head. */
void writer_add_keys_of(struct writer *writer, const struct head *head);
/* Says in records which leaf the rows that follow in this wave are from. */
void writer_origin(struct writer *writer, const struct origin *origin);
/* Any number of rows, of table batch->table. The columns' types prevail over the head's. */
int writer_rows(struct writer *writer, const struct batch *batch, struct error *error);
/* This wave has state but no finished values: an error for text, and for whoever reads them. */
int writer_fault(struct writer *writer, const char *reason, struct error *error);
/* Ends a wave. NULL is the next number, covering one leaf. */
int writer_wave(struct writer *writer, const struct wave_mark *mark, struct error *error);
int writer_flush(struct writer *writer, struct error *error);
/* Ends an open wave and the stream, and flushes. */
int writer_finish(struct writer *writer, struct error *error);
/* What was kept since the last call. It lasts until the next call on the writer. */
struct span writer_take(struct writer *writer);
void writer_free(struct writer *writer);
