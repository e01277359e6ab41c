/* Finished values as CSV, TSV, JSON or an aligned table: the writer's half for text. */
#pragma once

#include "output/writer.h"

struct printer;

/* For a terminal, control characters are escaped in every format. */
struct printer *printer_new(enum format format, bool for_terminal);
void printer_free(struct printer *printer);

void printer_head(struct printer *printer, const struct table *table);
/* Formats rows and holds them. */
int printer_rows(struct printer *printer, const struct batch *batch, size_t first, size_t count,
                 struct error *error);
/* The bytes of the rows that are held. */
size_t printer_held(const struct printer *printer);

/*
 * Appends the held rows to `out`, the first of them after the header. With a mark they begin with
 * its wave,leaves; give one always or never. `last` asks for the header even if no row has come.
 */
void printer_release(struct printer *printer, const struct wave_mark *mark, bool last,
                     struct buffer *out);
