/* The first rows of a text, split by one delimiter, for the guesses to look at. */
#ifndef TABLE_TEXT_SAMPLE_H
#define TABLE_TEXT_SAMPLE_H

#include <strings.h>

#include "table/text_split.h"

/* A header is among the first so many rows. */
enum { SAMPLE_HEADING_MOST = 40 };

enum cell_kind { CELL_MISSING, CELL_NUMERAL, CELL_TIME, CELL_WORD, CELL_KINDS };

struct sample_cell {
    struct text_field field;
    enum cell_kind kind;
};

struct sample_row {
    struct span line;    /* with its newline */
    struct span comment; /* the last comment between the row before and this one, if any */
    struct sample_cell *cells;
    size_t width;  /* at most one over the limit */
    size_t filled; /* cells that are not empty */
    size_t kinds[CELL_KINDS];
    bool is_empty, bad_quote;
    bool after_gap; /* it follows an empty row */
};

/* Empty rows and comments are left out. */
struct sample {
    char delimiter;
    struct sample_row *rows;
    size_t row_count;
    size_t width;   /* the commonest; with a delimiter, among rows that have it */
    size_t regular; /* rows of that width */
    size_t widest;
};

void sample_split(struct sample *sample, struct span text, char delimiter);
void sample_free(struct sample *sample);
/* Works out the widths of a sample that was put together from rows. */
void sample_measure(struct sample *sample);

static inline bool cell_is(const struct sample_cell *cell, const char *word)
{
    struct span text = cell->field.text;
    return text.length == strlen(word) && strncasecmp(text.data, word, text.length) == 0;
}

static inline bool cell_is_value(const struct sample_cell *cell)
{
    return cell->kind == CELL_NUMERAL || cell->kind == CELL_TIME;
}

static inline size_t row_value_count(const struct sample_row *row)
{
    return row->kinds[CELL_NUMERAL] + row->kinds[CELL_TIME];
}

/* As in "Mem: 12". */
static inline bool row_is_labelled(const struct sample_row *row)
{
    struct span first = row->cells[0].field.text;
    return first.length && first.data[first.length - 1] == ':';
}

/* The offset of a | that joins two names, as in the header of /proc/net/dev; or 0. */
static inline size_t word_bar(struct span word)
{
    const char *bar = word.length > 2 ? memchr(word.data + 1, '|', word.length - 2) : NULL;
    return bar ? (size_t)(bar - word.data) : 0;
}

/* Whether a row could be short names of columns, by itself. */
bool row_looks_like_names(const struct sample_row *row);

/* Whether the last of several rows is called "Total" or the like, and no other is. */
bool sample_ends_with_totals(const struct sample *sample);

/* Splits by the delimiter that suits the text best. */
void sample_split_by_guess(struct sample *sample, struct span text);

#endif
