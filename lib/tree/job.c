/* What one stream runs, and on which leaves. */
#include "tree/job.h"

void job_encode(const struct job *job, uint32_t first, uint32_t end, struct buffer *out)
{
    const char *texts[] = {job->command,   job->reducer, job->down_filter,
                           job->directory, job->shell,   job->sudo_user};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_put_span(out, span_of(texts[i] ? texts[i] : ""));
    buffer_put_varint(out, job->flags);
    buffer_put_varint(out, job->sync.kind);
    buffer_put_double(out, job->sync.seconds);
    buffer_put_double(out, job->timeout);
    buffer_put_varint(out, job->at_once);
    buffer_put_varint(out, job->max_failures);
    rank_set_encode(&job->ok_exits, out);
    struct rank_set within = {0};
    rank_set_add_within(&within, &job->selected, first, end);
    rank_set_encode(&within, out);
    rank_set_free(&within);
    buffer_put_varint(out, job_rank(job, first));
    buffer_put_varint(out, job->size);
}

void job_decode(struct job *job, struct cursor *cursor)
{
    *job = (struct job){0};
    char **texts[] = {&job->command,   &job->reducer, &job->down_filter,
                      &job->directory, &job->shell,   &job->sudo_user};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = cursor_string(cursor);
    job->flags = (unsigned)cursor_bounded(cursor, UINT32_MAX);
    job->sync.kind = (enum sync_kind)cursor_bounded(cursor, SYNC_NONE);
    job->sync.seconds = cursor_double(cursor);
    job->timeout = cursor_double(cursor);
    job->at_once = (uint32_t)cursor_bounded(cursor, UINT32_MAX);
    job->max_failures = (uint32_t)cursor_bounded(cursor, UINT32_MAX);
    rank_set_decode(&job->ok_exits, cursor);
    rank_set_decode(&job->selected, cursor);
    job->selected_before = (uint32_t)cursor_bounded(cursor, UINT32_MAX);
    job->size = (uint32_t)cursor_bounded(cursor, UINT32_MAX);
}

void job_free(struct job *job)
{
    free(job->command);
    free(job->reducer);
    free(job->down_filter);
    free(job->directory);
    free(job->shell);
    free(job->sudo_user);
    rank_set_free(&job->ok_exits);
    rank_set_free(&job->selected);
}
