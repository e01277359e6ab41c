/* The outline of a sample: its headers, and the rows under each. The rest are titles and footers.
 */
#include "text/outline.h"

#include "text/footer.h"
#include "text/line_filter.h"
#include "text/names.h"
#include "text/traits.h"
#include "text/vocabulary.h"

/* The first header is among the first HEADING_MAX rows, and is judged by the rows just under it. */
enum { HEADING_MAX = 40, PROBE_FIRST = 200, PROBE_LATER = 24, TABLES_MAX = 32 };
/* What a header needs where none is expected: after titles, or in the midst of rows. */
enum { POINTS_UNEXPECTED = 4, POINTS_WITHOUT_ROWS = 6 };

struct search {
    struct outline *outline;
    const struct sample *sample;
    const struct text_clues *clues;
    char delimiter;
    size_t capacity;
    size_t tables[TABLES_MAX]; /* the first section of each */
};

struct candidate {
    struct headed_table table;
    struct header_evidence evidence;
    const struct sample_row *header;
    size_t first;
};

/* The rows from `first` that seem to belong together. */
static struct row_range probe_range(const struct search *search, size_t first, size_t most)
{
    const struct sample_row *rows = search->sample->rows;
    size_t end = MIN(first + 1, search->sample->row_count);
    for (; end < MIN(first + most, search->sample->row_count); end++) {
        bool other_width = rows[end].width != rows[first].width;
        bool lacks_values = row_value_count(&rows[first]) && !row_value_count(&rows[end]);
        if (rows[end].after_gap ? other_width || lacks_values : other_width && lacks_values)
            break;
        if (rows[end].after_banner || line_is_footer(search->sample, end))
            break;
    }
    bool is_empty = end > first && (line_is_footer(search->sample, first) ||
                                    (rows[first].after_banner && !row_value_count(&rows[first])));
    return sample_range(search->sample, first, is_empty ? first : end);
}

static void candidate_make(struct candidate *candidate, const struct search *search,
                           const struct sample_row *header, size_t first, size_t most)
{
    candidate->header = header;
    candidate->first = first;
    headed_table_make(&candidate->table, search->delimiter, header,
                      probe_range(search, first, most), search->clues, NULL);
    candidate->evidence = headed_table_weigh(&candidate->table, search->clues);
}

static void candidate_drop(struct candidate *candidate)
{
    headed_table_free(&candidate->table);
    candidate->header = NULL;
}

static bool candidate_is_header(const struct candidate *candidate)
{
    return candidate->evidence.verdict >= VERDICT_LIKELY_HEADER;
}

/* As "Report,,," is. */
static bool is_lone_cell(const struct candidate *candidate)
{
    return !candidate->table.between_blanks && candidate->table.names.width > 1 &&
           candidate->header->filled == 1 && row_text(candidate->header, 0).length;
}

static long candidate_rank(const struct candidate *candidate)
{
    bool fits = candidate->table.fits && !is_lone_cell(candidate);
    return ((long)MIN(candidate->evidence.named, 64) * 2 + fits) * (1L << 20) +
           candidate->evidence.points;
}

/* Whether the rows above the candidate can be titles: none has the shape of its table. */
static bool titles_precede(const struct search *search, struct candidate *candidate)
{
    bool set_off = false;
    for (size_t r = candidate->first - 1; r-- > 0;) {
        const struct sample_row *row = &search->sample->rows[r];
        struct row_match match = headed_table_match(&candidate->table, row);
        set_off |= row[1].after_gap || row[1].after_rule;
        bool is_like = candidate->table.has_numbers
                           ? match.values && !match.words
                           : !set_off && !candidate->evidence.named && row->filled > 1;
        if ((match.fit == FIT_TIGHT && is_like) || row->kinds[CELL_NUMERAL] == row->width)
            return false;
    }
    return true;
}

