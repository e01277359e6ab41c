/* Cutting a row whose fields are parted by blanks: by position, or by counting its words. */
#include "text/grid.h"

#include <ctype.h>

#include "text/vocabulary.h"

/* Words past the columns and so many more are taken together as one. */
enum { EXTRA_WORDS_MAX = 256 };

/* Programs pad text that is not ASCII by its width on a terminal, its bytes or its characters. */
enum measure { MEASURE_WIDTH, MEASURE_BYTES, MEASURE_CHARACTERS, MEASURES };

void grid_cutter_free(struct grid_cutter *cutter)
{
    free(cutter->words);
    free(cutter->cells);
    *cutter = (struct grid_cutter){0};
}

/* By the first byte in UTF-8: the scripts of East Asia and emoji take two places. */
static uint32_t byte_places(unsigned char byte, enum measure measure)
{
    if (byte < 0x80 || measure == MEASURE_BYTES)
        return 1;
    bool wide = (byte >= 0xe3 && byte <= 0xed) || byte == 0xf0;
    return byte < 0xc0 ? 0 : 1 + (wide && measure == MEASURE_WIDTH);
}

static uint32_t position_after(uint32_t position, const char *at, const char *end,
                               enum measure measure)
{
    for (; at < end; at++)
        position =
            *at == '\t' ? (position | 7) + 1 : position + byte_places((unsigned char)*at, measure);
    return position;
}

static const char *word_stop(const struct word *word)
{
    return word->field.text.data + word->field.text.length + word->field.quoted;
}

struct text_field words_join(const struct word *first, const struct word *last)
{
    const char *start = first->field.start;
    return first == last
               ? first->field
               : (struct text_field){{start, (size_t)(word_stop(last) - start)}, start, false};
}

static void words_place(struct grid_cutter *cutter, const char *line, enum measure measure)
{
    uint32_t position = 0;
    for (struct word *word = cutter->words; word < cutter->words + cutter->word_count; word++) {
        word->start = position_after(position, line, word->field.start, measure);
        line = word_stop(word);
        position = word->end = position_after(word->start, word->field.start, line, measure);
    }
}

static void first_word_drop(struct grid_cutter *cutter)
{
    memmove(cutter->words, cutter->words + 1, --cutter->word_count * sizeof *cutter->words);
}

static bool begins_with_marker(const struct grid *grid, const struct word *words)
{
    struct span text = words[0].field.text;
    if (span_equal(text, span_of("\xe2\x97\x8f"))) /* a bullet */
        return true;
    return words[0].end == words[0].start + 1 && !isalnum((unsigned char)*text.data) &&
           *text.data != '-' && words[1].start == grid->indent;
}

static bool is_half_of_day(struct span text)
{
    return span_equal(text, span_of("AM")) || span_equal(text, span_of("PM"));
}

void grid_words(const struct grid *grid, struct grid_cutter *cutter, struct span line)
{
    struct text_split split = text_split_start(line.data, line.data + line.length, TEXT_BLANKS);
    const char *start = split.at;
    cutter->word_count = 0;
    for (struct text_field field; text_split_next(&split, &field);) {
        if (cutter->word_count == grid->count + EXTRA_WORDS_MAX)
            text_split_rest(&split, &field);
        if (cutter->word_count == cutter->word_capacity)
            cutter->words = memory_grow(cutter->words, &cutter->word_capacity,
                                        cutter->word_count + 1, sizeof *cutter->words);
        cutter->words[cutter->word_count++].field = field;
    }
    words_place(cutter, start, MEASURE_WIDTH);
    struct word *words = cutter->words;
    if (cutter->word_count < 2)
        return;
    if (grid->clocked && is_half_of_day(words[1].field.text)) {
        words[1] = (struct word){words_join(words, words + 1), words[0].start, words[1].end};
        first_word_drop(cutter);
    } else if (begins_with_marker(grid, words)) {
        first_word_drop(cutter);
    }
}

static void cells_clear(const struct grid *grid, struct grid_cutter *cutter)
{
    if (grid->count > cutter->cell_capacity)
        cutter->cells =
            memory_grow(cutter->cells, &cutter->cell_capacity, grid->count, sizeof *cutter->cells);
    for (size_t i = 0; i < grid->count; i++)
        cutter->cells[i] = (struct text_field){{"", 0}, "", false};
}

/* Whether the words make one cell: single blanks part them, and they are not all numbers. */
static bool words_cohere(const struct word *first, const struct word *last)
{
    bool all_numerals = first < last;
    for (const struct word *word = first; word <= last; word++) {
        if (word > first && word->start > word[-1].end + 1)
            return false;
        all_numerals = all_numerals && cell_kind_of(word->field.text) == CELL_NUMERAL;
    }
    return !all_numerals;
}

/* With `pushes`, a word that lies across a gutter moves the later columns along, as printf does. */
static enum row_fit position_cut(const struct grid *grid, struct grid_cutter *cutter, bool pushes)
{
    const struct word *word = cutter->words, *end = word + cutter->word_count;
    uint32_t shift = 0;
    size_t filled = 0;
    bool tight = true;
    cells_clear(grid, cutter);
    for (size_t i = 0; i < grid->count && word < end; i++) {
        const struct grid_column *column = &grid->columns[i];
        const struct word *first = word;
        bool is_last = i + 1 == grid->count, one_word = grid->remarks && i + 2 == grid->count;
        if (one_word)
            word++;
        while (!one_word && word < end && (is_last || word->start <= column->gutter + shift))
            word++;
        if (word == first)
            continue;
        cutter->cells[i] = words_join(first, word - 1);
        filled++;
        bool under_name =
            first->start < column->end + shift && word[-1].end > column->start + shift;
        bool is_whole = !is_last && (words_cohere(first, word - 1) ||
                                     (word < end && word->start == column[1].start + shift &&
                                      word->start > word[-1].end + 2));
        tight &= is_last ? under_name || grid->remarks : under_name && is_whole;
        if (!is_last && !one_word && word[-1].end > column->gutter + shift) {
            if (!pushes)
                return FIT_NONE;
            shift = word[-1].end - column->gutter;
        }
    }
    return tight && filled >= (grid->count > 2 ? 2U : 1U) ? FIT_TIGHT : FIT_LOOSE;
}

