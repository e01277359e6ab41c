/* What a program that writes records owes to the pipeline or tree that it is part of. */
#pragma once

#include "cli/tables.h"

enum pipeline_role {
    ROLE_WRITER,
    ROLE_REDUCER, /* above the leaves of a tree, it takes nothing but its own state */
};

/*
 * Call this first in main, with the tables of the program's result. If the program then fails
 * while its stdout is for records, it leaves there a stream that no reader takes for whole.
 */
void role_start(const struct tables *tables, enum pipeline_role role);
/* Whether these tables write the records of a reducer above the leaves. */
bool role_repeats(const struct tables *tables);

/* Whether these tables write records within a tree, at any level. */
bool role_is_part(const struct tables *tables);

/* The rest is for cli/tables.c. */

/* Under tbon-spawn's check of a reducer, ends the program before it reads or writes anything. */
void role_end_check(const struct tables *tables);
/* Says that the output of these tables is open, or will never be. */
void role_on_output(const struct tables *tables);
/* Whether these tables are a reducer's, above the leaves. */
bool role_needs_state(const struct tables *tables);
/* Refuses the result of that maker there; NULL stands for text. Returns -1. */
int role_refuse(const char *maker, struct error *error);
