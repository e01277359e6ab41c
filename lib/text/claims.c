/* What an input declares about how it read its text, so that others can be checked against it. */
#include "text/claims.h"

#include <ctype.h>
#include <strings.h>

#include "base/hash.h"
#include "table/agreement.h"
#include "table/columns.h"
#include "table/value.h"
#include "text/names.h"
#include "text/series.h"

static void lowered_put(struct buffer *out, const char *name)
{
    for (; *name; name++)
        buffer_put_u8(out, (uint8_t)((unsigned char)*name < ' ' ? '?' : tolower((uint8_t)*name)));
}

static int fields_compare(const void *a, const void *b)
{
    return strcasecmp(((const struct field *)a)->name, ((const struct field *)b)->name);
}

/* The names are sorted, since inputs may have their columns in different orders. */
static void header_claim(struct text_layout *layout, bool sure)
{
    struct buffer answer = {0};
    size_t count = layout->has_header ? layout->column_count : 0;
    struct field *sorted = memory_copy(layout->fields, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, fields_compare);
    for (size_t i = 0; i < count; i++) {
        buffer_put_text(&answer, i ? "," : "");
        lowered_put(&answer, sorted[i].name);
    }
    claim_put(&layout->reading, (struct claim){CLAIM_HEADER, 0, buffer_span(&answer), sure});
    buffer_free(&answer);
    free(sorted);
}

static void names_claim(struct text_layout *layout, const char *const *names)
{
    struct table table = {"", layout->column_count, layout->fields};
    for (; names && *names; names++) {
        size_t position = name_position(*names), index;
        if (!position || position > layout->column_count ||
            table_find_exact(&table, *names, &index))
            continue;
        struct buffer answer = {0};
        lowered_put(&answer, layout->fields[position - 1].name);
        claim_put(&layout->reading,
                  (struct claim){CLAIM_NAME, (uint32_t)position, buffer_span(&answer), false});
        buffer_free(&answer);
    }
}

/* Time may stand for "Time (s)" in one input, and for "Time (ms)" in another. */
static void full_names_claim(struct text_layout *layout, const char *const *names)
{
    struct table table = {"", layout->column_count, layout->fields};
    for (; names && *names; names++) {
        size_t index;
        struct error ignored;
        if (name_position(*names) || table_find(&table, *names, &index, &ignored) < 0 ||
            strlen(layout->fields[index].name) == strlen(*names))
            continue;
        struct buffer answer = {0};
        lowered_put(&answer, layout->fields[index].name);
        uint32_t subject = (uint32_t)hash_bytes(answer.data, MIN(answer.length, strlen(*names)));
        claim_put(&layout->reading,
                  (struct claim){CLAIM_FULL_NAME, subject, buffer_span(&answer), false});
        buffer_free(&answer);
    }
}

/* Between blanks, a comma or semicolon in most rows might be another input's delimiter. */
static void delimiter_claim(struct text_layout *layout, struct row_range rows)
{
    for (const char *mark = ",;"; *mark; mark++) {
        size_t count = 0;
        for (size_t r = 0; r < rows.count; r++)
            count += memchr(rows.rows[r].line.data, *mark, rows.rows[r].line.length) != NULL;
        bool splits = layout->dialect.delimiter == *mark;
        if (splits || (layout->dialect.delimiter == TEXT_BLANKS && count * 2 > rows.count))
            claim_put(&layout->reading, (struct claim){CLAIM_DELIMITER, (uint32_t)*mark,
                                                       span_of(splits ? "y" : "n"), false});
    }
}

/* 1.500 is a decimal here, but not beside an input that has decimal commas. */
static void point_claim(struct text_layout *layout, struct row_range rows)
{
    bool has_commas = layout->marks.point_may_group, in_doubt = false, is_sure = false;
    for (size_t r = 0; r < rows.count && layout->marks.commas; r++) {
        for (size_t i = 0; i < rows.rows[r].width; i++) {
            struct span text = row_text(&rows.rows[r], i);
            if (row_kind(&rows.rows[r], i) == CELL_NUMERAL && memchr(text.data, '.', text.length))
                *(text_may_be_grouped(text, '.') ? &in_doubt : &is_sure) = true;
        }
    }
    if (has_commas || (in_doubt && !is_sure))
        claim_put(&layout->reading,
                  (struct claim){CLAIM_POINT, 0, span_of(has_commas ? "," : "."), has_commas});
}

void claims_make(struct text_layout *layout, const struct outline *outline,
                 const char *const *names, bool sure)
{
    enum header_verdict verdict = outline->evidence.verdict;
    /* Words alone, or a series, may be a title and a header, from a leaf that has no rows. */
    bool ends_with_values = row_value_count(&outline->sample.rows[outline->sample.row_count - 1]);
    bool is_lone_series = outline->sample.row_count == 1 && row_is_series(outline->sample.rows);
    header_claim(layout, sure || verdict == VERDICT_HEADER ||
                             (verdict == VERDICT_DATA && ends_with_values && !is_lone_series));
    if (layout->has_header && outline->sections->first < outline->sample.row_count) {
        names_claim(layout, names);
        full_names_claim(layout, names);
    }
    point_claim(layout, section_rows(outline, outline->sections));
    if (!layout->has_header && names_highest_position(names))
        delimiter_claim(layout, section_rows(outline, outline->sections));
}
