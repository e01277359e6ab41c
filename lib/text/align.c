/* Finding the columns of a table whose fields are parted by blanks, from its header and rows. */
#include "text/align.h"

#include <ctype.h>

#include "text/joins.h"
#include "text/line_filter.h"
#include "text/names.h"
#include "text/vocabulary.h"

/* A bar may stand for a blank between names, as in /proc/net/dev. The # of #name is dropped. */
static void head_add(struct word_survey *survey, struct word word)
{
    struct span *text = &word.field.text;
    const char *bar = word.field.quoted ? NULL : memchr(text->data, '|', text->length);
    if (!survey->head_count && !word.field.quoted && text->length > 1 && *text->data == '#')
        bar = text->data;
    if (bar && bar + 1 < text->data + text->length && isalpha((unsigned char)bar[1])) {
        uint32_t length = (uint32_t)(bar - text->data);
        if (length)
            survey->heads[survey->head_count++] = (struct word){
                {{text->data, length}, text->data, false}, word.start, word.start + length};
        word.field = (struct text_field){{bar + 1, text->length - length - 1}, bar + 1, false};
        word.start += length ? length + 1 : 0;
    }
    survey->heads[survey->head_count++] = word;
}

static void words_gather(struct word_survey *survey, const struct sample_row *header)
{
    struct grid *grid = &survey->result->grid;
    struct grid_cutter line = {0};
    grid->count = TEXT_COLUMNS_MAX;
    grid->clocked = word_is_clock(row_text(header, 0));
    grid_words(grid, &line, header->line);
    survey->heads = memory_new(2 * line.word_count + 2, sizeof *survey->heads);
    for (size_t i = 0; i < line.word_count; i++)
        if (line.words[i].field.start >= header->cells[0].field.start)
            head_add(survey, line.words[i]);
    grid_cutter_free(&line);
    grid->count = survey->head_count;
    grid->indent = survey->heads[0].start;
    survey->lines = memory_new(survey->rows.count, sizeof *survey->lines);
    survey->pushed = memory_new(survey->rows.count, sizeof *survey->pushed);
    for (size_t r = 0; r < survey->rows.count; r++)
        grid_words(grid, &survey->lines[r], survey->rows.rows[r].line);
}

/* Whether the row begins with a label that has no name over it, as those of free and of R do. */
static bool has_label(const struct word_survey *survey, size_t row)
{
    const struct word *words = survey->lines[row].words, *name = survey->heads;
    size_t count = survey->lines[row].word_count;
    bool one_more = count == survey->head_count + 1;
    if (count < 2)
        return false;
    if (one_more && ((words->field.quoted && name->field.quoted) ||
                     (survey->rows.count > 1 && text_is_count(words->field.text, row + 1))))
        return true;
    if (words->end >= name->start)
        return false;
    size_t before = word_from(&survey->lines[row], name->start - 1);
    if (survey->rows.count > 1 && count > survey->head_count &&
        (text_is_count(words->field.text, row) || count - before == survey->head_count))
        return true;
    bool next_is_under = words[1].start < name->end && words[1].end > name->start;
    if (kind_is_value(cell_kind_of(words[1].field.text)))
        return one_more || next_is_under || span_ends_with(words->field.text, ':');
    return next_is_under && words[1].start > words->end + 1;
}

static void labels_find(struct word_survey *survey, const struct alignment *model)
{
    struct word label = {{{"", 0}, "", false}, 0, 0};
    size_t count = 0;
    for (size_t r = 0; r < survey->rows.count; r++) {
        if (has_label(survey, r)) {
            const struct grid_cutter *line = &survey->lines[r];
            size_t words = MAX(line->word_count, survey->head_count + 1) - survey->head_count;
            const struct word *last = line->words;
            while (--words && last[1].start == last->end + 1 && last[1].end < survey->heads->start)
                last++;
            label.end = MAX(label.end, MIN(last->end, survey->heads->start));
            count++;
        }
    }
    if (model ? !model->has_labels : count * 2 <= survey->rows.count)
        return;
    memmove(survey->heads + 1, survey->heads, survey->head_count++ * sizeof label);
    survey->heads[0] = label;
    survey->result->has_labels = true;
}

/* Whether the row has a word alone in the gap before a name, and others under both its ends. */
static bool has_word_in_gap(const struct grid_cutter *line, const struct word *name, uint32_t start)
{
    size_t i = word_from(line, start);
    if (i == 0 || i + 1 >= line->word_count)
        return false;
    const struct word *word = &line->words[i];
    return word->start == start && word[-1].end + 1 < start && word->end + 1 < word[1].start &&
           word->end < name->start && word[-1].start < name[-1].end && word[1].end > name->start &&
           word[1].start < name->end && word[-1].end > name[-1].start;
}

