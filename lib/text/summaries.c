/* Finding the totals and means among the rows of a sample. */
#include "text/summaries.h"

#include <ctype.h>

#include "text/names.h"
#include "text/vocabulary.h"

/* Whether the condition has the label as a word, and not as the name of a column. */
static bool mentions(const struct chosen_rows *chosen, const char *condition, struct span label)
{
    label.length -= span_ends_with(label, ':');
    char *word = memory_copy(label.data, label.length);
    bool is_column =
        chosen->model && names_match((const char *[]){word, NULL}, &chosen->model->names).found;
    bool found = false;
    for (const char *at = condition; at && (at = strcasestr(at, word)); at++) {
        char before = (char)(at > condition ? at[-1] : ' '), after = at[label.length];
        found |= !isalnum((uint8_t)before) && before != '_' && !isalnum((uint8_t)after) &&
                 after != '_' && (!is_column || before == '\'');
    }
    free(word);
    return found;
}

/* The first column that has a value in some row. Spreadsheets often leave a margin. */
static size_t margin_width(const struct sample *rows)
{
    size_t margin = SIZE_MAX;
    for (size_t r = 0; r < rows->row_count && margin; r++)
        margin = MIN(margin, row_first_filled(&rows->rows[r]));
    return margin;
}

/* Whether a last row without a label stands out, because every other row has one. */
static bool others_have_labels(const struct sample *rows, size_t margin)
{
    for (size_t r = 0; r + 1 < rows->row_count; r++)
        if (row_kind(&rows->rows[r], margin) == CELL_MISSING)
            return false;
    return true;
}

/* A last row under a rule, with fewer cells than the one above, needs no label to be a total. */
static bool is_ruled_off(const struct sample *rows, size_t r)
{
    const struct sample_row *row = &rows->rows[r];
    return r > 0 && r + 1 == rows->row_count && row->after_rule && row->filled < row[-1].filled;
}

struct summary_search {
    const struct chosen_rows *chosen;
    const char *condition;
    bool is_all;
    bool has_heads; /* the first row under a header has a dash for a label */
    bool after_summary;
    size_t labelled;                 /* rows that may be summaries */
    struct column_sums *all, recent; /* of the rows so far, and of those since a total */
};

/* A first row that is called Total is judged by the rows under it. */
static enum total_verdict top_total_judge(const struct summary_search *search)
{
    enum { ROWS_MIN = 4 }; /* total, used and free are three measures */
    const struct sample *rows = &search->chosen->rows;
    if (rows->row_count < ROWS_MIN)
        return TOTAL_IS_DATA;
    struct column_sums below;
    column_sums_start(&below, search->all->count, search->all->marks);
    bool recurs = false;
    for (size_t r = 1; r < rows->row_count; r++) {
        column_sums_add(&below, &rows->rows[r]);
        recurs |= span_equal(row_text(&rows->rows[r], 0), row_text(rows->rows, 0));
    }
    enum total_verdict verdict = search->is_all ? total_judge(&below, rows->rows, LABEL_HINT)
                                                : late_total_judge(&below, rows->rows, LABEL_TOTAL);
    column_sums_free(&below);
    return verdict == TOTAL_IS_SUMMARY && !recurs ? verdict : TOTAL_IS_DATA;
}

static bool has_dash_for_label(const struct sample_row *row)
{
    return row->width && row_kind(row, 0) == CELL_MISSING &&
           span_equal(row_text(row, 0), span_of("-"));
}

/* A row with a dash for a label may have the sums and means of those under it, up to the next. */
static bool heads_rows(const struct summary_search *search, size_t r)
{
    enum { MATCHES_MIN = 3 };
    const struct sample *rows = &search->chosen->rows;
    struct column_sums below;
    column_sums_start(&below, search->all->count, search->all->marks);
    for (size_t i = r + 1; i < rows->row_count && !has_dash_for_label(&rows->rows[i]); i++)
        column_sums_add(&below, &rows->rows[i]);
    size_t matches = total_count_matches(&below, &rows->rows[r]);
    column_sums_free(&below);
    return matches >= MATCHES_MIN;
}

/* A summary repeats the words of the row above it, or leaves them out. */
static size_t own_word_count(const struct sample_row *row, const struct sample_row *above)
{
    size_t count = 0;
    for (size_t i = 0; i < row->width; i++) {
        struct span text = row_text(row, i);
        count += row_kind(row, i) == CELL_WORD && row_kind(above, i) == CELL_WORD &&
                 !span_equal(text, row_text(above, i)) && !word_is_total(text) &&
                 !text_hints_at_total(text) && word_classify(text) != WORD_NOTHING;
    }
    return count;
}

