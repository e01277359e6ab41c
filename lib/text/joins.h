/* Which words of a header between blanks make one name. */
#pragma once

#include "text/align.h"

/* A table with more names, or a longer header, is no table for the eye: its words are counted. */
enum { ALIGNED_WORDS_MAX = 128, ALIGNED_WIDTH_MAX = 4096 };

struct word_survey {
    struct alignment *result;
    const char *const *names;
    struct word *heads; /* the words of the header */
    size_t head_count;
    struct span rule; /* the line of dashes under the header, if any */
    struct row_range rows;
    struct grid_cutter *lines; /* the words of each row */
    bool *pushed;              /* for each row: a cell too wide has moved the later ones */
};

/* The index of the first word that has a part at or after the position. */
static inline size_t word_from(const struct grid_cutter *line, uint32_t position)
{
    size_t i = 0;
    while (i < line->word_count && line->words[i].end <= position)
        i++;
    return i;
}

/* How many rows have a word that begins, or else ends, at that position. */
static inline size_t edge_count(const struct word_survey *survey, uint32_t position, bool begins)
{
    size_t count = 0;
    for (const struct grid_cutter *line = survey->lines; line < survey->lines + survey->rows.count;
         line++) {
        size_t i = word_from(line, begins || !position ? position : position - 1);
        count += i < line->word_count &&
                 (begins ? line->words[i].start : line->words[i].end) == position;
    }
    return count;
}

/* Each fills the result's `joined`: one for an aligned table, and one for any other. */
void joins_by_position(struct word_survey *survey);
void joins_by_count(struct word_survey *survey);
