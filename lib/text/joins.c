/* Which words of a header between blanks make one name. */
#include "text/joins.h"

#include <ctype.h>

#include "text/names.h"

static bool is_lower(struct span text)
{
    return text.length && islower((unsigned char)*text.data);
}

static bool has_word_within(const struct grid_cutter *line, uint32_t start, uint32_t end)
{
    size_t i = word_from(line, start);
    return i < line->word_count && line->words[i].start < end;
}

/* Whether a word that lies across the gap before a name is too wide for its column. */
static bool overflows(const struct word_survey *survey, const struct grid_cutter *line, size_t head)
{
    size_t i = word_from(line, survey->heads[head - 1].end);
    size_t words_left = line->word_count - i - 1, heads_left = survey->head_count - head;
    if (words_left < heads_left)
        return false;
    const struct word *next = &line->words[i + 1], *later = &survey->heads[head + 1];
    if (heads_left == 1)
        return words_left == 1 || line->words[i].start != survey->heads[head - 1].start;
    return words_left == heads_left && next->start != later->start && next->end != later->end;
}

enum gap { GAP_UNKNOWN, GAP_JOINS, GAP_PARTS };

/* What the rows say of the gap before a word of the header. Rows that overflow there are marked. */
static enum gap gap_judge(struct word_survey *survey, size_t head)
{
    const struct word *left = &survey->heads[head - 1], *right = left + 1;
    bool is_wide = right->start != left->end + 1 || !left->field.text.length;
    size_t across = 0, apart = 0;
    for (size_t r = 0; r < survey->rows.count; r++) {
        const struct grid_cutter *line = &survey->lines[r];
        size_t i = word_from(line, left->end);
        if (survey->pushed[r])
            continue;
        if (i == line->word_count || line->words[i].start > left->end ||
            line->words[i].end < right->start)
            apart += has_word_within(line, right->start, right->end) &&
                     (has_word_within(line, left->start, left->end) ||
                      line->words[i].start == right->start);
        else if (is_wide || overflows(survey, line, head))
            survey->pushed[r] = true;
        else
            across++;
    }
    if (!is_wide && across && across >= apart)
        return GAP_JOINS;
    return is_wide || apart ? GAP_PARTS : GAP_UNKNOWN;
}

/* Equal, or so but for a further name that ss prints with no blank before it. */
static bool begin_alike(struct span a, struct span b)
{
    size_t length = MIN(a.length, b.length);
    return length > 3 && memcmp(a.data, b.data, length) == 0 &&
           (a.length == b.length ||
            isupper((unsigned char)(a.length > length ? a : b).data[length]));
}

/* As "Address" is in "Local Address" and "Foreign Address". */
static bool follows_other_word_too(const struct word_survey *survey, size_t head)
{
    const struct word *heads = survey->heads;
    for (size_t i = 1; i < survey->head_count; i++)
        if (i != head && begin_alike(heads[i].field.text, heads[head].field.text) &&
            heads[i].start == heads[i - 1].end + 1 &&
            !span_equal(heads[i - 1].field.text, heads[head - 1].field.text))
            return true;
    return false;
}

static bool occurs_once(const struct word_survey *survey, size_t head)
{
    for (size_t i = 0; i < survey->head_count; i++)
        if (i != head && span_equal(survey->heads[i].field.text, survey->heads[head].field.text))
            return false;
    return true;
}

/* As in "CPU %" and "USAGE / LIMIT". */
static bool sign_joins(const struct word *left, const struct word *right)
{
    struct span slash = span_of("/");
    return right->start == left->end + 1 && left->field.text.length > 0 &&
           (span_equal(left->field.text, slash) || span_equal(right->field.text, slash) ||
            (span_equal(right->field.text, span_of("%")) && isalpha((uint8_t)*left->field.start)));
}

