/*
 * Whether the first line of a lone column of text is its name. Most such texts are plain lists, so
 * the line is data unless it stands out from all the rest.
 */
#include "text/lone.h"

#include <strings.h>

#include "base/map.h"
#include "text/names.h"
#include "text/traits.h"
#include "text/vocabulary.h"

/* So many entries are seldom in order, or all repeated, by chance. */
enum { ENTRIES_TELLING = 5 };

/* The entries under the first line. */
struct list_view {
    size_t count, unique; /* `unique` counts those that occur once */
    size_t states, names; /* how many are usual as values, and as names or in prose */
    unsigned all, any;    /* the traits of every entry, and of some */
    unsigned orders;      /* those that the entries are in */
    bool has_kin, any_quoted;
};

enum order { ORDER_BYTES = 1, ORDER_DICTIONARY = 2 };

/* The orders in which `a` may come before `b`. */
static unsigned orders_of(struct span a, struct span b)
{
    return (span_compare(a, b) <= 0 ? ORDER_BYTES : 0) |
           (strncasecmp(a.data, b.data, MIN(a.length, b.length)) <= 0 ? ORDER_DICTIONARY : 0);
}

static struct list_view list_survey(struct row_range rows, struct span first)
{
    struct list_view view = {.count = rows.count, .all = ~0U, .orders = ~0U};
    struct map seen = {.value_size = sizeof(size_t)};
    for (size_t r = 0; r < rows.count; r++) {
        struct span text = row_text(&rows.rows[r], 0);
        enum word_class class = word_classify(text);
        size_t times = ++*(size_t *)map_get(&seen, text);
        view.unique += times == 1;
        view.unique -= times == 2;
        view.states += class == WORD_VALUE;
        view.names +=
            !(traits_of(text) & TRAIT_BLANK) && (class == WORD_NAME || class == WORD_PROSE);
        view.all &= traits_of(text);
        view.any |= traits_of(text);
        view.orders &= r ? orders_of(row_text(&rows.rows[r - 1], 0), text) : ~0U;
        view.has_kin |= texts_are_akin(text, first);
        view.any_quoted |= rows.rows[r].width && rows.rows[r].cells->field.quoted;
    }
    map_free(&seen);
    return view;
}

/* Whether the word is written in a style that no entry has, or lacks what they all have. */
static bool differs_in_shape(struct span word, const struct list_view *view)
{
    unsigned traits = traits_of(word);
    return (traits & ~view->any &
            (TRAIT_CAPITAL | TRAIT_ALL_CAPITALS | TRAIT_UNDERSCORE | TRAIT_HUMP)) ||
           (view->all & ~traits & (TRAIT_DIGIT | TRAIT_PUNCTUATION | TRAIT_CAPITAL | TRAIT_BLANK));
}

/* Whether the entries are sorted, or drawn from a few, and the word is not among them. */
static bool breaks_pattern(const struct list_view *view, bool in_order)
{
    if (view->count > 1 && view->states == view->count)
        return true;
    return view->count >= ENTRIES_TELLING &&
           (view->orders ? !in_order : view->unique * 20 <= view->count);
}

enum header_verdict lone_column_verdict(const struct header_trial *trial)
{
    struct span word = row_text(trial->row, 0), next = row_text(trial->below.rows, 0);
    struct list_view view = list_survey(trial->below, word);
    enum word_class class = word_classify(word);
    if (span_equal(word, span_of("c1")) && !texts_are_akin(word, next))
        return VERDICT_LIKELY_HEADER;
    if (view.has_kin || !looks_like_name(word, 0) || names_are_default(trial->names) ||
        names_highest_position(trial->names) > 1 ||
        (class != WORD_NAME && class != WORD_NAME_MAYBE && class != WORD_OTHER))
        return VERDICT_LIKELY_DATA;
    bool differs = differs_in_shape(word, &view);
    if ((trial->row->cells->field.quoted && !view.any_quoted && !(traits_of(word) & TRAIT_BLANK)) ||
        (trial->in_table_file && (differs || class != WORD_OTHER)))
        return VERDICT_LIKELY_HEADER;
    if (trial->in_table_file)
        return VERDICT_UNDECIDED;
    /* The files of a folder are in order, whatever they are called, but few have blanks. */
    bool in_order = view.orders & orders_of(word, next);
    bool is_listing = in_order && view.unique == view.count && !(view.all & TRAIT_BLANK) &&
                      !(differs && class == WORD_NAME && (traits_of(word) & TRAIT_CAPITAL));
    bool among_names = view.names * 10 > view.count;
    /* But a usual name is first by chance among a few, and host comes before n1 among any. */
    if (is_listing && class != WORD_OTHER && !among_names) {
        if (view.all & ~traits_of(word) & TRAIT_DIGIT)
            return class == WORD_NAME ? VERDICT_LIKELY_HEADER : VERDICT_UNDECIDED;
        if (class == WORD_NAME && view.count < ENTRIES_TELLING)
            return VERDICT_UNDECIDED;
    }
    if (is_listing || (among_names && !differs))
        return VERDICT_LIKELY_DATA;
    /* Commands print names in capitals. A README may come first too, but no file comes twice. */
    bool in_capitals = traits_of(word) & ~view.any & TRAIT_ALL_CAPITALS;
    bool has_repeats = view.unique < view.count && !(view.any & TRAIT_BLANK);
    if (class == WORD_NAME || (in_capitals && (class == WORD_NAME_MAYBE || has_repeats)))
        return VERDICT_LIKELY_HEADER;
    /* A folder may well have one file without an ending, and a log a first line of one word. */
    view.all &= view.count < 2 * (size_t)ENTRIES_TELLING ? ~(unsigned)TRAIT_PUNCTUATION : ~0U;
    differs = differs_in_shape(word, &view);
    if (view.any & TRAIT_BLANK)
        differs = traits_of(word) & ~view.any & (TRAIT_ALL_CAPITALS | TRAIT_UNDERSCORE);
    bool stands_out = (differs && view.count > 1) || breaks_pattern(&view, in_order);
    return class == WORD_NAME_MAYBE || (stands_out && !(traits_of(word) & TRAIT_PUNCTUATION))
               ? VERDICT_UNDECIDED
               : VERDICT_LIKELY_DATA;
}