/* Whether there is enough for a header that is not on the first line. */
static bool is_convincing(const struct candidate *candidate)
{
    const struct sample_row *header = candidate->header;
    int points = candidate->evidence.points;
    bool set_off = header->after_gap || header->after_rule;
    if (!candidate_is_header(candidate) || candidate->evidence.named)
        return candidate_is_header(candidate);
    if (candidate->table.between_blanks && header->kinds[CELL_NUMERAL] && !set_off &&
        candidate->first > 3)
        return false; /* the many lines above it are no title */
    if (!candidate->table.rows.count)
        return (points >= POINTS_WITHOUT_ROWS || header->after_banner) &&
               (set_off || candidate->table.alignment.padded);
    return candidate->table.fits && !is_lone_cell(candidate) &&
           (!candidate->table.between_blanks || points >= POINTS_UNEXPECTED ||
            (set_off && candidate->evidence.over_numbers));
}

static bool first_row_is_header(const struct search *search, const struct candidate *candidate)
{
    const struct headed_table *table = &candidate->table;
    if (!candidate_is_header(candidate) || candidate->evidence.named)
        return candidate_is_header(candidate);
    if (!table->rows.count)
        return true;
    if (span_ends_with(row_text(candidate->header, 0), ':') &&
        span_ends_with(row_text(table->rows.rows, 0), ':'))
        return false;
    if (table->fits || (!table->between_blanks && !table->rows.rows->after_gap))
        return !is_lone_cell(candidate);
    return !search->sample->rows[candidate->first].after_gap &&
           candidate->evidence.points >= POINTS_UNEXPECTED;
}

static bool row_recurs(const struct sample *sample, const struct sample_row *row)
{
    for (const struct sample_row *later = row + 2; later < sample->rows + sample->row_count;
         later++)
        if ((later->after_gap || later[-1].after_gap) && span_equal(later->line, row->line))
            return true;
    return false;
}

/* Whether a row has every look of a header for the eye, though the rows under it do not fit. */
static bool is_header_of_misfits(const struct search *search, struct candidate *candidate)
{
    enum { TITLES_MAX = 8 };
    const struct sample_row *row = candidate->header;
    struct span line = row_trimmed(row);
    return candidate->table.between_blanks && candidate->first <= TITLES_MAX && row->width > 2 &&
           !row_value_count(row) && memmem(line.data, line.length, "  ", 2) &&
           candidate->first < search->sample->row_count &&
           (row_value_count(row + 1)
                ? row->before_rule || (traits_of(line) & TRAIT_ALL_CAPITALS)
                : candidate->table.alignment.grid.aligned && row_recurs(search->sample, row) &&
                      candidate->evidence.points > 0) &&
           !names_are_default(search->clues->names) && titles_precede(search, candidate);
}

/* As "Model: ATA Disk" and "Report for user ann" may, though their words are usual as names. */
static bool may_be_title(const struct candidate *candidate)
{
    const struct sample_row *row = candidate->header;
    bool is_prose = false;
    for (size_t i = 0; i < row->width; i++)
        is_prose |=
            word_classify(row_text(row, i)) == WORD_PROSE || span_ends_with(row_text(row, i), ':');
    return is_prose && candidate->table.between_blanks && !candidate->table.alignment.padded;
}

/* Types under names, or numbers under as many numbers. */
static bool goes_on_from(const struct sample_row *row, const struct sample_row *above)
{
    size_t numerals = row->kinds[CELL_NUMERAL];
    return row->width == above->width && !row->after_gap &&
           (numerals ? numerals == above->kinds[CELL_NUMERAL] : row_is_types(row));
}

/* Whether a row right under a whole header may be data with words for numbers, as "naive,OOM" is.
 */
static bool may_be_first_row(const struct candidate *best, const struct sample_row *row)
{
    const struct sample_row *header = best->header;
    if (!header || header + 1 != row || best->table.between_blanks || row->after_gap ||
        row->before_rule || header->filled != row->width || row->kinds[CELL_NUMERAL])
        return false;
    for (size_t i = 0; i < row->width; i++) {
        struct span text = row_text(row, i);
        enum word_class class = word_classify(text);
        if (class == WORD_NAME || class == WORD_NAME_MAYBE || memchr(text.data, ' ', text.length) ||
            (i && span_equal(row_text(header, i), row_text(header, i - 1))))
            return false;
    }
    return true;
}

