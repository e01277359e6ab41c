/* What a column's name says: the resource that it counts, and in which unit. */
#pragma once

#include "base/buffer.h"

enum { MEANING_LENGTH_MAX = 96 };

/* Which amount of a resource a name such as mem_free, cpu_used or memory_limit is about. */
enum amount_part { AMOUNT_PART_WHOLE, AMOUNT_PART_FREE, AMOUNT_PART_USED, AMOUNT_PART_MAX };

struct meaning {
    /* Equal for all spellings: "gpu" for gpus and num_gpu, "memory" for ReqMem and mem (GB). */
    char resource[MEANING_LENGTH_MAX];
    double unit;      /* in bytes, cores or devices; 0 if the name has none */
    bool is_resource; /* cpu, memory, gpu, gpu memory or disk */
    bool describes;   /* such as age, rack or price, which do not add up */
    bool is_percent;
    enum amount_part portion;
    bool is_tres; /* a list of Slurm's, such as gpu:a100:2 or cpu=4,mem=1G */
};

struct meaning meaning_of(const char *name);

static inline bool meaning_is(const struct meaning *meaning, const char *resource)
{
    return !meaning->is_percent && meaning->portion == AMOUNT_PART_WHOLE &&
           strcmp(meaning->resource, resource) == 0;
}

/* Whether a word is among those of a list with blanks between them, in any letter case. */
bool word_is_among(struct span word, const char *words);
/* Whether some word of a column's name is among them: type is a word of InstanceType. */
bool name_has_word(const char *name, const char *words);
/* Takes the text up to the next of those separators, without blanks around it. False at the end. */
bool item_take(struct span *text, const char *separators, struct span *item);
