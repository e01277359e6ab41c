/* The check that the leaves of a wave agree on how to read text, and on what each column holds. */
#pragma once

#include "base/map.h"
#include "table/consumer.h"

/*
 * A reading says how an input read its text. It is a few claims, each an answer to a question such
 * as "what is column 2 called?". Two answers to one question conflict unless both are sure.
 */
enum claim_topic {
    CLAIM_HEADER = 1, /* the names in the header, or nothing if there is none */
    CLAIM_NAME,       /* the name of a column that the command gives by its number */
    CLAIM_DELIMITER,  /* whether a character that the text holds is its delimiter: "y" or "n" */
    CLAIM_POINT,      /* the decimal mark */
    CLAIM_ROWS,       /* the key of the JSON array that has the rows, or nothing for the objects */
    CLAIM_FULL_NAME,  /* the name of a column that the command gives by its first words */
    CLAIM_KEY,        /* nothing if some row has a key that was asked for, and else its name */
};

struct claim {
    enum claim_topic topic;
    uint32_t subject; /* the column's number, the character, or a hash of the words */
    struct span answer;
    bool sure;
};

/* All zeros is ready. */
struct agreement {
    struct map columns; /* by name in lower case */
    struct buffer key;
    uint64_t wave, batch;
    struct map questions; /* of all waves so far, since a text declares its reading once */
    struct buffer reading;
};

/*
 * Numbers agree with numbers, arrays with arrays and text with text; the error names both sides.
 * Only projected columns that have a value count. `retyped` says that the batch's writer changed
 * the types midway, as a column of text may.
 */
int agreement_check(struct agreement *agreement, const struct table *table,
                    const enum projection *projections, const struct batch *batch, bool retyped,
                    struct error *error);
/* Appends a claim to a reading. A long answer is cut short, with a hash of the whole. */
void claim_put(struct buffer *reading, struct claim claim);
/* Adds the reading of a text, or one that records have carried. A conflict is an error. */
int agreement_add_reading(struct agreement *agreement, struct span reading,
                          const struct origin *origin, struct error *error);
/* The same for only its claims about keys. */
int agreement_add_keys(struct agreement *agreement, struct span reading,
                       const struct origin *origin, struct error *error);
/* Notes whether an input had a key that was asked for. */
void agreement_note_key(struct agreement *agreement, const char *name, bool seen,
                        const struct origin *origin);
/* Fails if a key was asked for that no input has had. */
int agreement_check_keys(const struct agreement *agreement, struct error *error);
/* All the readings so far as one, with the same bytes in any order. It lasts until the next call.
 */
struct span agreement_reading(struct agreement *agreement);
/* Forgets the types seen so far, since each wave is checked by itself. */
void agreement_next_wave(struct agreement *agreement);
void agreement_free(struct agreement *agreement);
