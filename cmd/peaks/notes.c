/* The messages that go with a result. */
#include "cmd/peaks/notes.h"

#include "cli/cli.h"

static bool wave_is_whole_tree(const struct wave_mark *mark)
{
    const char *size = getenv("TBON_SIZE");
    return !size || mark->leaf_count + mark->missing_count >= strtoull(size, NULL, 10);
}

void notes_tell(const struct result_notes *notes, const struct part *part,
                const struct wave_mark *mark)
{
    const struct parameters *parameters = &part->parameters;
    if (notes->all_windows_empty)
        cli_warn("no seed has a point in its window; try other --seeds or a larger -b");
    if (!wave_is_whole_tree(mark))
        return;
    if (notes->scaled_unasked)
        cli_warn("the columns' spreads are far apart, so each is divided by its standard "
                 "deviation; --column-scale none leaves them as they are");
    if (notes->sizes_estimated)
        cli_warn("sizes are estimates, from a sample of %zu points; --sample keeps more",
                 parameters->sample_size);
    if (parameters->goal != GOAL_MODES || !notes->peak_count)
        return;
    if (notes->peak_count < parameters->peak_count)
        cli_warn("the points have only %zu of the %zu peaks that were asked for", notes->peak_count,
                 parameters->peak_count);
    else if (notes->peak_count == 1 && !parameters->peak_count)
        cli_warn("no clusters stand out from sampling noise, so the points are one cluster; "
                 "--peaks K or -b H divides them regardless");
}
