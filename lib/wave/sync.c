/* When a node releases a wave. */
#include "wave/sync.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int sync_parse(const char *text, struct sync_policy *policy, struct error *error)
{
    static const char timeout[] = "timeout:";
    *policy = (struct sync_policy){SYNC_ALL, 0};
    if (strcmp(text, "all") == 0)
        return 0;
    if (strcmp(text, "none") == 0) {
        policy->kind = SYNC_NONE;
        return 0;
    }
    if (strncmp(text, timeout, strlen(timeout)) == 0) {
        char *end = NULL;
        *policy = (struct sync_policy){SYNC_TIMEOUT, strtod(text + strlen(timeout), &end) / 1000};
        if (*end == '\0' && policy->seconds > 0 && isfinite(policy->seconds))
            return 0;
    }
    return error_usage(error, "--sync takes all, timeout:MS or none, not '%s'", text);
}

double sync_deadline(const struct sync_policy *policy, double first_at, unsigned height)
{
    return policy->kind == SYNC_ALL ? INFINITY : first_at + policy->seconds * height;
}
