/* Regular expressions, and the letter case of Unicode, both by PCRE2. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>

#include "expr/function.h"

enum { GROUPS_MAX = 10, BACKTRACKS_MAX = 1000000, JIT_STACK_MAX = 1 << 23, DFA_STATES = 1 << 16 };

enum dialect { DIALECT_PERL, DIALECT_WHOLE, DIALECT_POSIX, DIALECT_POSIX_BYTES };

struct pattern {
    pcre2_code *code;
    pcre2_code *ascii_code; /* the same without UTF-8, if that serves for ASCII text; or NULL */
    bool has_jit, is_global;
};

/* What one evaluator needs in order to match. */
struct matcher {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    pcre2_code *everything;
    int *workspace;
};

static void matcher_free(void *object)
{
    struct matcher *matcher = object;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    pcre2_code_free(matcher->everything);
    free(matcher->workspace);
    free(matcher);
}

static struct matcher *matcher_of(struct evaluator *evaluator)
{
    if (evaluator->match)
        return evaluator->match;
    struct matcher *matcher = evaluator->match = memory_new(1, sizeof *matcher);
    evaluator->match_free = matcher_free;
    matcher->data = pcre2_match_data_create(GROUPS_MAX, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    matcher->stack = pcre2_jit_stack_create(1 << 15, JIT_STACK_MAX, NULL);
    if (!matcher->data || !matcher->context)
        memory_fail();
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
    pcre2_set_match_limit(matcher->context, BACKTRACKS_MAX);
    return matcher;
}

static bool is_ascii(struct span text)
{
    typedef uint64_t block __attribute__((vector_size(32), aligned(1), may_alias));
    uint64_t bits = 0;
    if (text.length < sizeof(block)) {
        for (size_t i = 0; i < text.length; i++)
            bits |= (uint8_t)text.data[i];
    } else {
        block all = *(const block *)(text.data + text.length - sizeof(block));
        for (size_t i = 0; i + sizeof(block) < text.length; i += sizeof(block))
            all |= *(const block *)(text.data + i);
        bits = all[0] | all[1] | all[2] | all[3];
    }
    return !(bits & UINT64_C(0x8080808080808080));
}

struct datum text_change_case(struct evaluator *evaluator, struct span text, bool upper)
{
    struct buffer *out = evaluator_scratch(evaluator);
    PCRE2_SIZE length = 2 * text.length + 1, offset;
    char *changed = buffer_reserve(out, length);
    if (!is_ascii(text)) {
        struct matcher *matcher = matcher_of(evaluator);
        int fault;
        if (!matcher->everything)
            matcher->everything = pcre2_compile((PCRE2_SPTR) "(?s).+", PCRE2_ZERO_TERMINATED,
                                                PCRE2_UTF, &fault, &offset, NULL);
        if (pcre2_substitute(matcher->everything, (PCRE2_SPTR)text.data, text.length, 0,
                             PCRE2_SUBSTITUTE_EXTENDED, matcher->data, NULL,
                             (PCRE2_SPTR)(upper ? "\\U$0" : "\\L$0"), PCRE2_ZERO_TERMINATED,
                             (PCRE2_UCHAR *)changed, &length) > 0)
            return evaluator_keep(evaluator, (struct span){changed, length});
    }
    for (size_t i = 0; i < text.length; i++)
        changed[i] =
            (char)(upper ? toupper((uint8_t)text.data[i]) : tolower((uint8_t)text.data[i]));
    return evaluator_keep(evaluator, (struct span){changed, text.length});
}

/* Copies a bracket expression, in which POSIX takes a backslash as itself. Returns its end. */
static const char *bracket_translate(const char *at, bool strict, struct buffer *out)
{
    const char *first = at + 1 + (at[1] == '^');
    buffer_put(out, at, (size_t)(first - at));
    for (at = first; *at && (*at != ']' || at == first); at++) {
        const char *class_end = at[0] == '[' && at[1] == ':' ? strstr(at, ":]") : NULL;
        if (class_end) {
            buffer_put(out, at, (size_t)(class_end + 2 - at));
            at = class_end + 1;
        } else if (at[0] == '[' && (at[1] == '.' || at[1] == '=') && at[2] && at[3] == at[1] &&
                   at[4] == ']') {
            buffer_printf(out, "\\x%02x", (uint8_t)at[2]);
            at += 4;
        } else {
            bool is_class = !strict && at[0] == '\\' && at[1] && strchr("dswDSW", at[1]);
            buffer_printf(out, strchr("\\[]", *at) && !is_class ? "\\%c" : "%c", *at);
        }
    }
    return at;
}

/* Writes a POSIX extended expression, with GNU's escapes, as PCRE2 spells it. */
static void posix_translate(const char *at, bool strict, struct buffer *out)
{
    for (size_t open = 0; *at;) {
        if (*at == '[') {
            at = bracket_translate(at, strict, out);
        } else if (*at == '\\' && at[1] && strchr("<>`'", at[1])) {
            static const char *const anchors[] = {"\\b(?=\\w)", "\\b(?<=\\w)", "\\A", "\\z"};
            buffer_put_text(out, anchors[strcspn("<>`'", (char[]){at[1], 0})]);
            at += 2;
        } else if (*at == '{' && at[1] == ',') {
            buffer_put_text(out, "{0");
            at++;
        } else if (*at == ')' && open == 0) {
            buffer_put_text(out, "\\)");
            at++;
        } else {
            size_t length = *at == '\\' && at[1] ? 2 : 1;
            open += (size_t)(*at == '(') - (size_t)(*at == ')');
            buffer_put(out, at, length);
            at += length;
        }
    }
}

static void pattern_free(void *object)
{
    struct pattern *pattern = object;
    pcre2_code_free(pattern->code);
    pcre2_code_free(pattern->ascii_code);
    free(pattern);
}

static bool flags_read(struct expr_pool *pool, const struct expr *flags, struct pattern *pattern,
                       uint32_t *options, struct error *error)
{
    if (flags->kind != EXPR_LITERAL || flags->type != EXPR_TEXT ||
        strspn(flags->value.text, "cigs") != flags->value.length)
        return expr_fail(pool, flags->at, error,
                         "the options of a pattern are c, g, i and s, in quotes");
    *options |= (strchr(flags->value.text, 'i') ? PCRE2_CASELESS : 0) |
                (strchr(flags->value.text, 's') ? PCRE2_DOTALL : 0);
    pattern->is_global = strchr(flags->value.text, 'g');
    return true;
}

/* Returns 0 or PCRE2's fault. */
static int pattern_compile(struct pattern *pattern, struct buffer *source, uint32_t options,
                           bool by_bytes)
{
    PCRE2_SPTR text = (PCRE2_SPTR)buffer_string(source);
    PCRE2_SIZE offset;
    int fault;
    pattern->code =
        pcre2_compile(text, source->length, options | (by_bytes ? 0 : PCRE2_MATCH_INVALID_UTF),
                      &fault, &offset, NULL);
    if (!pattern->code)
        return fault;
    if (!by_bytes && is_ascii(buffer_span(source)))
        pattern->ascii_code = pcre2_compile(text, source->length, options, &fault, &offset, NULL);
    pattern->has_jit =
        pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE) == 0 &&
        (!pattern->ascii_code || pcre2_jit_compile(pattern->ascii_code, PCRE2_JIT_COMPLETE) == 0) &&
        !strstr(source->data, "(*NO_JIT)");
    return 0;
}

