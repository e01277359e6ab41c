/* Any bytes as text that stays text, in each of the places where it is written. */
#pragma once

#include "base/buffer.h"

/* A field as RFC 4180 quotes it. What a spreadsheet would run as a formula gets a ' before it. */
void escape_csv(struct buffer *out, struct span text);
/* A field on one line, with \t, \n, \r, \0 and \\. Formulas are treated as in CSV. */
void escape_tsv(struct buffer *out, struct span text);
/* A string, with its quotes. Bytes that are not UTF-8 become U+FFFD. */
void escape_json(struct buffer *out, struct span text);
/* The value of a label, with its quotes. Stray bytes and most controls become U+FFFD. */
void escape_prom(struct buffer *out, struct span text);
/* One line that cannot steer a terminal: controls and stray bytes are shown as \n or \x1b. */
void escape_terminal(struct buffer *out, struct span text);

/* The columns of a terminal that the result of escape_terminal takes. */
size_t terminal_width(struct span text);
