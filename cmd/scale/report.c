/* Computes the metrics or the fit of each group, and writes them. */
#include "cmd/scale/job.h"

#include <math.h>

#include "cli/answer.h"
#include "place/meaning.h"
#include "table/cells.h"
#include "table/sort.h"

enum { RESULT_COLUMNS_MAX = 18 };

struct report {
    struct scale_job *job;
    struct batch keys;
    size_t key_count, next; /* `next` is the next column of the current row */
    struct builder *result;
    bool rounds, lists_measurements;
    /* These describe the current group. */
    size_t key_row, count;
    struct observation *observations;
    struct buffer label; /* for messages: "KEY, KEY: " */
};

static void numbers_add(struct report *report, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        /* Tables for people are rounded, but a large number keeps all its integer digits. */
        double value = fabs(values[i]) < 1e6 ? digits_keep(values[i], 6) : round(values[i]);
        answer_number(report->result, report->next++, report->rounds ? value : values[i]);
    }
}

static void text_add(struct report *report, const char *text)
{
    builder_text(report->result, report->next++, span_of(text));
}

/* Starts a row with the group's keys and these values. */
static void row_add(struct report *report, const double *values, size_t count)
{
    for (report->next = 0; report->next < report->key_count; report->next++)
        builder_copy(report->result, report->next, &report->keys.columns[report->next],
                     report->key_row);
    numbers_add(report, values, count);
}

static void spread_add(struct report *report, const struct observation *at, double sd, double low,
                       double high)
{
    if (report->job->shows_spread)
        numbers_add(report, (double[]){at->runs > 0 ? at->runs : NAN, sd, low, high}, 4);
}

static void law_name_add(struct report *report)
{
    if (report->job->law != LAW_USL)
        text_add(report, report->job->law == LAW_AMDAHL ? "amdahl" : "gustafson");
}

/* Writes SCALE:THROUGHPUT for each scale, from which tbon-plot draws the measurements. */
static void measurements_add(struct report *report)
{
    struct buffer text = {0};
    for (size_t i = 0; i < report->count; i++)
        buffer_printf(&text, "%s%.6g:%.6g", i ? " " : "", report->observations[i].scale,
                      report->observations[i].throughput);
    text_add(report, buffer_string(&text));
    buffer_free(&text);
}

/* Each of these adds a group's rows. False, with a message, if it has no result. */

static bool productivity_add(struct report *report)
{
    double limit = report->job->loss_limit;
    const struct observation *reference =
        productivity_reference(report->observations, report->count, limit);
    for (size_t i = 0; i < report->count; i++) {
        const struct observation *at = &report->observations[i];
        struct productivity found = productivity_of(at, reference, limit);
        double values[] = {at->scale,     at->throughput,     at->loss, at->cost,
                           found.quality, found.productivity, found.psi};
        row_add(report, values, COUNT_OF(values));
        spread_add(report, at, at->throughput_sd, found.low, found.high);
    }
    const char *label = buffer_string(&report->label);
    if (!reference)
        cli_warn("%sno scale has a loss under %g, so psi has no reference; --loss-limit sets that",
                 label, limit);
    else if (reference->throughput == 0)
        cli_warn("%sscale %g has no throughput, so psi has no reference", label, reference->scale);
    return reference && reference->throughput > 0;
}

static bool speedup_add(struct report *report)
{
    const struct observation *reference = speedup_reference(report->observations, report->count);
    if (reference->scale != 1)
        cli_warn("%sthere is no scale 1, so the speed-up at %g is taken to be ideal",
                 buffer_string(&report->label), reference->scale);
    for (size_t i = 0; i < report->count; i++) {
        const struct observation *at = &report->observations[i];
        struct speedup found = speedup_of(at, reference);
        double values[] = {at->scale, at->time, found.speedup, found.efficiency, found.karp_flatt};
        row_add(report, values, COUNT_OF(values));
        text_add(report, speedup_class_name(found.class));
        spread_add(report, at, at->time_sd, found.low, found.high);
    }
    return true;
}

