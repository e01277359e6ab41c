/* Prints how many threads a program would use. */
#include <stdio.h>

#include "base/threads.h"

int main(void)
{
    printf("%u\n", threads_count());
    return 0;
}