/* Leaves the header of `best` NULL if there is none. */
static void header_find(const struct search *search, struct candidate *best)
{
    const struct sample *sample = search->sample;
    struct outline *outline = search->outline;
    for (size_t r = 0; r < MIN(sample->row_count, HEADING_MAX); r++) {
        const struct sample_row *row = &sample->rows[r];
        if (best->header && best->table.fits && !may_be_title(best) &&
            row_match_is_data(headed_table_match(&best->table, row)) &&
            (best->evidence.named || row_value_count(row) ||
             !names_match(search->clues->names, row).found))
            break;
        if ((r && goes_on_from(row, row - 1)) || !row_may_be_header(row, search->clues->names))
            continue;
        struct candidate tried;
        candidate_make(&tried, search, row, r + 1, r ? PROBE_LATER : PROBE_FIRST);
        bool is_header = r ? is_convincing(&tried) && titles_precede(search, &tried)
                           : first_row_is_header(search, &tried);
        is_header &= tried.evidence.named || !may_be_first_row(best, row);
        if (!is_header && !outline->doubted && is_header_of_misfits(search, &tried))
            outline->doubted = row;
        if (is_header && (!best->header || candidate_rank(&tried) > candidate_rank(best))) {
            headed_table_free(&best->table);
            *best = tried;
        } else {
            headed_table_free(&tried.table);
        }
    }
}

/* Above rows without a header: words set off by an empty row, #note, or "Listing...". */
static bool is_title(const struct search *search, size_t r)
{
    const struct sample_row *row = &search->sample->rows[r];
    if (line_describes_track(row->line))
        return true;
    struct row_range below = probe_range(search, r + 1, PROBE_LATER);
    size_t width = rows_measure(below).usual;
    if (!below.count || (row->width == width && (row->filled > 1 || width == 1)))
        return false;
    if (*row->line.data == '#')
        return *search->sample->rows[search->sample->row_count - 1].line.data != '#';
    struct span line = row_trimmed(row);
    if (row->width == 1 && line.length > 3 && !memcmp(line.data + line.length - 3, "...", 3))
        return true;
    if (search->delimiter == TEXT_BLANKS && row_value_count(below.rows) < width)
        return false;
    return row[1].after_gap && row_kind(row, 0) == CELL_WORD &&
           (search->delimiter == TEXT_BLANKS || row->filled == 1);
}

/* A comment such as "# x y" or "#Fields: date time" just above the rows may name the columns. */
static void comment_line_try(const struct search *search, struct span comment, size_t first,
                             struct candidate *best)
{
    struct sample *split = &search->outline->comment;
    if (!comment.length || comment.data[strspn(comment.data, " ")] != '#')
        return;
    size_t marks = strspn(comment.data, "# ");
    bool labelled = marks == 1 && comment.data[strcspn(comment.data, " \n") - 1] == ':';
    marks += labelled ? strcspn(comment.data + marks, " \n") : 0;
    sample_free(split);
    sample_split(split, (struct span){comment.data + marks, comment.length - marks},
                 search->sample->dialect);
    if (!split->row_count || split->rows->kinds[CELL_NUMERAL])
        return;
    split->rows->line = comment;
    candidate_make(best, search, split->rows, first, PROBE_FIRST);
    bool same_width = split->rows->width == search->sample->rows[first].width ||
                      (best->table.alignment.padded &&
                       best->table.names.width == search->sample->rows[first].width);
    if (best->table.fits && (same_width || best->table.alignment.grid.aligned) &&
        (best->evidence.named ||
         (candidate_is_header(best) && split->rows->width > 1 && best->table.has_numbers &&
          !names_are_default(search->clues->names))))
        return;
    candidate_drop(best);
}

