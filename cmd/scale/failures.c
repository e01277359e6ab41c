/* Finds the rows of a table that are no measurements: runs that failed, and steps of Slurm jobs. */
#include "cmd/scale/job.h"

#include "place/meaning.h"
#include "table/cells.h"

static const char code_names[] =
    "exit exit_code exitcode exit_status exitval rc returncode return_code";
static const char state_names[] = "status state result outcome";
static const char failed_words[] =
    "fail failed failure error crashed killed aborted oom timeout timed_out cancelled canceled "
    "node_fail out_of_memory out_of_me boot_fail deadline preempted pending running";

enum verdict { VERDICT_MEASURED, VERDICT_FAILED, VERDICT_STEP };

/* Slurm writes an exit code with its signal, as 0:0, and cuts a long state short with a +. */
static enum verdict cell_judge(struct span name, struct span text)
{
    struct span word;
    if (word_is_among(name, "jobid"))
        return memchr(text.data, '.', text.length) ? VERDICT_STEP : VERDICT_MEASURED;
    bool failed = word_is_among(name, code_names)
                      ? !word_is_among(text, "0 0.0 0:0 ok success")
                      : item_take(&text, " +", &word) && word_is_among(word, failed_words);
    return failed ? VERDICT_FAILED : VERDICT_MEASURED;
}

static void column_judge(const struct form *form, size_t column, enum verdict *verdicts)
{
    const struct column *cells = &form->rows.columns[column];
    struct span name = span_of(form->table->fields[column].name);
    if (form_uses(form, column) || column_type_is_array(cells->type) ||
        !(word_is_among(name, code_names) || word_is_among(name, state_names) ||
          (word_is_among(name, "jobid") && cells->type == COLUMN_TEXT)))
        return;
    struct buffer text = {0};
    for (size_t row = 0; row < form->rows.row_count; row++) {
        text.length = 0;
        if (!column_is_missing(cells, row))
            column_put_text(cells, row, &text);
        enum verdict verdict =
            text.length ? cell_judge(name, buffer_span(&text)) : VERDICT_MEASURED;
        verdicts[row] = MAX(verdicts[row], verdict);
    }
    buffer_free(&text);
}

void scale_failures_find(struct scale_job *job, const struct form *form)
{
    size_t rows = form->rows.row_count, counts[VERDICT_STEP + 1] = {0};
    enum verdict *verdicts = memory_new(rows, sizeof *verdicts);
    job->is_left_out = memory_new(rows, sizeof *job->is_left_out);
    /* Other programs' logs have their own rules for failures. */
    for (size_t column = 0; column < form->table->field_count && !form_has(form, ROLE_COMMAND);
         column++)
        column_judge(form, column, verdicts);
    for (size_t row = 0; row < rows; row++) {
        job->is_left_out[row] = verdicts[row] != VERDICT_MEASURED;
        counts[verdicts[row]]++;
    }
    free(verdicts);
    if (!counts[VERDICT_MEASURED])
        cli_fail("the input has no run that succeeded");
    if (counts[VERDICT_FAILED])
        cli_warn("%zu of %zu runs failed or have not ended, and are left out",
                 counts[VERDICT_FAILED], rows - counts[VERDICT_STEP]);
    job->incomplete |= counts[VERDICT_FAILED] > 0;
}
