/* What comes up a stream, on its way to the user: lines, waves, and the files of --outdir. */
#ifndef CLI_FRONT_SHOW_H
#define CLI_FRONT_SHOW_H

#include "cli/front_report.h"

/* Bytes for a descriptor. On a terminal, text from hosts is escaped. */
struct outlet {
    int fd;
    bool terminal;
    struct buffer bytes, line;
};

struct show {
    const struct errand *errand;
    struct report *report;
    int result_fd; /* stdout, or the file of -o */
    struct outlet out, err;
    enum { SHOWN_NOTHING, SHOWN_TEXT, SHOWN_RECORDS } shown;
    pid_t converter; /* the tbon-cat that turns records into text, or 0 */
    uint64_t wave_count;
    struct splice splice;
    struct portion portion;
    struct rank_set missing, ranks, begun;
    struct buffer scratch, name;
    struct spool *echo; /* also gets the waves, as a live segment; NULL if nothing does */
};

void show_start(struct show *show, const struct errand *errand, struct report *report);
/* Any item but the one that ends the stream. */
void show_item(struct show *show, const struct spool *lane, const struct item *item);
void show_flush(struct show *show);
/* After report_conclude. The file of -o is put in place unless the stream failed. */
void show_finish(struct show *show, enum status status);

#endif
