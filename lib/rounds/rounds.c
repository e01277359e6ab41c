/* Report, merge and advance: alone, at a leaf, and in the reducer. A round is one wave. */
#include "rounds/rounds.h"

#include "input/gather.h"

int rounds_alone(struct rounds *rounds, struct error *error)
{
    const struct round_algorithm *algorithm = rounds->algorithm;
    while (algorithm->report(rounds->state, error) == 0) {
        if ((rounds->finished = algorithm->is_last(rounds->state)))
            return algorithm->write(rounds->state, false, rounds->writer, error);
        if (algorithm->advance(rounds->state, error) < 0)
            break;
        algorithm->clear(rounds->state);
        if (rounds->progress)
            rounds->progress(rounds->state);
    }
    return -1;
}

static int merge_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct rounds *rounds = context;
    schema->want_state = true;
    return rounds->algorithm->merge_head(rounds->state, schema->head, error);
}

static int merge_rows(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    (void)worker;
    struct rounds *rounds = context;
    return rounds->algorithm->merge_rows(rounds->state, batch, error);
}

/* Writes the report as a wave, if it is wanted, and clears it. A leaf's own has no mark. */
static int report_send(struct rounds *rounds, const struct wave_mark *mark, struct error *error)
{
    const struct round_algorithm *algorithm = rounds->algorithm;
    struct writer *writer = rounds->writer;
    if (rounds->writes_reports)
        writer_set_live(writer, !mark || mark->live);
    bool failed = (rounds->writes_reports || algorithm->is_last(rounds->state)) &&
                  (algorithm->write(rounds->state, rounds->writes_reports, writer, error) < 0 ||
                   writer_wave(writer, mark, error) < 0 || writer_flush(writer, error) < 0);
    algorithm->clear(rounds->state);
    return failed ? -1 : 0;
}

static int reducer_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct rounds *rounds = context;
    struct wave_mark only = *mark; /* The result by itself is one wave, and no series. */
    only.number = 0;
    only.live = only.followed = false;
    rounds->finished |= rounds->algorithm->is_last(rounds->state);
    return report_send(rounds, rounds->writes_reports ? mark : &only, error);
}

struct consumer rounds_reducer(struct rounds *rounds)
{
    return (struct consumer){
        .context = rounds, .schema = merge_on_schema, .rows = merge_rows, .wave = reducer_wave};
}

static int leaf_report(struct rounds *rounds, struct error *error)
{
    return rounds->algorithm->report(rounds->state, error) < 0 ? -1
                                                               : report_send(rounds, NULL, error);
}

static int leaf_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct rounds *rounds = context;
    if ((rounds->finished = rounds->algorithm->is_last(rounds->state))) {
        rounds->low_rank = rank_set_at(&mark->ranks, 0);
        return 0;
    }
    if (rounds->algorithm->advance(rounds->state, error) < 0)
        return -1;
    rounds->algorithm->clear(rounds->state);
    return leaf_report(rounds, error);
}

/* The loop stays open until every leaf has ended, so a leaf must not read past the last round. */
int rounds_leaf(struct rounds *rounds, struct error *error)
{
    struct consumer consumer = rounds_reducer(rounds);
    consumer.wave = leaf_wave;
    if (leaf_report(rounds, error) < 0)
        return -1;
    struct gather_options options = {0};
    struct gather *gather = gather_new(NULL, 0, &options, &consumer, error);
    int status = gather ? 1 : -1;
    while (status > 0 && !rounds->finished)
        status = gather_wave(gather, error);
    gather_free(gather);
    if (status == 0)
        return error_set(error, "the loop ended before the %s were final",
                         rounds->algorithm->result_name);
    return status < 0 ? -1 : 0;
}