/* What the words themselves, and the names that the user gave, say of a gap of one blank. */
static enum gap gap_by_words(const struct word_survey *survey, size_t head)
{
    const struct word *left = &survey->heads[head - 1], *right = left + 1;
    if (right->start != left->end + 1 || !left->field.text.length || left->field.quoted ||
        right->field.start[-1] != ' ')
        return GAP_PARTS;
    if (sign_joins(left, right) ||
        names_fit_text(survey->names, words_join(left, right).text, false))
        return GAP_JOINS;
    if (names_fit_text(survey->names, right->field.text, false) && occurs_once(survey, head))
        return GAP_PARTS;
    bool in_brackets = *right->field.start == '(' || *right->field.start == '[';
    bool is_phrase = isupper((unsigned char)*left->field.start) && is_lower(right->field.text) &&
                     (head + 1 == survey->head_count || !is_lower(right[1].field.text));
    return in_brackets || is_phrase || follows_other_word_too(survey, head) ? GAP_JOINS
                                                                            : GAP_UNKNOWN;
}

/* Whether three blanks or more precede each position at which all rows begin a cell, and no other.
 */
static bool is_roomy(const struct word_survey *survey)
{
    size_t wide = 0;
    for (size_t i = 1; i < survey->head_count; i++) {
        uint32_t start = survey->heads[i].start, blanks = start - survey->heads[i - 1].end;
        bool begins_cells = edge_count(survey, start, true) == survey->rows.count;
        if (blanks == 1 ? begins_cells && !sign_joins(&survey->heads[i - 1], &survey->heads[i])
                        : blanks < 3 || !begins_cells)
            return false;
        wide += blanks > 1;
    }
    return wide > 3;
}

/* Whether the rule under the header breaks off between two words, and goes on under both. */
static bool rule_parts(const struct word_survey *survey, size_t head)
{
    const char *rule = survey->rule.data;
    uint32_t at = survey->heads[head - 1].end;
    return at && at + 1 < survey->rule.length && rule[at] == ' ' && rule[at - 1] != ' ' &&
           rule[at + 1] != ' ';
}

/* If all the columns that show are parted by several blanks, a single blank is within a name. */
void joins_by_position(struct word_survey *survey)
{
    enum gap *gaps = memory_new(survey->head_count, sizeof *gaps);
    size_t narrow = 0, wide = 0;
    for (size_t i = 1; i < survey->head_count; i++) {
        bool is_narrow = survey->heads[i].start == survey->heads[i - 1].end + 1;
        enum gap by_words = gap_by_words(survey, i);
        gaps[i] = gap_judge(survey, i);
        bool is_plain = i + 1 == survey->head_count || follows_other_word_too(survey, i) ||
                        sign_joins(&survey->heads[i - 1], &survey->heads[i]);
        if (gaps[i] == GAP_UNKNOWN || (by_words == GAP_JOINS && is_plain))
            gaps[i] = by_words;
        if (rule_parts(survey, i))
            gaps[i] = GAP_PARTS;
        narrow += is_narrow && gaps[i] == GAP_PARTS;
        wide += !is_narrow;
    }
    for (size_t i = 1, roomy = is_roomy(survey); roomy && i < survey->head_count; i++)
        gaps[i] = survey->heads[i].start == survey->heads[i - 1].end + 1 ? GAP_JOINS : GAP_PARTS;
    bool any_pushed = memchr(survey->pushed, true, survey->rows.count);
    for (size_t i = 1; i < survey->head_count; i++)
        survey->result->joined[i] =
            gaps[i] == GAP_JOINS || (gaps[i] == GAP_UNKNOWN && !narrow && wide && !any_pushed);
    free(gaps);
}

/* Without positions to go by, words are joined only while there are more of them than of cells. */
void joins_by_count(struct word_survey *survey)
{
    struct row_widths widths = rows_measure(survey->rows);
    size_t fewest = widths.usual, count = survey->head_count;
    for (size_t r = 0; r < survey->rows.count; r++)
        fewest = MIN(fewest, survey->lines[r].word_count);
    for (size_t i = survey->head_count; i-- > 1;) {
        bool joins = widths.widest == 1
                         ? !survey->heads[i].field.quoted && gap_by_words(survey, i) != GAP_PARTS
                         : count > fewest && count <= ALIGNED_WORDS_MAX &&
                               gap_by_words(survey, i) == GAP_JOINS;
        survey->result->joined[i] = joins;
        count -= joins;
    }
}