static bool group_fit(struct report *report, struct usl *usl)
{
    for (size_t i = 0; i < report->count && report->job->from_time; i++)
        report->observations[i].throughput =
            (report->job->weak ? report->observations[i].work : 1) / report->observations[i].time;
    struct error error;
    if (usl_fit(usl, report->job->law, report->observations, report->count, &error) == 0)
        return true;
    cli_warn("%s%s", buffer_string(&report->label), error.text);
    return false;
}

static bool law_add(struct report *report)
{
    struct usl usl;
    if (!group_fit(report, &usl))
        return false;
    struct estimate alpha = usl_term(&usl, USL_ALPHA), beta = usl_term(&usl, USL_BETA);
    struct estimate gamma = usl_term(&usl, USL_GAMMA), peak = usl_peak(&usl);
    double values[] = {alpha.value,
                       beta.value,
                       gamma.value,
                       peak.value,
                       alpha.low,
                       alpha.high,
                       beta.low,
                       beta.high,
                       gamma.low,
                       gamma.high,
                       peak.low,
                       peak.high,
                       usl_predict(&usl, peak.value).value,
                       usl.residual_sd};
    row_add(report, values, COUNT_OF(values));
    if (usl.law == LAW_AMDAHL)
        numbers_add(report, &(double){alpha.value > 0 ? 1 / alpha.value : NAN}, 1);
    law_name_add(report);
    if (report->lists_measurements)
        measurements_add(report);
    return true;
}

/* Merges the scales asked for with those measured; both ascend. */
static bool predictions_add(struct report *report)
{
    struct usl usl;
    if (!group_fit(report, &usl))
        return false;
    const struct scale_list *asked = &report->job->predicted;
    for (size_t a = 0, m = 0; a < asked->count || m < report->count;) {
        double next_asked = a < asked->count ? asked->scales[a] : INFINITY;
        double next_measured = m < report->count ? report->observations[m].scale : INFINITY;
        double scale = fmin(next_asked, next_measured);
        double measured = next_measured == scale ? report->observations[m++].throughput : NAN;
        a += next_asked == scale;
        struct estimate found = usl_predict(&usl, scale);
        bool beyond = scale < report->observations->scale ||
                      scale > report->observations[report->count - 1].scale;
        double values[] = {scale, measured, found.value, found.low, found.high, beyond};
        if (next_asked != scale && !report->job->predicts_measured)
            continue;
        row_add(report, values, COUNT_OF(values));
        law_name_add(report);
    }
    return true;
}

static const struct metric {
    const char *names[RESULT_COLUMNS_MAX];
    bool (*add)(struct report *report);
    const char *spread_names[4];
} of_productivity = {{"scale", "throughput", "loss", "cost", "quality", "productivity", "psi"},
                     productivity_add,
                     {"runs", "throughput_sd", "psi_low", "psi_high"}},
  of_speedup = {{"scale", "time", "speedup", "efficiency", "karp_flatt", "class"},
                speedup_add,
                {"runs", "time_sd", "speedup_low", "speedup_high"}},
  of_law = {{"alpha", "beta", "gamma", "peak", "alpha_low", "alpha_high", "beta_low", "beta_high",
             "gamma_low", "gamma_high", "peak_low", "peak_high", "peak_throughput", "residual_sd"},
            law_add,
            {NULL}},
  of_predictions = {
      {"scale", "measured", "predicted", "predicted_low", "predicted_high", "extrapolated"},
      predictions_add,
      {NULL}};

/* Lists the result's columns after the groups, and returns their number. */
static size_t names_list(const struct report *report, const struct metric *metric,
                         const char **names)
{
    const struct scale_job *job = report->job;
    size_t count = 0;
    for (; metric->names[count]; count++)
        names[count] = metric->names[count];
    for (size_t i = 0; job->shows_spread && i < COUNT_OF(metric->spread_names); i++)
        names[count++] = metric->spread_names[i];
    if (metric == &of_law && job->law == LAW_AMDAHL)
        names[count++] = "speedup_limit";
    if (job->law != LAW_USL)
        names[count++] = "law";
    if (report->lists_measurements)
        names[count++] = "measurements";
    return count;
}

