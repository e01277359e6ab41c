/* Reading -g, OPS and --where into a plan. */
#include "reduce/plan.h"

#include <ctype.h>
#include <strings.h>

enum { WORDS_MOST = 4 };

/* One item of OPS, cut at its colons. */
struct words {
    char *word[WORDS_MOST];
    size_t count;
};

static const struct spelling {
    const char *name, *usage;
    enum op op;
    size_t least_words, most_words;
} spellings[] = {
    {"count", "count or count:COL", OP_COUNT, 1, 2},
    {"min", "min:COL", OP_MIN, 1, 2},
    {"max", "max:COL", OP_MAX, 1, 2},
    {"sum", "sum:COL", OP_SUM, 1, 2},
    {"mean", "mean:COL", OP_MEAN, 1, 2},
    {"avg", "avg:COL", OP_MEAN, 1, 2},
    {"var", "var:COL", OP_VAR, 1, 2},
    {"sd", "sd:COL", OP_SD, 1, 2},
    {"median", "median:COL", OP_PERCENTILE, 1, 2},
    {"distinct", "distinct:COL", OP_DISTINCT, 1, 2},
    {"hist", "hist:COL:WIDTH", OP_HIST, 3, 3},
    {"align", "align:TIME:WIDTH or align:TIME:WIDTH:SPAN", OP_ALIGN, 3, 4},
    {"top", "top:COL:K", OP_TOP, 3, 3},
    {"concat", "concat alone", OP_CONCAT, 1, 1},
    {"classes", "classes alone", OP_CLASSES, 1, 1},
    {"fold", "fold alone", OP_FOLD, 1, 1},
};

static const struct spelling percentile_spelling = {"", "p0:COL to p100:COL, such as p99.9:COL",
                                                    OP_PERCENTILE, 1, 2};

static bool is_column_number(const char *name)
{
    return name[strspn(name, "0123456789")] == '\0';
}

static size_t input_use(struct plan *plan, struct span name, bool as_text)
{
    size_t i = 0;
    while (i < plan->input_count && !span_equal(span_of(plan->inputs[i].name), name))
        i++;
    if (i == plan->input_count) {
        char *copy = memory_copy(name.data, name.length);
        struct buffer label = {0};
        buffer_printf(&label, "%s%s", is_column_number(copy) ? "c" : "", copy);
        plan->inputs = memory_resize(plan->inputs, ++plan->input_count, sizeof *plan->inputs);
        plan->inputs[i] = (struct plan_input){.name = copy, .label = buffer_string(&label)};
    }
    plan->inputs[i].as_text |= as_text;
    plan->inputs[i].as_number |= !as_text;
    return i;
}

static bool is_numbering(const char *text)
{
    return text[strspn(text, "_0123456789")] == '\0';
}

/* `name` in the letter case of `spelling`, which state may have renumbered: K and k_2 give k. */
static char *name_respell(const char *name, const char *spelling)
{
    size_t same = 0;
    while (name[same] && strncasecmp(name + same, spelling + same, 1) == 0)
        same++;
    char *label = memory_string(name);
    if (is_numbering(name + same) && is_numbering(spelling + same))
        memcpy(label, spelling, same);
    return label;
}

void plan_spell(struct plan *plan, size_t index, const char *spelling)
{
    struct plan_input *input = &plan->inputs[index];
    bool by_number = is_column_number(input->name);
    char *label = by_number ? memory_string(spelling) : name_respell(input->name, spelling);
    /* A leaf that had no input passes on the label that it began with, which must not win. */
    bool is_unspelled = by_number ? label[0] == 'c' && strcmp(label + 1, input->name) == 0
                                  : strcmp(label, input->name) == 0;
    /* The shortest wins, since in state a repeated name has a number after it. */
    size_t length = strlen(label), before = strlen(input->label);
    bool is_better = length == before ? strcmp(label, input->label) < 0 : length < before;
    if (is_unspelled || (input->is_spelled && !is_better)) {
        free(label);
        return;
    }
    free(input->label);
    input->label = label;
    input->is_spelled = true;
}

void plan_spell_keys(struct plan *plan, const struct table *result)
{
    for (size_t i = 0; i < plan->key_count && i < result->field_count; i++)
        plan_spell(plan, plan->keys[i], result->fields[i].name);
}

