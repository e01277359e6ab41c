/* What English words say about a line. Each list has a blank before and after every word. */
#include "text/vocabulary.h"

#include <ctype.h>

#include "base/number_digits.h"

static const char names[] =
    " name id type status state value key date time timestamp count size hostname username path "
    "description label category city country region address email title version pid command cmd "
    "role kind level code amount price cost age score result message msg reason comment note "
    "filename url uri method department dept product item quantity qty duration latency bytes "
    "year month day owner colour color gender sex species surname firstname lastname language "
    "currency namespace partition rack zone location priority severity uid gid tty cpu mem unit "
    "answer question column col field attribute metric parameter param variable identifier "
    "customer employee company phone zip weight height width length rank load usage capacity "
    "filesystem mountpoint device interface iface protocol proto port ip mac model vendor arch "
    "architecture package repository tag nodelist jobid datacenter environment author subject "
    "elapsed rate ratio percent number num lat lon latitude longitude parent wave "
    "jobname nodename fqdn uuid sku isbn genre gene brand supplier manufacturer county "
    "province street postcode zipcode continent nationality occupation outcome condition "
    "treatment response feedback keyword summary remark ticker symbol serial ";

static const char names_maybe[] =
    " user group host node server service file data job task class source target image text word "
    "event action app application project team site cluster queue volume pool module process "
    "memory disk index line output out input in start end from to first last os kernel release "
    "env account client person place point sample step run case version mode shell home dir "
    "directory domain link network instance container pod table object format total used free "
    "thread core worker machine benchmark algorithm test experiment drug st stat ";

static const char values[] =
    " ok yes no true false up down on off active inactive failed failure fail running pending "
    "stopped exited dead done completed cancelled success passed enabled disabled online offline "
    "idle ready healthy unhealthy error warn warning info debug fatal critical timeout refused "
    "denied default root admin localhost unlimited open closed "
    "master head headnode login gateway bastion controller manager frontend ";

static const char nothings[] =
    " n/a #n/a null none <none> <unknown> (none) (null) nil ? -- _ unknown missing #div/0! "
    "#value! #ref! #num! #name? ";

static const char prose[] = " the is are was were be been has have not of for with and an that "
                            "this it could cannot will ";

static const char units[] =
    " s ms us ns sec secs seconds min h b kb mb gb tb kib mib gib bytes % m mm cm km g kg hz khz "
    "mhz ghz w kw v c k pa m/s mb/s usd eur ";

static const char types[] =
    " varchar int8 int16 int32 int64 int128 uint32 uint64 double float boolean str bool i8 i16 i32 "
    "i64 u8 u32 u64 f32 f64 <chr> <fct> <ord> <dbl> <int> <lgl> <date> <dttm> <char> <num> <fctr> ";

static bool list_has(const char *list, struct span word)
{
    char key[24];
    if (!word.length || word.length + 3 > sizeof key)
        return false;
    key[0] = ' ';
    for (size_t i = 0; i < word.length; i++)
        key[i + 1] = (char)(word.data[i] > ' ' ? tolower((unsigned char)word.data[i]) : '_');
    memcpy(key + word.length + 1, " ", 2);
    return strstr(list, key);
}

static enum word_class name_classify(struct span word)
{
    bool is_plural = word.length > 3 && tolower((unsigned char)word.data[word.length - 1]) == 's';
    struct span singular = {word.data, word.length - is_plural};
    if (list_has(names, word) || list_has(names, singular))
        return WORD_NAME;
    return list_has(names_maybe, word) || list_has(names_maybe, singular) ? WORD_NAME_MAYBE
                                                                          : WORD_OTHER;
}

enum word_class word_classify(struct span word)
{
    if (list_has(nothings, word))
        return WORD_NOTHING;
    if (list_has(values, word))
        return WORD_VALUE;
    if (list_has(prose, word))
        return WORD_PROSE;
    size_t end = word.length;
    while (end && is_digit(word.data[end - 1]))
        end--;
    size_t start = end;
    while (start && word.data[start - 1] != ' ' && word.data[start - 1] != '_')
        start--;
    enum word_class class = name_classify((struct span){word.data + start, end - start});
    return end < word.length && class == WORD_NAME_MAYBE ? WORD_OTHER : class; /* node1 */
}

bool word_is_unit(struct span word)
{
    bool bracketed = word.length > 2 && ((*word.data == '(' && word.data[word.length - 1] == ')') ||
                                         (*word.data == '[' && word.data[word.length - 1] == ']'));
    return (bracketed && !list_has(nothings, word)) || list_has(units, word);
}

