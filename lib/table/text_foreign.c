/* Telling delimited text from what is often given in its place. */
#include "table/text_foreign.h"

#include "table/frame.h"

#define SIGNATURE(bytes)                                                                           \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }
#define SAVE_AS_UTF8 "; save it as UTF-8, or convert it with iconv"
#define SAVE_AS_CSV "; save the sheet as CSV"

static const struct {
    struct span magic;
    bool is_text;
    const char *what;
} formats[] = {
    {SIGNATURE("\xff\xfe\0\0"), false, "UTF-32 text" SAVE_AS_UTF8},
    {SIGNATURE("\0\0\xfe\xff"), false, "UTF-32 text" SAVE_AS_UTF8},
    {SIGNATURE("\xff\xfe"), false, "UTF-16 text" SAVE_AS_UTF8},
    {SIGNATURE("\xfe\xff"), false, "UTF-16 text" SAVE_AS_UTF8},
    {SIGNATURE("PK\3\4"), false, "a workbook (xlsx, ods) or other zip archive" SAVE_AS_CSV},
    {SIGNATURE("\xd0\xcf\x11\xe0"), false, "an Excel workbook (xls)" SAVE_AS_CSV},
    {SIGNATURE("\x1f\x8b"), false, "gzip within gzip; pipe it through zcat"},
    {SIGNATURE("\3757zXZ"), false, "compressed with xz; pipe it through xzcat"},
    {SIGNATURE("\x28\xb5\x2f\xfd"), false, "compressed with zstd; pipe it through zstdcat"},
    {SIGNATURE("BZh91AY&SY"), false, "compressed with bzip2; pipe it through bzcat"},
    {SIGNATURE("PAR1\x15"), false, "a Parquet file, not text"},
    {SIGNATURE("\x93NUMPY"), false, "a NumPy array, not text"},
    {SIGNATURE("\x89PNG"), false, "a PNG image, not text"},
    {SIGNATURE("\xff\xd8\xff"), false, "a JPEG image, not text"},
    {SIGNATURE("%PDF-"), false, "a PDF document, not text"},
    {SIGNATURE("{\""), true, "JSON, not delimited text (-d reads it as such anyway)"},
    {SIGNATURE("[{\""), true, "JSON, not delimited text (-d reads it as such anyway)"},
    {SIGNATURE("<?xml"), true, "XML, not delimited text (-d reads it as such anyway)"},
};

/* Judges by control characters, of which a log may have a few. */
static const char *bytes_describe(struct span start)
{
    enum { LOOKED_AT = 1024, CONTROLS_LEAST = 8, CONTROLS_ONE_IN = 16 };
    size_t length = MIN(start.length, LOOKED_AT), controls = 0, zeros[2] = {0};
    for (size_t at = 0; at < length; at++) {
        unsigned char byte = (unsigned char)start.data[at];
        zeros[at % 2] += byte == 0;
        controls += byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033');
    }
    if (MAX(zeros[0], zeros[1]) >= MAX(2, length / 3) && MIN(zeros[0], zeros[1]) <= length / 32)
        return "UTF-16 text" SAVE_AS_UTF8;
    if (controls >= MAX(CONTROLS_LEAST, length / CONTROLS_ONE_IN))
        return "binary data, neither text nor records";
    return NULL;
}

int text_records_refuse(struct error *error)
{
    return error_set(error, "records begin here, after text; does a login script print something?");
}

int text_foreign_refuse(struct span start, const char *file, bool has_delimiter,
                        struct error *error)
{
    const char *what = NULL;
    for (size_t i = 0; i < COUNT_OF(formats) && !what; i++) {
        struct span front = {start.data, MIN(start.length, formats[i].magic.length)};
        if (span_equal(front, formats[i].magic) && !(formats[i].is_text && has_delimiter))
            what = formats[i].what;
    }
    const char *records = what || !start.length
                              ? NULL
                              : memmem(start.data, start.length, FRAME_MAGIC, sizeof FRAME_MAGIC);
    if (records) {
        size_t line = 1;
        for (const char *at = start.data; at < records; at++)
            line += *at == '\n';
        text_records_refuse(error);
        return error_prefix(error, "%s:%zu", file, line);
    }
    if (!what && !has_delimiter)
        what = bytes_describe(start);
    return what ? error_set(error, "%s: this is %s", file, what) : 0;
}