/* Of two such comments that are lined up alike, the second has the units. */
static void comment_try(const struct search *search, size_t first, struct candidate *best)
{
    const struct sample_row *row = &search->sample->rows[first];
    comment_line_try(search, row->comment, first, best);
    if (!row->earlier_comment.length || (best->header && best->evidence.named))
        return;
    candidate_drop(best);
    comment_line_try(search, row->earlier_comment, first, best);
    if (best->header && (best->evidence.named ||
                         (best->header->width == row->width && best->table.alignment.grid.aligned)))
        return;
    candidate_drop(best);
    comment_line_try(search, row->comment, first, best);
}

static void section_add(struct search *search, struct section section)
{
    struct outline *outline = search->outline;
    if (section.table == outline->section_count)
        search->tables[outline->table_count++] = section.table;
    outline->sections = memory_grow(outline->sections, &search->capacity,
                                    outline->section_count + 1, sizeof section);
    outline->sections[outline->section_count++] = section;
}

/* Whether a row at the end of a section is not one of its rows, but says something about them. */
static bool is_remark(struct candidate *current, const struct sample_row *row, bool above_header)
{
    const struct headed_table *table = &current->table;
    struct row_match match = headed_table_match(&current->table, row);
    if (row->bad_quote)
        return false;
    if (!table->between_blanks)
        return !row_value_count(row) && table->names.width > 1 && match.fit == FIT_NONE;
    if (match.fit == FIT_TIGHT || (above_header && row->after_gap))
        return match.fit != FIT_TIGHT;
    return table->has_numbers ? !match.values || match.words : table->alignment.grid.aligned;
}

/* Ends the last section before the footers, and the titles of another table, that precede `end`. */
static void section_end(struct search *search, struct candidate *current, size_t end,
                        bool other_follows)
{
    struct section *section = &search->outline->sections[search->outline->section_count - 1];
    const struct sample_row *rows = search->sample->rows;
    section->end = end;
    for (size_t r = end; r > section->first;) {
        bool above_header = r == end && end < search->sample->row_count;
        bool is_sure = line_is_footer(search->sample, --r);
        if (!is_sure && !is_remark(current, &rows[r], above_header))
            break;
        bool set_off =
            rows[r].after_gap || (r > section->first &&
                                  (rows[r].after_rule || word_is_total(row_text(&rows[r - 1], 0))));
        if (set_off || (other_follows && above_header) || is_sure)
            section->end = r;
    }
}

/* The table whose header the row repeats; or the next section, if it has most of the names of one.
 */
static size_t table_of_header(const struct search *search, const struct sample_row *row)
{
    const struct outline *outline = search->outline;
    size_t found = SIZE_MAX;
    for (size_t t = 0; t < outline->table_count; t++) {
        enum header_likeness likeness = header_compare(
            search->sample->dialect, outline->sections[search->tables[t]].header->line,
            row->line.data, row->line.data + row->line.length);
        if (likeness == HEADER_REPEATED)
            return search->tables[t];
        found = likeness == HEADER_SHARES_NAMES ? outline->section_count : found;
    }
    return found;
}

/* Whether a row in the midst of a table is the header of another. */
static bool begins_other_table(const struct search *search, struct candidate *current, size_t r)
{
    struct sample_row row = search->sample->rows[r];
    struct row_match match = headed_table_match(&current->table, &row);
    bool set_off =
        row.after_gap && (row.after_banner || r > current->first || match.fit != FIT_TIGHT);
    bool is_alien = match.fit == FIT_NONE || (match.words && !match.values);
    bool is_second_line = r == current->first && match.fit != FIT_NONE; /* of the header */
    bool has_shape = match.fit == FIT_TIGHT ||
                     (match.fit == FIT_LOOSE && row.width == search->sample->rows[r - 1].width);
    if (!set_off && (!is_alien || is_second_line || has_shape))
        return false;
    struct candidate tried;
    row.before_rule &= set_off;
    row.after_rule = false;
    candidate_make(&tried, search, &row, r + 1, PROBE_LATER);
    bool has_data =
        tried.table.fits &&
        row_match_is_data(headed_table_match(&tried.table, &search->sample->rows[r + 1]));
    bool is_header = is_convincing(&tried);
    if (tried.evidence.named)
        is_header = set_off || (has_data && tried.evidence.points >= POINTS_UNEXPECTED);
    else if (tried.table.rows.count)
        is_header &= has_data && (set_off ? tried.evidence.over_numbers ||
                                                tried.evidence.verdict == VERDICT_HEADER
                                          : tried.evidence.points >= POINTS_UNEXPECTED);
    headed_table_free(&tried.table);
    return is_header;
}

