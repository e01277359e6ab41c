/* Notices input that was meant for a run which does not send its stdin. */
#pragma once

/* Call it after such a run, with the program's arguments. It reads nothing from stdin. */
void unsent_warn(char *const *arguments);
