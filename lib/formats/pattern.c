/* Lines read by the named groups of a PCRE2 pattern. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "formats/driver.h"
#include "formats/formats.h"

enum { JIT_STACK_MIN = 1 << 15, JIT_STACK_MAX = 1 << 24 };

/* A row_input's state. */
struct pattern_input {
    pcre2_code *code;
    uint32_t group_count;
    int *slots; /* of each group */
};

/* A row_scan's state. */
struct pattern_scan {
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
};

static uint32_t pattern_count(const pcre2_code *code, uint32_t what)
{
    uint32_t count = 0;
    pcre2_pattern_info(code, what, &count);
    return count;
}

static pcre2_code *pattern_compile(const char *pattern, struct error *error)
{
    int fault;
    PCRE2_SIZE offset;
    PCRE2_UCHAR message[200];
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_DUPNAMES,
                                     &fault, &offset, NULL);
    if (code && pattern_count(code, PCRE2_INFO_NAMECOUNT) &&
        pattern_count(code, PCRE2_INFO_NAMECOUNT) <= KEYS_MAX)
        return code;
    if (code) {
        error_describe(error, true,
                       "--from re: the pattern needs from 1 to %d named groups, as (?<ms>\\d+) is",
                       KEYS_MAX);
    } else {
        pcre2_get_error_message(fault, message, sizeof message);
        error_describe(error, true, "--from re: %s, at character %zu of the pattern", message,
                       offset);
    }
    pcre2_code_free(code);
    return NULL;
}

int pattern_check(const char *pattern, struct error *error)
{
    pcre2_code *code = pattern_compile(pattern, error);
    int status = code ? 0 : -1;
    pcre2_code_free(code);
    return status;
}

static void pattern_input_free(void *state)
{
    struct pattern_input *pattern = state;
    pcre2_code_free(pattern->code);
    free(pattern->slots);
    free(pattern);
}

/* The columns are in the order of the groups. PCRE2 lists their names by the alphabet. */
static int pattern_start(struct row_input *input, enum sample_extent extent, struct error *error)
{
    (void)extent;
    pcre2_code *code = pattern_compile(input->options->from_name + strlen("re:"), error);
    if (!code)
        return -1;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    struct pattern_input *pattern = input->state = memory_new(1, sizeof *pattern);
    *pattern = (struct pattern_input){
        .code = code, .group_count = pattern_count(code, PCRE2_INFO_CAPTURECOUNT) + 1};
    const char **names = (const char **)memory_new(pattern->group_count, sizeof *names);
    PCRE2_SPTR entry;
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, (void *)&entry);
    for (uint32_t i = pattern_count(code, PCRE2_INFO_NAMECOUNT); i > 0; i--) {
        names[entry[0] << 8 | entry[1]] = (const char *)entry + 2;
        entry += pattern_count(code, PCRE2_INFO_NAMEENTRYSIZE);
    }
    pattern->slots = memory_new(pattern->group_count, sizeof *pattern->slots);
    for (size_t i = 0; i < pattern->group_count; i++)
        pattern->slots[i] = names[i] ? keys_slot(&input->keys, span_of(names[i])) : SLOT_UNWANTED;
    free((void *)names);
    return 1;
}

static struct pattern_scan *pattern_scan_new(const pcre2_code *code)
{
    struct pattern_scan *state = memory_new(1, sizeof *state);
    state->match = pcre2_match_data_create_from_pattern(code, NULL);
    state->context = pcre2_match_context_create(NULL);
    state->stack = pcre2_jit_stack_create(JIT_STACK_MIN, JIT_STACK_MAX, NULL);
    if (!state->match || !state->context)
        memory_fail();
    pcre2_jit_stack_assign(state->context, NULL, state->stack);
    return state;
}

static void pattern_scan_free(void *state)
{
    struct pattern_scan *scan = state;
    pcre2_match_data_free(scan->match);
    pcre2_match_context_free(scan->context);
    pcre2_jit_stack_free(scan->stack);
    free(scan);
}

static int match_refuse(struct span line, int fault, struct error *error)
{
    PCRE2_UCHAR message[200];
    if (fault == PCRE2_ERROR_NOMATCH)
        return row_line_refuse(line, "matched by the pattern; grep can leave such lines out",
                               error);
    pcre2_get_error_message(fault, message, sizeof message);
    return error_set(error, "the pattern cannot be matched here: %s", message);
}

static int pattern_parse(struct row_scan *scan, struct error *error)
{
    const struct pattern_input *pattern = scan->input->state;
    struct span line = row_line_take(scan);
    if (line.length == 0)
        return row_line_pass(scan, 0);
    /* The pattern may need the blanks at the end of the line. */
    line.length += strspn(line.data + line.length, " \t");
    if (!scan->state)
        scan->state = pattern_scan_new(pattern->code);
    const struct pattern_scan *state = scan->state;
    int count = pcre2_match(pattern->code, (PCRE2_SPTR)line.data, line.length, 0, 0, state->match,
                            state->context);
    if (count < 0)
        return match_refuse(line, count, error);
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(state->match);
    for (size_t i = 1; i < (size_t)count; i++)
        if (bounds[2 * i] != PCRE2_UNSET)
            row_set(scan, pattern->slots[i],
                    span_between(line.data + bounds[2 * i], line.data + bounds[2 * i + 1]));
    return row_line_pass(scan, 1);
}

static void *pattern_open(struct reader *reader)
{
    static const struct row_format rows = {.start = pattern_start,
                                           .parse = pattern_parse,
                                           .input_free = pattern_input_free,
                                           .scan_free = pattern_scan_free};
    return driver_open(reader, &rows);
}

const struct input_format pattern_format = {NULL, pattern_open, driver_step, driver_close, false};