static void measure_add(struct plan *plan, enum op op, const char *name, const char *column,
                        uint64_t percentile)
{
    struct buffer prefix = {0};
    buffer_printf(&prefix, "%s%s", name, column ? "_" : "");
    struct measure measure = {op, NO_INPUT, buffer_string(&prefix), percentile};
    if (column)
        measure.input = input_use(plan, span_of(column), op == OP_COUNT || op == OP_DISTINCT);
    plan->measures = memory_resize(plan->measures, plan->measure_count + 1, sizeof measure);
    plan->measures[plan->measure_count++] = measure;
}

static void measures_drop(struct plan *plan, size_t inputs_kept)
{
    while (plan->measure_count)
        free(plan->measures[--plan->measure_count].prefix);
    while (plan->input_count > inputs_kept) {
        free(plan->inputs[--plan->input_count].name);
        free(plan->inputs[plan->input_count].label);
    }
}

void plan_set_sums(struct plan *plan, const char *const *columns, size_t count)
{
    measures_drop(plan, plan->named_input_count);
    for (size_t i = 0; i < count; i++)
        measure_add(plan, OP_SUM, "sum", columns[i], 0);
}

/* Reads the 99.9 of p99.9 in decimal, so that ranks come out exactly. */
static bool percentile_parse(const char *text, uint64_t *percentile)
{
    uint64_t unit = PERCENTILE_WHOLE / 100;
    for (*percentile = 0; isdigit((unsigned char)*text) && *percentile <= PERCENTILE_WHOLE; text++)
        *percentile = *percentile * 10 + (uint64_t)(*text - '0') * unit;
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text) && (unit /= 10) > 0; text++)
            *percentile += (uint64_t)(*text - '0') * unit;
    return *text == '\0' && *percentile <= PERCENTILE_WHOLE;
}

static void span_parse(struct plan *plan, const char *text)
{
    struct grid span = plan->grid;
    if (!text || grid_parse(text, true, &span))
        plan->span = grid_edge(&span, 1);
    else if (strcmp(text, "0") != 0)
        plan->span_input = input_use(plan, span_of(text), false);
}

static int shape_parse(struct plan *plan, enum op op, const struct words *words,
                       struct error *error)
{
    if (plan->shape != OP_GROUPS)
        return error_usage(error, "only one of hist, align, top, concat, classes and fold can be "
                                  "used at a time");
    plan->shape = op;
    if (words->count < 3)
        return 0;
    plan->shape_input = input_use(plan, span_of(words->word[1]), false);
    const char *argument = words->word[2];
    if (op == OP_TOP) {
        struct number count;
        if (number_parse(span_of(argument), &count) != NUMBER_INT || count.percent ||
            count.integer < 1)
            return error_usage(error, "top: K is a whole number of 1 or more, not '%s'", argument);
        plan->top_count = (uint64_t)count.integer;
    } else if (!grid_parse(argument, op == OP_ALIGN, &plan->grid)) {
        return error_usage(error, "%s: WIDTH is a positive number, not '%s'", words->word[0],
                           argument);
    } else if (op == OP_ALIGN) {
        span_parse(plan, words->word[3]);
    }
    return 0;
}

static const struct spelling *spelling_find(const char *name)
{
    if (name[0] == 'p' && isdigit((unsigned char)name[1]))
        return &percentile_spelling;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(name, spellings[i].name) == 0)
            return &spellings[i];
    return NULL;
}

/* Cuts the next piece off the front of `rest`, which becomes NULL after the last. */
static char *piece_take(char **rest, const char *separator)
{
    char *piece = strsep(rest, separator);
    struct span trimmed = span_trim(span_of(piece));
    piece += trimmed.data - piece;
    piece[trimmed.length] = '\0';
    return piece;
}

