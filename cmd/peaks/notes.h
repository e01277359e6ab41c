/* What meanshift and peaks-merge say about a result, on standard error. */
#pragma once

#include "meanshift/result.h"
#include "table/wave_mark.h"

/* Inside a tree, only the node that has every leaf's points says what they are like. */
void notes_tell(const struct result_notes *notes, const struct part *part,
                const struct wave_mark *mark);