static void sections_find(struct search *search, struct candidate *current)
{
    const struct sample *sample = search->sample;
    section_add(search, (struct section){current->header, current->first, 0, 0});
    for (size_t r = current->first; r < sample->row_count; r++) {
        const struct sample_row *row = &sample->rows[r];
        size_t next = search->outline->section_count;
        if (row->kinds[CELL_NUMERAL] > search->outline->sections->header->kinds[CELL_NUMERAL])
            continue;
        size_t table = table_of_header(search, row);
        if (table == SIZE_MAX && row_may_be_header(row, search->clues->names) &&
            begins_other_table(search, current, r))
            table = next;
        if (table == SIZE_MAX || (table == next && search->outline->table_count == TABLES_MAX))
            continue;
        section_end(search, current, r, table != search->outline->sections[next - 1].table);
        section_add(search, (struct section){row, r + 1, 0, table});
        headed_table_free(&current->table);
        candidate_make(current, search, row, r + 1, PROBE_LATER);
    }
    section_end(search, current, sample->row_count, false);
}

/* Where no row stands out as a header, a comment or else the first row after any titles may be one.
 */
static size_t first_row_try(const struct search *search, const struct text_options *options,
                            struct candidate *best)
{
    const struct sample *sample = search->sample;
    size_t first = 0;
    while (first < MIN(sample->row_count - 1, HEADING_MAX) && is_title(search, first))
        first++;
    comment_try(search, first, best);
    if (!best->header && first + 1 < sample->row_count &&
        sample->rows[first].width != sample->rows[first + 1].width)
        comment_try(search, first + 1, best);
    bool may_be = row_may_be_header(&sample->rows[first], search->clues->names);
    if (best->header || (!may_be && options->header != HEADER_PRESENT))
        return first;
    candidate_make(best, search, &sample->rows[first], first + 1, PROBE_FIRST);
    if (options->header == HEADER_PRESENT || (first && first_row_is_header(search, best)))
        return first;
    search->outline->evidence = best->evidence;
    bool in_doubt = best->evidence.verdict == VERDICT_UNDECIDED &&
                    (best->table.fits || !best->table.rows.count);
    if (!in_doubt)
        search->outline->evidence.verdict = MIN(best->evidence.verdict, VERDICT_LIKELY_DATA);
    candidate_drop(best);
    return first;
}

void outline_find(struct outline *outline, struct span text, struct text_dialect dialect,
                  const struct text_options *options, const struct text_clues *clues)
{
    *outline = (struct outline){0};
    sample_split(&outline->sample, text, dialect);
    struct search search = {outline, &outline->sample, clues, dialect.delimiter, 0, {0}};
    struct candidate best = {0};
    size_t first = 0;
    if (outline->sample.row_count && options->header != HEADER_ABSENT) {
        header_find(&search, &best);
        if (!best.header)
            first = first_row_try(&search, options, &best);
    }
    if (!best.header) {
        if (outline->doubted)
            outline->evidence.verdict = VERDICT_UNDECIDED;
        else if (outline->evidence.verdict == VERDICT_UNDECIDED)
            outline->doubted = &outline->sample.rows[first];
        section_add(&search, (struct section){NULL, first, outline->sample.row_count, 0});
        return;
    }
    outline->evidence = best.evidence;
    if (options->header == HEADER_PRESENT)
        outline->evidence.verdict = VERDICT_HEADER;
    outline->header_fits = best.table.fits || best.table.short_rows || !best.table.rows.count;
    sections_find(&search, &best);
    headed_table_free(&best.table);
}

void outline_free(struct outline *outline)
{
    sample_free(&outline->sample);
    sample_free(&outline->comment);
    free(outline->sections);
    *outline = (struct outline){0};
}