/* Adds a column that every row has between two names, as that of repquota's flags. */
static void unnamed_find(struct word_survey *survey)
{
    for (size_t i = 1; i < survey->head_count && survey->rows.count; i++) {
        size_t at = word_from(survey->lines, survey->heads[i - 1].end), found = 0;
        at += at < survey->lines->word_count &&
              survey->lines->words[at].start < survey->heads[i - 1].end;
        if (at >= survey->lines->word_count)
            return;
        struct word word = survey->lines->words[at];
        while (found < survey->rows.count &&
               has_word_in_gap(&survey->lines[found], &survey->heads[i], word.start))
            found++;
        if (found < survey->rows.count)
            continue;
        memmove(survey->heads + i + 1, survey->heads + i, (survey->head_count++ - i) * sizeof word);
        survey->heads[i] = (struct word){{{"", 0}, "", false}, word.start, word.end};
        return;
    }
}

static bool words_are_padded(const struct word *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i].start > (i ? words[i - 1].end + 1 : 0))
            return true;
    return false;
}

static bool is_padded(const struct word_survey *survey)
{
    size_t count = 0;
    for (size_t r = 0; r < survey->rows.count; r++)
        count += words_are_padded(survey->lines[r].words,
                                  MIN(survey->lines[r].word_count, survey->head_count));
    return count * 2 > survey->rows.count || words_are_padded(survey->heads, survey->head_count);
}

/* `ink` counts, for each position, the rows that have a word there. */
static uint32_t gutter_find(const struct word_survey *survey, const size_t *ink,
                            const struct grid_column *left)
{
    const struct grid_column *right = left + 1;
    if (right->start <= left->end)
        return left->end;
    size_t least = SIZE_MAX;
    for (uint32_t at = left->end; at < right->start; at++)
        least = MIN(least, ink[at]);
    size_t begins = edge_count(survey, right->start, true),
           ends = edge_count(survey, right->end, false);
    if (ink[right->start - 1] == least && begins && begins >= ends)
        return right->start - 1;
    if (ink[left->end] == least &&
        edge_count(survey, left->end, false) > edge_count(survey, left->start, true))
        return left->end;
    uint32_t best = left->end, longest = 0;
    for (uint32_t at = left->end, run = 0; at < right->start; at++) {
        run = ink[at] == least ? run + 1 : 0;
        if (run && run >= longest) {
            longest = run;
            best = at - run / 2;
        }
    }
    return best;
}

static void gutters_find(const struct word_survey *survey)
{
    struct grid *grid = &survey->result->grid;
    uint32_t width = survey->heads[survey->head_count - 1].end;
    size_t *ink = memory_new(width + 1, sizeof *ink);
    for (size_t r = 0; r < survey->rows.count; r++) {
        const struct grid_cutter *line = &survey->lines[r];
        for (const struct word *word = line->words; word < line->words + line->word_count; word++)
            for (uint32_t at = word->start; at < MIN(word->end, width); at++)
                ink[at]++;
    }
    for (size_t i = 0; i + 1 < grid->count; i++)
        grid->columns[i].gutter = gutter_find(survey, ink, &grid->columns[i]);
    free(ink);
}

static void columns_make(const struct word_survey *survey)
{
    struct alignment *result = survey->result;
    result->grid.count = 0;
    for (size_t first = 0, last; first < survey->head_count; first = last + 1) {
        for (last = first; last + 1 < survey->head_count && result->joined[last + 1];)
            last++;
        result->names[result->grid.count] = words_join(&survey->heads[first], &survey->heads[last]);
        result->grid.columns[result->grid.count++] = (struct grid_column){
            .start = survey->heads[first].start, .end = survey->heads[last].end};
    }
    if (result->grid.clocked)
        result->names[0].text = span_of("time");
}

/* Half the rows must stand under the names; all, if counting their words would do as well or if
 * only some rows are padded. */
static bool rows_are_aligned(const struct word_survey *survey)
{
    size_t tight = 0, counted = 0, padded = 0, pushed = 0, shorter = 0;
    for (size_t r = 0; r < survey->rows.count; r++) {
        tight += grid_cut_by_position(&survey->result->grid, &survey->lines[r]) == FIT_TIGHT;
        pushed += grid_cut_with_pushes(&survey->result->grid, &survey->lines[r]) == FIT_TIGHT;
        shorter += survey->lines[r].word_count < survey->result->grid.count;
        counted += survey->lines[r].word_count == survey->head_count;
        padded += words_are_padded(survey->lines[r].words, survey->lines[r].word_count);
    }
    if (!survey->result->padded)
        return padded && counted < tight && tight == survey->rows.count;
    if (shorter && pushed == survey->rows.count)
        return true;
    return counted == survey->rows.count ? tight == counted : tight * 2 >= survey->rows.count;
}