static bool pattern_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    const struct expr *text = expr->args[1];
    enum dialect dialect = (enum dialect)expr->function->variant;
    if (text->kind != EXPR_LITERAL || text->type != EXPR_TEXT)
        return expr_fail(pool, text->at, error, "a pattern must be text in single quotes");
    struct pattern *pattern = memory_new(1, sizeof *pattern);
    expr_pool_own(pool, pattern, pattern_free);
    expr->prepared = pattern;
    uint32_t options = PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C |
                       (dialect >= DIALECT_POSIX ? PCRE2_DOTALL : 0);
    if (expr->arg_count == (expr->type == EXPR_BOOLEAN ? 3 : 4) &&
        !flags_read(pool, expr->args[expr->arg_count - 1], pattern, &options, error))
        return false;
    struct buffer source = {0};
    if (dialect >= DIALECT_POSIX)
        posix_translate(text->value.text, dialect == DIALECT_POSIX_BYTES, &source);
    else
        buffer_printf(&source, dialect == DIALECT_WHOLE ? "\\A(?:%s)\\z" : "%s", text->value.text);
    int fault = pattern_compile(pattern, &source, options, dialect == DIALECT_POSIX_BYTES);
    buffer_free(&source);
    if (!fault)
        return true;
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(fault, reason, sizeof reason);
    return expr_fail(pool, text->at, error, "%.200s is no regular expression: %s", text->name,
                     (char *)reason);
}

/* Searches with an automaton, which does not backtrack, and so cannot give groups. */
static int automaton_search(struct matcher *matcher, const pcre2_code *code, struct span text)
{
    if (!matcher->workspace)
        matcher->workspace = memory_new(DFA_STATES, sizeof *matcher->workspace);
    return pcre2_dfa_match(code, (PCRE2_SPTR)text.data, text.length, 0, PCRE2_DFA_SHORTEST,
                           matcher->data, NULL, matcher->workspace, DFA_STATES);
}

static const pcre2_code *code_for(const struct expr *expr, struct span text)
{
    const struct pattern *pattern = expr->prepared;
    return pattern->ascii_code && is_ascii(text) ? pattern->ascii_code : pattern->code;
}

