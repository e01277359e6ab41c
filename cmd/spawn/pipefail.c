/*
 * Finding the stages of a shell command's pipelines, and making each report its failure. The
 * shell's own pipefail will not do: dash lacks it, it lets a later SIGPIPE hide an earlier failure,
 * and it waits for every stage.
 */
#include "cmd/spawn/pipefail.h"

#include "base/buffer.h"

enum { NESTING_MAX = 64 };

/* A command that is being read. Those inside a compound command are a level deeper. */
struct level {
    size_t start;    /* in `out`, or SIZE_MAX before its first word */
    bool after_pipe; /* it is not the first stage */
    bool is_grep;
    bool is_tested;           /* it follows if, while, until or !, so its status is an answer */
    bool is_case, in_pattern; /* the level is the inside of a case; a pattern is being read */
};

struct scanner {
    const char *at;
    struct buffer out;
    struct level levels[NESTING_MAX], *level;
    bool has_stages;
    bool lost; /* the command has syntax that is not followed here */
};

static bool word_is_in(struct span word, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (span_equal(word, (struct span){words, length}))
            return true;
    }
    return false;
}

/* Returns the end of the character, quotation or substitution that begins at `at`. */
static const char *unit_end(const char *at)
{
    char closers[NESTING_MAX + 1] = "";
    size_t depth = 0;
    do {
        char closer = closers[depth], opened = '\0';
        if (*at == closer)
            depth--;
        else if (closer == '\'')
            continue;
        else if (*at == '\\' && at[1])
            at++;
        else if (*at == '$' && (at[1] == '(' || at[1] == '{'))
            opened = *++at == '(' ? ')' : '}';
        else if (*at == '"' || *at == '`' || (*at == '\'' && closer != '"'))
            opened = *at;
        else if (*at == '(' && closer == ')')
            opened = ')';
        if (opened && depth < NESTING_MAX)
            closers[++depth] = opened;
    } while (*++at && depth > 0);
    return at;
}

static void copy(struct scanner *scanner, size_t length)
{
    buffer_put(&scanner->out, scanner->at, length);
    scanner->at += length;
}

/* The stage that ends the whole command gives success for a status that is no failure. */
static void stage_wrap(struct scanner *scanner, bool is_final)
{
    struct level *level = scanner->level;
    struct buffer *out = &scanner->out;
    if (level->start == SIZE_MAX)
        return;
    char *stage = memory_copy(out->data + level->start, out->length - level->start);
    out->length = level->start;
    buffer_printf(out, "{ ( %s\n); tbon_stage $? %d%s; }", stage, level->is_grep,
                  is_final ? " || :" : "");
    free(stage);
    scanner->has_stages = true;
}

static void command_begin(struct level *level, bool after_pipe)
{
    level->start = SIZE_MAX;
    level->after_pipe = after_pipe;
    level->is_grep = false;
}

static void level_enter(struct scanner *scanner, bool is_case)
{
    scanner->lost |= scanner->level == &scanner->levels[NESTING_MAX - 1];
    if (!scanner->lost)
        *++scanner->level =
            (struct level){.start = SIZE_MAX, .is_case = is_case, .in_pattern = is_case};
}

static void level_leave(struct scanner *scanner)
{
    scanner->lost |= scanner->level == scanner->levels;
    scanner->level -= !scanner->lost;
}

static void word_take(struct scanner *scanner)
{
    const char *end = scanner->at;
    while (*end && !strchr(" \t\n;&|()", *end)) {
        scanner->lost |= end[0] == '<' && end[1] == '<';
        bool redirects = (*end == '<' || *end == '>') && (end[1] == '&' || end[1] == '|');
        end = redirects ? end + 2 : unit_end(end);
    }
    struct span word = {scanner->at, (size_t)(end - scanner->at)};
    struct level *level = scanner->level;
    if (level->start != SIZE_MAX || (level->in_pattern && !word_is_in(word, "esac"))) {
        /* It is an argument or a pattern. */
    } else if (word_is_in(word, "} fi done esac")) {
        level_leave(scanner);
    } else if (word_is_in(word, "! then else elif do")) {
        level->is_tested = word_is_in(word, "! elif");
    } else {
        level->start = scanner->out.length;
        level->is_grep = word_is_in(word, "grep egrep fgrep zgrep rg");
        scanner->lost |= word_is_in(word, "[[ function select");
        if (word_is_in(word, "{ if while until for case"))
            level_enter(scanner, word_is_in(word, "case"));
        scanner->level->is_tested |= word_is_in(word, "if while until");
    }
    copy(scanner, word.length);
}