/* Whether the last column is a number with more after it, as in /proc/interrupts and lsmod. */
static bool has_remarks(const struct word_survey *survey)
{
    const struct grid *grid = &survey->result->grid;
    size_t numbers = 0, remarks = 0, set_off = 0;
    for (struct grid_cutter *line = survey->lines; line < survey->lines + survey->rows.count;
         line++) {
        size_t i = grid->aligned && grid->count > 1
                       ? word_from(line, grid->columns[grid->count - 2].gutter)
                       : grid->count - 1;
        if (i >= line->word_count || cell_kind_of(line->words[i].field.text) != CELL_NUMERAL)
            continue;
        const struct word *number = &line->words[i], *last = &line->words[line->word_count - 1];
        numbers++;
        set_off += grid->aligned && number < last && number[1].start > number->end + 1;
        remarks += number < last && cell_kind_of(words_join(number, last).text) == CELL_WORD &&
                   !span_equal(last->field.text, span_of("ago")) &&
                   (grid->aligned || cell_kind_of(number[1].field.text) == CELL_WORD);
    }
    bool is_phrase = survey->result->joined[survey->head_count - 1];
    return remarks * 2 > survey->rows.count ||
           (remarks && (is_phrase || set_off == remarks) && numbers == survey->rows.count);
}

/* Learns what the cells are like from the rows that fit tightly. */
static void cells_learn(const struct word_survey *survey)
{
    struct grid *grid = &survey->result->grid;
    long *balances = memory_new(grid->count, sizeof *balances);
    bool plain = true, irregular = false;
    for (size_t r = 0; r < survey->rows.count; r++) {
        struct grid_cutter *line = &survey->lines[r];
        bool tight = grid_cut(grid, line, survey->rows.rows[r].line) == FIT_TIGHT;
        plain &= line->word_count == grid->count && survey->rows.rows[r].width == grid->count;
        for (size_t i = 0; tight && i < grid->count; i++) {
            struct text_field cell = line->cells[i];
            enum cell_kind kind = cell_kind_of(cell.text);
            bool one_word = cell.text.length && (cell.quoted || (i == 0 && grid->clocked) ||
                                                 !memchr(cell.text.data, ' ', cell.text.length));
            balances[i] += kind == CELL_WORD ? -2 : kind != CELL_MISSING;
            irregular |= !one_word && i + 1 < grid->count;
        }
    }
    for (size_t i = 0; i < grid->count; i++)
        grid->has_numbers |= grid->columns[i].numeric = balances[i] > 0;
    grid->irregular = irregular;
    grid->plain = plain && !irregular && (survey->rows.count || !grid->aligned);
    free(balances);
}

static void columns_find(struct word_survey *survey, const struct alignment *model)
{
    struct alignment *result = survey->result;
    size_t count = survey->head_count;
    result->padded = is_padded(survey);
    if (model)
        memcpy(result->joined, model->joined, count * sizeof *result->joined);
    if (count <= ALIGNED_WORDS_MAX && survey->heads[count - 1].end <= ALIGNED_WIDTH_MAX) {
        if (!model)
            joins_by_position(survey);
        columns_make(survey);
        gutters_find(survey);
        result->grid.aligned = result->grid.count > 1 && rows_are_aligned(survey);
    }
    if (!result->grid.aligned && !model)
        joins_by_count(survey);
    if (!result->grid.aligned)
        columns_make(survey);
}

void alignment_find(struct alignment *alignment, const struct sample_row *header,
                    struct row_range rows, const char *const *names, const struct alignment *model)
{
    struct word_survey survey = {.result = alignment, .names = names, .rows = rows};
    const char *next = header->line.data + header->line.length;
    if (header->before_rule && text_is_rule(next))
        survey.rule = (struct span){next, strcspn(next, "\n")};
    struct grid *grid = &alignment->grid;
    *alignment = (struct alignment){0};
    words_gather(&survey, header);
    if (!model || model->word_count > survey.head_count + model->has_labels)
        unnamed_find(&survey);
    if (model && model->word_count != survey.head_count + model->has_labels)
        model = NULL;
    labels_find(&survey, model);
    alignment->word_count = survey.head_count;
    alignment->joined = memory_new(survey.head_count, sizeof *alignment->joined);
    alignment->names = memory_new(survey.head_count + 1, sizeof *alignment->names);
    grid->columns = memory_new(survey.head_count + 1, sizeof *grid->columns);
    columns_find(&survey, model);
    grid->remarks = model ? model->grid.remarks : has_remarks(&survey);
    if (grid->remarks)
        alignment->names[grid->count++] = (struct text_field){{"", 0}, "", false};
    cells_learn(&survey);
    for (size_t r = 0; r < rows.count; r++)
        grid_cutter_free(&survey.lines[r]);
    free(survey.lines);
    free(survey.pushed);
    free(survey.heads);
}

void alignment_free(struct alignment *alignment)
{
    free(alignment->grid.columns);
    free(alignment->names);
    free(alignment->joined);
    *alignment = (struct alignment){0};
}
