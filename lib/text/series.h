/* Headers whose names are a series of numbers or dates, as in threads,1,2,4. */
#pragma once

#include "text/header.h"

/* Whether the row has, among any words, a year or one run of rising numbers or of dates. */
bool row_is_series(const struct sample_row *row);
/* What the rows below say of such a row. VERDICT_DATA is for any other row too. */
enum header_verdict series_verdict(const struct header_trial *trial);