static void lower_case(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

static int op_parse(struct plan *plan, char *item, struct buffer *maker, struct error *error)
{
    struct words words = {0};
    bool has_gap = false;
    do {
        char *word = words.word[words.count++] = piece_take(&item, ":");
        has_gap |= *word == '\0';
        buffer_printf(maker, "%s%s", word, item ? ":" : "");
    } while (item && words.count < WORDS_MOST);
    char *name = words.word[0];
    lower_case(name);
    const struct spelling *spelling = spelling_find(name);
    if (!spelling)
        return error_usage(error,
                           "'%s' is no op; there are count, min, max, sum, mean, var, sd, median, "
                           "pNN, distinct, hist, top, concat, classes, fold and align",
                           name);
    uint64_t percentile = PERCENTILE_WHOLE / 2;
    if (item || has_gap || words.count < spelling->least_words ||
        words.count > spelling->most_words ||
        (spelling == &percentile_spelling && !percentile_parse(name + 1, &percentile)))
        return error_usage(error, "%s: write %s", name, spelling->usage);
    if (spelling->op > OP_GROUPS)
        return shape_parse(plan, spelling->op, &words, error);
    bool takes_only_column = words.count == 1 && spelling->op != OP_COUNT;
    plan->takes_only_column |= takes_only_column;
    measure_add(plan, spelling->op, name, takes_only_column ? "1" : words.word[1], percentile);
    return 0;
}

static int key_parse(struct plan *plan, char *item, struct buffer *maker, struct error *error)
{
    if (*item == '\0')
        return error_usage(error, "-g takes columns, separated by commas");
    buffer_put_text(maker, item);
    size_t input = input_use(plan, span_of(item), true);
    plan->keys = memory_resize(plan->keys, plan->key_count + 1, sizeof *plan->keys);
    plan->keys[plan->key_count++] = input;
    return 0;
}

/* Gives each item of a list to `parse`, which appends its plain spelling to the maker. */
static int list_parse(struct plan *plan, const char *list, struct buffer *maker,
                      int (*parse)(struct plan *, char *, struct buffer *, struct error *),
                      struct error *error)
{
    char *copy = memory_string(list), *rest = copy;
    int status = 0;
    for (size_t count = 0; rest && status == 0; count++) {
        buffer_put_u8(maker, count ? ',' : ' ');
        status =
            count < PLAN_ITEMS_MOST
                ? parse(plan, piece_take(&rest, ","), maker, error)
                : error_usage(error, "there can be %d groups and as many ops", PLAN_ITEMS_MOST);
    }
    free(copy);
    return status;
}

static int conditions_parse(struct plan *plan, char *const *texts, size_t count,
                            struct error *error)
{
    plan->conditions = memory_new(count, sizeof *plan->conditions);
    for (size_t i = 0; i < count; i++) {
        struct condition *condition = &plan->conditions[plan->condition_count++];
        struct span column;
        if (condition_parse(texts[i], condition, &column, error) < 0)
            return -1;
        condition->input = input_use(plan, column, true);
    }
    return 0;
}

static int plan_complete(struct plan *plan, struct error *error)
{
    if (plan->shape > OP_ALIGN && plan->measure_count)
        return error_usage(error, "top, concat, classes and fold cannot go with other ops");
    if (plan->shape >= OP_CLASSES && (plan->key_count || plan->condition_count))
        return error_usage(error, "classes and fold read lines, not columns: they take no -g or "
                                  "--where");
    bool counts = false;
    for (size_t i = 0; i < plan->measure_count; i++)
        counts |= plan->measures[i].input == NO_INPUT;
    if (plan->shape == OP_HIST && !counts) {
        measure_add(plan, OP_COUNT, "count", NULL, 0);
        struct measure count = plan->measures[plan->measure_count - 1];
        memmove(plan->measures + 1, plan->measures, (plan->measure_count - 1) * sizeof count);
        plan->measures[0] = count;
    }
    return 0;
}

int plan_parse(struct plan *plan, const char *ops, const char *groups, char *const *conditions,
               size_t condition_count, struct error *error)
{
    *plan = (struct plan){.shape = OP_GROUPS, .shape_input = NO_INPUT, .span_input = NO_INPUT};
    struct buffer maker = {0};
    buffer_put_text(&maker, groups ? "tbon-reduce -g" : "tbon-reduce");
    bool failed = (groups && list_parse(plan, groups, &maker, key_parse, error) < 0) ||
                  list_parse(plan, ops, &maker, op_parse, error) < 0 ||
                  conditions_parse(plan, conditions, condition_count, error) < 0;
    plan->named_input_count = plan->input_count;
    plan->maker = buffer_string(&maker);
    lower_case(plan->maker);
    return failed ? -1 : plan_complete(plan, error);
}

void plan_release(struct plan *plan)
{
    measures_drop(plan, 0);
    for (size_t i = 0; i < plan->condition_count; i++)
        condition_free(&plan->conditions[i]);
    free(plan->maker);
    free(plan->inputs);
    free(plan->keys);
    free(plan->measures);
    free(plan->conditions);
}