static void result_start(struct report *report, const struct metric *metric)
{
    struct field fields[ROLES_MAX + RESULT_COLUMNS_MAX];
    const char *names[RESULT_COLUMNS_MAX];
    size_t count = 0, name_count = names_list(report, metric, names);
    for (; count < report->key_count; count++)
        fields[count] = builder_table(report->job->keys)->fields[count];
    for (const char **name = names; name < names + name_count; name++) {
        for (size_t key = 0; key < report->key_count; key++)
            if (strcmp(fields[key].name, *name) == 0)
                cli_usage("%s cannot be a group: the result has a column of that name", *name);
        bool is_text = word_is_among(span_of(*name), "class law measurements");
        fields[count++] = (struct field){*name, is_text ? COLUMN_TEXT : COLUMN_FLOAT};
    }
    report->result = builder_new(&(struct table){"scalability", count, fields});
}

/* Writes the row's keys as text, each followed by `between`. */
static void label_make(const struct report *report, size_t row, struct span between,
                       struct buffer *out)
{
    out->length = 0;
    for (size_t i = 0; i < report->key_count; i++) {
        if (!column_is_missing(&report->keys.columns[i], row))
            column_put_text(&report->keys.columns[i], row, out);
        buffer_put(out, between.data, between.length);
    }
}

/* Takes the observations that share the first one's keys, and returns how many they are. */
static size_t group_take(struct report *report, const size_t *rows, size_t most)
{
    struct buffer ours = {0}, theirs = {0};
    size_t count = 0;
    label_make(report, rows[0], (struct span){"", 1}, &ours);
    for (; count < most; count++) {
        label_make(report, rows[count], (struct span){"", 1}, &theirs);
        if (!span_equal(buffer_span(&ours), buffer_span(&theirs)))
            break;
        report->observations[count] = report->job->observations[rows[count]];
    }
    report->key_row = rows[0];
    report->count = observations_average(report->observations, count);
    label_make(report, rows[0], span_of(": "), &report->label);
    buffer_free(&ours);
    buffer_free(&theirs);
    return count;
}

void scale_job_write(struct scale_job *job)
{
    if (job->count == 0)
        cli_fail("no measurement succeeded");
    const struct metric *metric = job->from_time ? &of_speedup : &of_productivity;
    if (job->fits)
        metric = job->predicted.count || job->predicts_measured ? &of_predictions : &of_law;
    struct report report = {job,
                            {.row_count = job->count},
                            .observations = memory_new(job->count, sizeof(struct observation))};
    size_t keys[ROLES_MAX] = {0};
    if (job->keys)
        report.keys = builder_batch(job->keys);
    for (; job->keys && report.key_count < builder_table(job->keys)->field_count;
         report.key_count++)
        keys[report.key_count] = report.key_count;
    tables_writer(&job->tables);
    enum format format = tables_format(&job->tables, job->tables.output_fd);
    report.rounds = format == FORMAT_TABLE;
    report.lists_measurements = metric == &of_law && format == FORMAT_RECORDS;
    result_start(&report, metric);
    size_t *order = rows_sort(&report.keys, keys, report.key_count, false);
    bool some_result = false;
    for (size_t first = 0; first < job->count;) {
        first += group_take(&report, order + first, job->count - first);
        bool has_result = metric->add(&report);
        some_result |= has_result;
        job->incomplete |= !has_result;
    }
    free(order);
    free(report.observations);
    buffer_free(&report.label);
    if (some_result) {
        answer_write(&job->tables, report.result);
        return;
    }
    builder_free(report.result);
    exit(STATUS_FAILED);
}
