/* The options of pdsh and clush that tbon-spawn lacks, and what takes their place. */
#pragma once

#define FOREIGN_LETTERS "ABCFGLMOPRVXimpsv"

/* Each exits with advice if it is given such an option: a letter of those, or a word as typed. */
void foreign_refuse_letter(int letter);
void foreign_refuse_word(const char *word);
/* Exits with advice if one of our options has a value that only their meaning of it explains. */
void foreign_refuse_value(int letter, const char *value);
