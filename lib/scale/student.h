/* Student's t distribution. */
#ifndef SCALE_STUDENT_H
#define SCALE_STUDENT_H

#include <stddef.h>

/* The t for which -t to t holds that share of the distribution; `freedom` is at least 1. */
double student_reach(double share, size_t freedom);

#endif
