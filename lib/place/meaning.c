/* Cuts a name into words, and sorts them into resources, units and words that say nothing. */
#include "place/meaning.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static const char fillers[] = "n num number nr no of in per req reqs request requests requested "
                              "required alloc allocatable total min real count capacity size "
                              "nvidia amd com ephemeral tmp resources v instance vm";
static const char describing[] =
    "age rack row zone region site room floor building datacenter dc priority prio nice qos price "
    "cost usd eur id uid gid pid jobid index rank serial version generation gen year time date "
    "timestamp created uptime port ip vlan partition node nodes restarts replica replicas weight "
    "state status ready name type kind model class tier group team owner user label labels arch os "
    "from devices";

static const struct {
    const char *resource, *words;
} synonyms[] = {
    {"cpu", "cpu cpus ncpu ncpus vcpu vcpus core cores ncores processor processors procs nproc "
            "reqcpus alloccpus mincpus millicores millicpu mcpu"},
    {"memory", "mem memory ram reqmem realmemory minmemory"},
    {"gpu", "gpu gpus ngpu ngpus"},
    {"gpu memory", "vram gpumem"},
    {"disk", "disk storage tmpdisk"},
};

static const char *const portions[] = {
    [AMOUNT_PART_FREE] = "free available avail idle unused remaining left",
    [AMOUNT_PART_USED] = "used use usage allocated assigned reserved demand need needed avg mean",
    [AMOUNT_PART_MAX] = "max maximum limit limits lim peak"};

static const struct {
    double unit;
    const char *words;
} units[] = {
    {1e-3, "milli millis millicores millicpu mcpu"},
    {1, "b byte bytes"},
    {1e3, "kb kbps"},
    {1e6, "mb mbps mbit"},
    {1e9, "gb gbps gbit"},
    {1e12, "tb"},
    {0x1p10, "ki kib"},
    {0x1p20, "mi mib"},
    {0x1p30, "g gi gib"},
    {0x1p40, "ti tib"},
};

bool item_take(struct span *text, const char *separators, struct span *item)
{
    if (text->length == 0)
        return false;
    size_t length = 0;
    while (length < text->length && !strchr(separators, text->data[length]))
        length++;
    *item = span_trim((struct span){text->data, length});
    length += length < text->length;
    *text = (struct span){text->data + length, text->length - length};
    return true;
}

bool word_is_among(struct span word, const char *words)
{
    for (struct span rest = span_of(words), known; item_take(&rest, " ", &known);)
        if (known.length == word.length && strncasecmp(known.data, word.data, word.length) == 0)
            return true;
    return false;
}

/* Adds a word to the resource, unless it ends with that: "CPU (cores)" is cpu once. */
static void resource_extend(struct meaning *meaning, struct span word)
{
    size_t length = strlen(meaning->resource);
    if (length >= word.length &&
        memcmp(meaning->resource + length - word.length, word.data, word.length) == 0)
        return;
    snprintf(meaning->resource + length, sizeof meaning->resource - length, "%s%.*s",
             length ? " " : "", (int)word.length, word.data);
}

static void word_take(struct meaning *meaning, struct span word)
{
    bool known = word.length == 0 || word_is_among(word, fillers);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (word_is_among(word, units[i].words)) {
            meaning->unit = units[i].unit;
            known = true;
        }
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (word_is_among(word, synonyms[i].words)) {
            resource_extend(meaning, span_of(synonyms[i].resource));
            known = true;
        }
    meaning->describes |= word_is_among(word, describing);
    meaning->is_tres |= word_is_among(word, "gres tres reqtres alloctres reqgres");
    if (word_is_among(word, "pct percent"))
        meaning->is_percent = true;
    else if (word_is_among(word, "m") && meaning->resource[0])
        meaning->unit = strcmp(meaning->resource, "cpu") == 0 ? 1e-3 : 0x1p20;
    else if (!known)
        resource_extend(
            meaning, (struct span){word.data, word.length - (word.length > 3 &&
                                                             word.data[word.length - 1] == 's')});
}

/* A capital after two small letters, In or Of begins a word: memoryGiB is memory and gib. */
static void words_cut(const char *name, struct buffer *out)
{
    for (const unsigned char *start = (const unsigned char *)name, *at = start; *at; at++) {
        if (at - start >= 2 && isupper(*at) && islower(at[-1]) &&
            (islower(at[-2]) || memcmp(at - 2, "In", 2) == 0 || memcmp(at - 2, "Of", 2) == 0))
            buffer_put_u8(out, ' ');
        buffer_put_u8(out, isalnum(*at) || *at >= 0x80 ? (uint8_t)tolower(*at) : ' ');
    }
}

bool name_has_word(const char *name, const char *words)
{
    struct buffer cut = {0};
    bool found = false;
    words_cut(name, &cut);
    for (struct span rest = buffer_span(&cut), word; !found && item_take(&rest, " ", &word);)
        found = word_is_among(word, words);
    buffer_free(&cut);
    return found;
}

static enum amount_part portion_of(struct span word)
{
    enum amount_part portion = AMOUNT_PART_MAX;
    while (portion != AMOUNT_PART_WHOLE && !word_is_among(word, portions[portion]))
        portion--;
    return portion;
}

static struct meaning meaning_read(const char *name, bool has_portions)
{
    struct meaning meaning = {.is_percent = strchr(name, '%')};
    struct buffer words = {0};
    words_cut(name, &words);
    for (struct span rest = buffer_span(&words), word; item_take(&rest, " ", &word);)
        if (has_portions && portion_of(word) != AMOUNT_PART_WHOLE)
            meaning.portion = portion_of(word);
        else
            word_take(&meaning, word);
    buffer_free(&words);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        meaning.is_resource |=
            !meaning.is_percent && strcmp(meaning.resource, synonyms[i].resource) == 0;
    if (!meaning.resource[0])
        snprintf(meaning.resource, sizeof meaning.resource, "%s", name);
    return meaning;
}

/* Only a known resource has portions: max_users and users are two things. */
struct meaning meaning_of(const char *name)
{
    struct meaning meaning = meaning_read(name, true);
    return meaning.is_resource || meaning.is_percent || meaning.portion == AMOUNT_PART_WHOLE
               ? meaning
               : meaning_read(name, false);
}