/* Returns how many groups are set, the whole match among them; 0 if there is no match; or -1. */
static int pattern_search(struct expr_invocation *call, const pcre2_code *code, size_t start)
{
    const struct pattern *pattern = call->expr->prepared;
    struct matcher *matcher = matcher_of(call->evaluator);
    struct span text = datum_span(call->args[0]);
    int found = (pattern->has_jit ? pcre2_jit_match : pcre2_match)(
        code, (PCRE2_SPTR)text.data, text.length, start, 0, matcher->data, matcher->context);
    if (found < PCRE2_ERROR_NOMATCH && call->expr->type == EXPR_BOOLEAN)
        found = automaton_search(matcher, code, text);
    if (found >= PCRE2_ERROR_NOMATCH)
        return found < 0 ? 0 : found ? found : GROUPS_MAX;
    return evaluator_fail(call->evaluator, call->row,
                          "the pattern %.200s has too many ways to match; simplify it",
                          call->expr->args[1]->name);
}

static int matches_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    if (slice_evaluate(slice, expr->args[0], EXPR_TEXT, out) < 0)
        return -1;
    struct expr_invocation call = {.evaluator = slice.evaluator, .expr = expr};
    for (size_t i = 0; i < slice.count; i++) {
        if (!out[i].kind)
            continue;
        call.row = slice.rows[i];
        call.args[0] = out[i];
        int found = pattern_search(&call, code_for(expr, datum_span(out[i])), 0);
        if (found < 0)
            return -1;
        out[i] = datum_int(found > 0);
    }
    return 0;
}

static struct span group_text(struct expr_invocation *call, int found, int64_t group)
{
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(matcher_of(call->evaluator)->data);
    if (group >= found || ends[2 * group] >= ends[2 * group + 1])
        return span_of("");
    return (struct span){call->args[0].text + ends[2 * group],
                         ends[2 * group + 1] - ends[2 * group]};
}

static int extract_evaluate(struct expr_invocation *call)
{
    int64_t group = call->expr->arg_count > 2 ? call->args[2].integer : 0;
    if (group < 0 || group >= GROUPS_MAX)
        return evaluator_fail(call->evaluator, call->row, "regexp_extract takes a group of 0 to 9");
    int found = pattern_search(call, code_for(call->expr, datum_span(call->args[0])), 0);
    if (found < 0)
        return -1;
    call->result = datum_text(group_text(call, found, group));
    return 0;
}

/* In a replacement, \1 is a group, and \\ is a backslash. */
static void replacement_put(struct expr_invocation *call, int found, struct buffer *out)
{
    struct span with = datum_span(call->args[2]);
    for (size_t i = 0; i < with.length && out->length <= DATUM_TEXT_MAX; i++) {
        bool escaped = with.data[i] == '\\' && i + 1 < with.length;
        i += escaped;
        struct span part = escaped && isdigit((uint8_t)with.data[i])
                               ? group_text(call, found, with.data[i] - '0')
                               : (struct span){with.data + i, 1};
        buffer_put(out, part.data, part.length);
    }
}

static int replace_evaluate(struct expr_invocation *call)
{
    const struct pattern *pattern = call->expr->prepared;
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(matcher_of(call->evaluator)->data);
    struct span text = datum_span(call->args[0]);
    const pcre2_code *code = code_for(call->expr, text);
    struct buffer *out = evaluator_scratch(call->evaluator);
    size_t copied = 0, start = 0, last_end = SIZE_MAX;
    int found;
    while ((found = pattern_search(call, code, start)) > 0 && ends[0] >= copied &&
           ends[1] >= ends[0]) {
        /* An empty match just after another match does not count. */
        if (ends[1] != last_end) {
            buffer_put(out, text.data + copied, ends[0] - copied);
            replacement_put(call, found, out);
            copied = last_end = ends[1];
        }
        start = ends[1] + (ends[0] == ends[1]);
        while (start < text.length && utf8_continues(text.data[start]))
            start++;
        if (!pattern->is_global || start > text.length || out->length > DATUM_TEXT_MAX)
            break;
    }
    buffer_put(out, text.data + copied, text.length - copied);
    return found < 0 ? -1 : invocation_return_scratch(call);
}

const struct expr_function pattern_functions[] = {
    {"~", "btt", .of_slice = matches_evaluate, .prepare = pattern_prepare, .syntax = SYNTAX_INFIX,
     .variant = DIALECT_POSIX},
    {"bytes ~", "btt", .of_slice = matches_evaluate, .prepare = pattern_prepare,
     .variant = DIALECT_POSIX_BYTES},
    {"regexp_matches", "btt|t", .of_slice = matches_evaluate, .prepare = pattern_prepare},
    {"regexp_full_match", "btt|t", .of_slice = matches_evaluate, .prepare = pattern_prepare,
     .variant = DIALECT_WHOLE},
    {"regexp_extract", "ttt|it", extract_evaluate, .prepare = pattern_prepare},
    {"regexp_replace", "tttt|t", replace_evaluate, .prepare = pattern_prepare},
    {0},
};
