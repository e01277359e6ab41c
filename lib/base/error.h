/* A failure's description, which a library hands to its caller instead of printing it. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))

struct error {
    bool usage; /* the command line is at fault, not the data: exit 2 */
    char text[1024];
};

PRINTF_LIKE(3) void error_describe(struct error *error, bool usage, const char *format, ...);
PRINTF_LIKE(2) void error_describe_errno(struct error *error, const char *format, ...);
PRINTF_LIKE(2) void error_describe_place(struct error *error, const char *format, ...);

/* Each of these has the value -1, so that a function can return it. */
#define error_set(error, ...) (error_describe((error), false, __VA_ARGS__), -1)
#define error_usage(error, ...) (error_describe((error), true, __VA_ARGS__), -1)
/* "TEXT: what errno says". */
#define error_errno(error, ...) (error_describe_errno((error), __VA_ARGS__), -1)
/* Puts "TEXT: " before the description that the error already has. */
#define error_prefix(error, ...) (error_describe_place((error), __VA_ARGS__), -1)