/* A label may be a name, so the rest of the row and its place must agree with the sums. */
static enum total_verdict summary_confirm(const struct summary_search *search, size_t r,
                                          enum summary_label label)
{
    const struct sample *rows = &search->chosen->rows;
    const struct sample_row *row = &rows->rows[r];
    size_t words = label == LABEL_HINT ? own_word_count(row, row - 1) : 0;
    if (words)
        return words > 1 ? TOTAL_IS_DATA : TOTAL_CONFLICTS;
    bool is_stray = search->is_all && search->labelled == 1 && r + 1 < rows->row_count &&
                    !row->after_rule && !row[1].after_gap;
    return is_stray && r <= 2 ? TOTAL_CONFLICTS : TOTAL_IS_SUMMARY;
}

static enum total_verdict row_judge(const struct summary_search *search, size_t r)
{
    const struct chosen_rows *chosen = search->chosen;
    const struct sample_row *row = &chosen->rows.rows[r];
    bool is_last = r + 1 == chosen->rows.row_count;
    struct span text;
    enum summary_label label = summary_label_of(row, search->all->margin, &text);
    if ((label == LABEL_NONE || label == LABEL_EMPTY) && is_ruled_off(&chosen->rows, r) &&
        total_judge(search->all, row, LABEL_TOTAL) == TOTAL_IS_SUMMARY)
        return TOTAL_IS_SUMMARY;
    if (search->has_heads && has_dash_for_label(row) && heads_rows(search, r))
        return search->is_all ? TOTAL_IS_SUMMARY : TOTAL_CONFLICTS;
    if (search->after_summary && word_is_statistic(row_text(row, search->all->margin)) &&
        !mentions(chosen, search->condition, row_text(row, search->all->margin)))
        return TOTAL_IS_SUMMARY;
    if (label == LABEL_NONE || (label != LABEL_EMPTY && mentions(chosen, search->condition, text)))
        return TOTAL_IS_DATA;
    if (label == LABEL_AVERAGE && chosen->model && chosen->model->alignment.grid.clocked)
        return TOTAL_IS_SUMMARY;
    if (label == LABEL_TOTAL && is_last && r > 0 && row->after_gap && !row[-1].after_gap)
        return total_is_too_small(search->all, row) ? TOTAL_CONFLICTS : TOTAL_IS_SUMMARY;
    if (r == 0 && (label == LABEL_TOTAL || (label == LABEL_HINT && search->is_all)))
        return top_total_judge(search);
    if (label == LABEL_EMPTY && !(is_last && search->all->has_labels))
        return TOTAL_IS_DATA;
    enum total_verdict whole = total_judge(search->all, row, label);
    enum total_verdict verdict = total_judge(&search->recent, row, label);
    verdict = MAX(verdict, whole);
    if (verdict >= TOTAL_CONFLICTS) {
        enum total_verdict confirmed = summary_confirm(search, r, label);
        verdict = MIN(verdict, confirmed);
    }
    return verdict == TOTAL_IN_DOUBT && !(is_last && search->is_all) ? TOTAL_IS_DATA : verdict;
}

const char *chosen_rows_drop_totals(struct chosen_rows *chosen, struct column_sums *sums,
                                    const char *condition, bool is_all)
{
    struct sample *rows = &chosen->rows;
    struct summary_search search = {chosen, condition, is_all, .all = sums};
    column_sums_start(&search.recent, sums->count, sums->marks);
    sums->margin = margin_width(rows);
    sums->has_labels = others_have_labels(rows, sums->margin);
    bool label_is_data = mentions(chosen, condition, span_of("total"));
    const char *doubted = NULL;
    size_t kept = 0;
    struct span text;
    for (size_t r = 0; r < rows->row_count; r++)
        search.labelled += summary_label_of(&rows->rows[r], sums->margin, &text) != LABEL_NONE ||
                           is_ruled_off(rows, r);
    search.has_heads = chosen->model && rows->row_count && has_dash_for_label(rows->rows);
    bool any = search.labelled || search.has_heads;
    for (size_t r = 0; r < rows->row_count; r++) {
        const struct sample_row *row = &rows->rows[r];
        enum total_verdict verdict = any ? row_judge(&search, r) : TOTAL_IS_DATA;
        enum summary_label label = any ? summary_label_of(row, sums->margin, &text) : LABEL_NONE;
        if ((verdict == TOTAL_IN_DOUBT || verdict == TOTAL_CONFLICTS) && !label_is_data)
            doubted = row->line.data;
        search.after_summary = verdict == TOTAL_IS_SUMMARY;
        if (search.after_summary) {
            memset(search.recent.columns, 0, sums->count * sizeof *sums->columns);
            sums->has_subtotals |= label == LABEL_HINT;
            continue;
        }
        label_is_data |= label == LABEL_TOTAL;
        column_sums_add(sums, row);
        if (any)
            column_sums_add(&search.recent, row);
        rows->rows[kept++] = *row;
    }
    rows->row_count = kept;
    /* A number that is missing after the sample is no missing label. */
    sums->has_labels &= sums->margin < sums->count && !sums->columns[sums->margin].count;
    column_sums_free(&search.recent);
    if (label_is_data)
        column_sums_free(sums);
    return doubted;
}