static void parenthesis_take(struct scanner *scanner)
{
    struct level *level = scanner->level;
    if (level->in_pattern) {
        level->in_pattern = *scanner->at == '(';
    } else if (*scanner->at == ')') {
        if (level->after_pipe && !level->is_tested)
            stage_wrap(scanner, false);
        level_leave(scanner);
    } else if (scanner->at[1] == ')') {
        /* The body of a function follows. */
        command_begin(level, false);
        copy(scanner, 1);
    } else {
        scanner->lost |= scanner->at[1] == '(';
        level->start = MIN(level->start, scanner->out.length);
        level_enter(scanner, false);
    }
    copy(scanner, 1);
}

static void operator_take(struct scanner *scanner)
{
    struct level *level = scanner->level;
    const char *at = scanner->at;
    bool doubled = at[0] == at[1] && *at != '\n', is_pipe = *at == '|' && !doubled;
    scanner->lost |= is_pipe && at[1] == '&';
    bool is_tested = level->is_tested || (doubled && *at != ';');
    if (is_pipe || (level->after_pipe && !is_tested))
        stage_wrap(scanner, false);
    if (*at != '\n' || level->start != SIZE_MAX)
        command_begin(level, is_pipe);
    level->in_pattern |= level->is_case && doubled && *at == ';';
    copy(scanner, doubled ? 2 : 1);
}

static void scan(struct scanner *scanner)
{
    /* Separators at the very end are left out, so that the last stage is still open. */
    for (const char *at = scanner->at; at[strspn(at, " \t\n;")] && !scanner->lost;
         at = scanner->at) {
        if (*at == ' ' || *at == '\t')
            copy(scanner, 1);
        else if ((*at == '\\' && at[1] == '\n') || (*at == '&' && at[1] == '>'))
            copy(scanner, 2);
        else if (*at == '#')
            scanner->at += strcspn(at, "\n");
        else if (*at == '(' || *at == ')')
            parenthesis_take(scanner);
        else if (strchr("\n;&|", *at))
            operator_take(scanner);
        else
            word_take(scanner);
    }
    scanner->lost |= scanner->level != scanner->levels;
    if (scanner->level->after_pipe || scanner->level->is_grep)
        stage_wrap(scanner, true);
}

/*
 * A stage that fails writes its status to descriptor 9, and ends the process group with SIGPIPE, of
 * which shells say nothing, before the next stage sees the end of its input. The outer shell
 * survives, and exits with the first status that was written.
 */
static const char wrapper[] =
    "tbon_stage() { case $1 in 0|141|$2) return $1;; *) echo $1 >&9; %s;; esac; }\n"
    "trap : PIPE; exec 8>&1\n"
    "set -- $( (\n%s\n) 9>&1 >&8 8>&-; echo $?)\n"
    "exit ${1:-1}";

/* This serves for what is not followed here, which is mostly syntax that only bash has. */
static const char fallback[] = "(set -o pipefail) 2> /dev/null && set -o pipefail\n"
                               "(\n%s\n)\nset -- $?; [ $1 = 141 ] || exit $1";

static char *command_wrap(const char *command, const char *on_failure)
{
    struct scanner scanner = {.at = command, .levels = {{.start = SIZE_MAX}}};
    scanner.level = scanner.levels;
    scan(&scanner);
    struct buffer wrapped = {0};
    if (scanner.lost && strchr(command, '|'))
        buffer_printf(&wrapped, fallback, command);
    else if (!scanner.lost && scanner.has_stages)
        buffer_printf(&wrapped, wrapper, on_failure, buffer_string(&scanner.out));
    else
        buffer_put_text(&wrapped, command);
    buffer_free(&scanner.out);
    return buffer_string(&wrapped);
}

char *pipefail_wrap(const char *command)
{
    return command_wrap(command, "kill -s PIPE 0");
}

char *pipefail_wrap_patient(const char *command)
{
    return command_wrap(command, "return $1");
}
