/* The weight that each point of a sample stands for. */
#include "base/memory.h"
#include "points/summary_entry.h"

/* A sample that falls short of a stratum by so many standard errors has missed a heavy point. */
#define SHORTFALL_MIN 6.0

static double entry_chance(const struct summary *summary, const uint64_t *entry)
{
    return fmin(1, ldexp(summary->threshold, entry_class(&summary->entries, entry)));
}

static double total_weight(const struct summary *summary)
{
    double total = 0;
    for (size_t i = 0; i < summary->totals.count; i++)
        total += entry_weight(&summary->totals, key_table_at(&summary->totals, i));
    return total;
}

/* Each weight is divided by its chance of being kept, and all are scaled to the true total. */
static double weights_scale(const struct summary *summary, struct point_set *sample)
{
    double suggested = 0, total = total_weight(summary);
    for (size_t i = 0; i < sample->count; i++)
        suggested += sample->weights[i] /=
            entry_chance(summary, key_table_at(&summary->entries, i));
    for (size_t i = 0; i < sample->count; i++)
        sample->weights[i] *= total / suggested;
    return total / suggested;
}

/*
 * For each sampled point, the weight of the others that it suggests. Its own repeats suggest no
 * more than a few times what is usual.
 */
static double *suggestions_make(const struct summary *summary, const struct point_set *sample)
{
    const struct key_table *entries = &summary->entries;
    double *shares = memory_new(sample->count, sizeof *shares);
    for (size_t i = 0; i < sample->count; i++)
        shares[i] = ldexp(sample->weights[i], -entry_class(entries, key_table_at(entries, i)));
    double most = 4 * doubles_quantile(shares, sample->count, 0.9);
    for (size_t i = 0; i < sample->count; i++) {
        const uint64_t *entry = key_table_at(entries, i);
        shares[i] = fmin(sample->weights[i], ldexp(most, entry_class(entries, entry))) *
                    (1 / entry_chance(summary, entry) - 1);
    }
    return shares;
}

/* What the sample holds of one stratum. */
struct stratum_share {
    double own, suggested, largest;
    double factor; /* by which the suggestions are multiplied */
    double rest;   /* the weight that no sampled point stands for */
};

static void share_settle(struct stratum_share *share, double weight)
{
    double unsampled = weight - share->own > weight * 1e-12 ? weight - share->own : 0;
    double error = sqrt(share->largest) * sqrt(share->suggested + 4 * share->largest);
    bool missed = unsampled - share->suggested > SHORTFALL_MIN * error;
    share->factor = missed ? 1 : share->suggested > 0 ? unsampled / share->suggested : 0;
    share->rest = missed ? unsampled - share->suggested : 0;
}

/*
 * Shares each stratum's weight among its sampled points. What they cannot account for, such as a
 * much repeated point or a small far cluster, becomes one more point, at its centre of weight.
 */
static void weights_stratify(const struct summary *summary, struct point_set *centres,
                             struct point_set *sample)
{
    struct stratum_share *shares = memory_new(centres->count + 1, sizeof *shares);
    double *suggestions = suggestions_make(summary, sample);
    size_t *homes = strata_find_all(&summary->strata, sample), dimensions = sample->dimensions;
    for (size_t i = 0; i < sample->count; i++) {
        struct stratum_share *share = &shares[homes[i]];
        share->own += sample->weights[i];
        share->suggested += suggestions[i];
        share->largest = fmax(share->largest, suggestions[i]);
    }
    for (size_t s = 0; s < centres->count; s++)
        share_settle(&shares[s], centres->weights[s]);
    struct point_set rests = {.dimensions = dimensions};
    point_set_append(&rests, centres);
    for (size_t i = 0; i < sample->count; i++) {
        const struct stratum_share *share = &shares[homes[i]];
        sample->weights[i] += suggestions[i] * share->factor;
        /* The rest lies where it balances the sampled points, if it is heavy enough to tell. */
        for (size_t j = 0; share->rest > share->own && j < dimensions; j++)
            point_set_point(&rests, homes[i])[j] +=
                (point_set_point(centres, homes[i])[j] - point_set_point(sample, i)[j]) *
                (sample->weights[i] / share->rest);
    }
    for (size_t s = 0; s < centres->count; s++)
        if (shares[s].rest > 0)
            point_set_add(sample, point_set_point(&rests, s), shares[s].rest);
    point_set_free(&rests);
    free(homes);
    free(suggestions);
    free(shares);
}

double sample_point_set(const struct summary *summary, struct point_set *points)
{
    const struct key_table *entries = &summary->entries;
    struct point_set sample = {.dimensions = summary->dimensions}, centres = sample;
    /* Room is made at once, for the strata's rests too. */
    point_set_extend(&sample, entries->count + summary->strata.cells.count);
    sample.count = 0;
    for (size_t i = 0; i < MIN(entries->count, summary->sample_size); i++) {
        const uint64_t *entry = key_table_at(entries, i);
        point_set_add(&sample, (const void *)entry, entry_weight(entries, entry));
    }
    strata_point_set(&summary->strata, &centres);
    double ratio = 1, total = total_weight(summary);
    /* The strata lack weight if a sample that was stored without them has been merged in. */
    if (summary_is_estimate(summary) && total > 0) {
        if (fabs(point_set_weight(&centres) - total) <= total * 1e-11)
            weights_stratify(summary, &centres, &sample);
        else
            ratio = weights_scale(summary, &sample);
    }
    point_set_absorb(points, &sample);
    point_set_free(&centres);
    return ratio;
}

bool summary_is_whole(const struct summary *summary)
{
    for (size_t i = 0; i < summary->entries.count; i++) {
        double weight = entry_weight(&summary->entries, key_table_at(&summary->entries, i));
        if (weight != floor(weight))
            return false;
    }
    return true;
}
