/* Whether the first line of a lone column of text is its name. */
#pragma once

#include "text/header.h"

/* The trial's row has one cell, which is a word, and there are rows below it. */
enum header_verdict lone_column_verdict(const struct header_trial *trial);
