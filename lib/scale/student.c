/* Student's t distribution, from the finite series that whole degrees of freedom allow. */
#include "scale/student.h"

#include <math.h>

/* The probability that |T| is at most sqrt(freedom) tan(angle). */
static double share_within(double angle, size_t freedom)
{
    double squared = cos(angle) * cos(angle), term = freedom % 2 ? cos(angle) : 1, sum = 0;
    for (size_t k = 2 + freedom % 2; k <= freedom; k += 2) {
        sum += term;
        term *= squared * (double)(k - 1) / (double)k;
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_critical(double share, size_t freedom)
{
    double low = 0, high = M_PI_2;
    for (int halving = 0; halving < 60; halving++) {
        double middle = (low + high) / 2;
        *(share_within(middle, freedom) < share ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(high);
}