bool word_is_type(struct span word)
{
    return list_has(types, word);
}

bool word_is_ellipsis(struct span word)
{
    return word.length && !isalnum((uint8_t)*word.data) &&
           list_has(" .. ... \xe2\x80\xa6 \xe2\x8b\xae \xc2\xb7 ", word);
}

/* A test that spares most rows of a sample the search of a list. */
static bool begins_with_any(struct span word, const char *letters)
{
    return word.length && strchr(letters, *word.data | ('a' - 'A'));
}

static struct span colon_dropped(struct span word)
{
    word.length -= word.length && word.data[word.length - 1] == ':';
    return word;
}

bool word_is_total(struct span word)
{
    return begins_with_any(word, "(fgrst") &&
           list_has(" total totals (totals) subtotal grand_total sum filesystem_summary summe "
                    "gesamt totale totaal razem suma ",
                    colon_dropped(word));
}

bool text_hints_at_total(struct span text)
{
    const char *first = memchr(text.data, ' ', text.length), *end = text.data + text.length;
    if (!first)
        return begins_with_any(text, "ano") && list_has(" all overall null ", colon_dropped(text));
    const char *last = (const char *)memrchr(text.data, ' ', text.length) + 1;
    return word_is_total((struct span){text.data, (size_t)(first - text.data)}) ||
           word_is_total((struct span){last, (size_t)(end - last)});
}

bool text_is_footnote(struct span text)
{
    const char *colon = memchr(text.data, ':', text.length);
    if (text.length && is_digit(*text.data))
        return memmem(text.data, text.length, " rows ", 6) && text.data[text.length - 1] == 's';
    return colon && list_has(" note notes source sources ",
                             (struct span){text.data, (size_t)(colon - text.data)});
}

bool word_is_average(struct span word)
{
    return begins_with_any(word, "am") && list_has(" average mean avg ", colon_dropped(word));
}

bool word_is_statistic(struct span word)
{
    return list_has(" median min minimum max maximum sd std stdev stddev std_dev variance "
                    "standard_deviation ",
                    colon_dropped(word));
}

bool word_is_clock(struct span word)
{
    for (size_t i = 0; i < word.length; i++)
        if (i % 3 == 2 ? word.data[i] != ':' : !is_digit(word.data[i]))
            return false;
    return word.length == strlen("00:00:00");
}

static bool span_has(struct span text, const char *part)
{
    return memmem(text.data, text.length, part, strlen(part));
}

bool line_announces_rows(struct span line)
{
    return line.length > 6 && memcmp(line.data, "Found ", 6) == 0 && is_digit(line.data[6]) &&
           memcmp(line.data + line.length - 6, " items", 6) == 0;
}

static bool span_begins(struct span text, const char *start)
{
    return text.length >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

bool line_describes_track(struct span line)
{
    return (span_begins(line, "track ") && span_has(line, "=")) ||
           span_begins(line, "browser position ") || span_begins(line, "browser hide ");
}

bool line_heads_mail_queue(struct span line)
{
    return span_begins(line, "-Queue ID-") || span_begins(line, "----Queue ID-") ||
           span_begins(line, "-----Q-ID-");
}

bool line_ends_series(struct span line)
{
    return span_has(line, ", dtype: ") || (line.length > 7 && !memcmp(line.data, "dtype: ", 7));
}

bool line_tells_of_elision(struct span line)
{
    return span_has(line, "only showing top ") || span_has(line, "max.print") ||
           (*line.data == '#' && span_has(line, " more row"));
}

bool line_is_row_count(struct span line)
{
    enum { LINE_MAX_BYTES = 100 };
    if (line.length < 5 || line.length > LINE_MAX_BYTES)
        return false;
    if (memcmp(line.data, "No ", 3) == 0)
        return span_has(line, " running.") || span_has(line, " listed.") ||
               span_has(line, "No resources found");
    size_t at = *line.data == '(' || *line.data == '[', first = at;
    while (at < line.length && is_digit(line.data[at]))
        at++;
    struct span rest = {line.data + at, line.length - at};
    if (at == first || !rest.length || *rest.data != ' ')
        return false;
    if (first)
        return span_equal(rest, span_of(" rows)")) || span_equal(rest, span_of(" row)")) ||
               span_has(rest, " rows affected)") || span_has(rest, " rows x ");
    return span_has(rest, " listed.") || span_has(rest, " in set") ||
           span_has(rest, " rows selected") || span_has(rest, " row selected");
}