enum row_fit grid_cut_by_position(const struct grid *grid, struct grid_cutter *cutter)
{
    return position_cut(grid, cutter, false);
}

enum row_fit grid_cut_with_pushes(const struct grid *grid, struct grid_cutter *cutter)
{
    return position_cut(grid, cutter, true);
}

/* Gives each column a word, and the column `taker` all the words that are left over. */
static void count_cut(const struct grid *grid, struct grid_cutter *cutter, size_t taker)
{
    size_t extra = cutter->word_count - MIN(cutter->word_count, grid->count);
    cells_clear(grid, cutter);
    for (size_t i = 0; i < MIN(cutter->word_count, grid->count); i++)
        cutter->cells[i] = words_join(cutter->words + i + (i > taker ? extra : 0),
                                      cutter->words + i + (i >= taker ? extra : 0));
}

static bool may_stand_for_number(struct span text)
{
    if (cell_kind_of(text) != CELL_WORD)
        return true;
    enum word_class class = word_classify(text);
    return !memchr(text.data, ' ', text.length) && (class == WORD_NOTHING || class == WORD_VALUE);
}

/* How many columns of numbers have other text. */
static size_t misplaced_count(const struct grid *grid, const struct grid_cutter *cutter)
{
    size_t count = 0;
    for (size_t i = 0; i < grid->count; i++)
        count += grid->columns[i].numeric && !may_stand_for_number(cutter->cells[i].text);
    return count;
}

static bool numbers_are_in_place(const struct grid *grid, const struct grid_cutter *cutter)
{
    return !misplaced_count(grid, cutter);
}

/* Extra words are the last column's, unless another is the only one that leaves numbers in place.
 */
static enum row_fit long_row_cut(const struct grid *grid, struct grid_cutter *cutter)
{
    enum { TAKERS_MAX = 64 };
    size_t taker = grid->count - 1, found = 0;
    count_cut(grid, cutter, taker);
    if (numbers_are_in_place(grid, cutter))
        return FIT_LOOSE;
    for (size_t i = 0; i + 1 < MIN(grid->count, TAKERS_MAX); i++) {
        count_cut(grid, cutter, i);
        if (numbers_are_in_place(grid, cutter)) {
            taker = i;
            found++;
        }
    }
    count_cut(grid, cutter, taker);
    return found == 1 || (found == 0 && !grid->aligned && misplaced_count(grid, cutter) < 2)
               ? FIT_LOOSE
               : FIT_NONE;
}

static bool is_ascii(struct span line)
{
    for (size_t i = 0; i < line.length; i++)
        if ((unsigned char)line.data[i] >= 0x80)
            return false;
    return true;
}

static bool cuts_tightly(const struct grid *grid, struct grid_cutter *cutter, struct span line)
{
    if (position_cut(grid, cutter, false) == FIT_TIGHT)
        return true;
    if (is_ascii(line))
        return false;
    for (enum measure measure = MEASURE_BYTES; measure < MEASURES; measure++) {
        words_place(cutter, line.data, measure);
        if (position_cut(grid, cutter, false) == FIT_TIGHT)
            return true;
    }
    words_place(cutter, line.data, MEASURE_WIDTH);
    return false;
}

/* A sentence that stays within the first column is a message, and no row. */
static bool is_message(const struct grid *grid, const struct grid_cutter *cutter)
{
    return grid->count > 1 && cutter->word_count > 1 &&
           cutter->words[cutter->word_count - 1].end <= grid->columns[0].gutter;
}

/* For a row of an aligned table that does not stand under the names. */
static enum row_fit stray_row_cut(const struct grid *grid, struct grid_cutter *cutter)
{
    enum { WIDE_TABLE_MIN = 6 }; /* so many cells under their names excuse one odd value */
    bool is_long = cutter->word_count > grid->count;
    if (is_long && !grid->irregular)
        return long_row_cut(grid, cutter);
    if (position_cut(grid, cutter, false) != FIT_NONE && numbers_are_in_place(grid, cutter))
        return is_message(grid, cutter) ? FIT_NONE : FIT_LOOSE;
    if (position_cut(grid, cutter, true) == FIT_TIGHT &&
        misplaced_count(grid, cutter) <= (grid->count >= WIDE_TABLE_MIN))
        return FIT_LOOSE;
    return is_long && grid->has_numbers ? long_row_cut(grid, cutter) : FIT_NONE;
}

enum row_fit grid_cut(const struct grid *grid, struct grid_cutter *cutter, struct span line)
{
    grid_words(grid, cutter, line);
    size_t count = cutter->word_count;
    bool exact = count == grid->count || (grid->remarks && count + 1 >= grid->count);
    if (grid->aligned && !(grid->plain && exact) && cuts_tightly(grid, cutter, line))
        return FIT_TIGHT;
    if (grid->aligned && !exact)
        return stray_row_cut(grid, cutter);
    if (count > grid->count && !grid->remarks)
        return long_row_cut(grid, cutter);
    count_cut(grid, cutter, grid->count - 1);
    return exact ? FIT_TIGHT : FIT_LOOSE;
}
