/* Telling delimited text from what is often given in its place. */
#include "text/foreign.h"

#include "text/split.h"

#define SIGNATURE(bytes)                                                                           \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }
#define SAVE_AS_UTF8 "; save it as UTF-8, or convert it with iconv"
#define SAVE_AS_CSV "; save the sheet as CSV"
#define CONVERT_ARROW(read) "; convert it with pyarrow's csv.write_csv(" read ", 'out.csv')"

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
    {SIGNATURE("PAR1\x15"), false,
     "a Parquet file; convert it with duckdb -csv -c \"FROM 'FILE'\""},
    {SIGNATURE("ARROW1\0"), false,
     "an Arrow or Feather file" CONVERT_ARROW("feather.read_table(FILE)")},
    {SIGNATURE("\xff\xff\xff\xff"), false,
     "an Arrow stream, or other binary data" CONVERT_ARROW("ipc.open_stream(FILE).read_all()")},
    {SIGNATURE("\x93NUMPY"), false, "a NumPy array, which is read without -d or --from"},
    {SIGNATURE("\x89PNG"), false, "a PNG image, not text"},
    {SIGNATURE("\xff\xd8\xff"), false, "a JPEG image, not text"},
    {SIGNATURE("%PDF-"), false, "a PDF document, not text"},
    {SIGNATURE("<?xml"), true, "XML, not delimited text (-d reads it as such anyway)"},
};

/* Judges by control characters, of which a log may have a few. */
static const char *bytes_describe(struct span start)
{
    enum { LOOKED_AT = 1024, CONTROLS_MIN = 8, CONTROLS_ONE_IN = 16 };
    size_t length = MIN(start.length, LOOKED_AT), controls = 0, zeros[2] = {0};
    for (size_t at = 0; at < length; at++) {
        unsigned char byte = (unsigned char)start.data[at];
        zeros[at % 2] += byte == 0;
        controls += byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033');
    }
    if (MAX(zeros[0], zeros[1]) >= MAX(2, length / 3) && MIN(zeros[0], zeros[1]) <= length / 32)
        return "UTF-16 text" SAVE_AS_UTF8;
    if (controls >= MAX(CONTROLS_MIN, length / CONTROLS_ONE_IN))
        return "binary data, neither text nor records";
    return NULL;
}

int text_foreign_row_refuse(const char *row, struct error *error)
{
    if (*row == *GZIP_MAGIC)
        return error_set(error, "gzip data begins here, after text; name the files one by one, or "
                                "join them with zcat -f");
    return error_set(error, "records begin here, after text; does a login script print something?");
}

/* Where records or gzip begin within text, or NULL. */
static const char *other_format_find(struct span text)
{
    const char *records = memmem(text.data, text.length, FRAME_MAGIC, sizeof FRAME_MAGIC);
    const char *gzip = memmem(text.data, text.length, GZIP_MAGIC, strlen(GZIP_MAGIC));
    if (records || !gzip)
        return records;
    return bytes_describe((struct span){text.data, (size_t)(gzip - text.data)}) ? NULL : gzip;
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
    const char *other = what || !start.length ? NULL : other_format_find(start);
    if (other) {
        size_t line = 1 + lines_count((struct span){start.data, (size_t)(other - start.data)});
        text_foreign_row_refuse(other, error);
        return error_prefix(error, "%s:%zu", file, line);
    }
    if (!what && !has_delimiter)
        what = bytes_describe(start);
    return what ? error_set(error, "%s: this is %s", file, what) : 0;
}
