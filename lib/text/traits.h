/* What the text of a cell looks like, for comparing it with the others of its column. */
#pragma once

#include "base/buffer.h"

/* What a text is like, as a set of bits. */
enum trait {
    TRAIT_DIGIT = 1,
    TRAIT_PUNCTUATION = 2, /* as paths and addresses have */
    TRAIT_CAPITAL = 4,     /* at its start */
    TRAIT_ALL_CAPITALS = 8,
    TRAIT_UNDERSCORE = 16,
    TRAIT_LONG = 32, /* more than one character */
    TRAIT_HUMP = 64, /* a capital after a small letter, as in userId */
    TRAIT_BLANK = 128,
};

unsigned traits_of(struct span text);
/* Equal but for their digits, as web1 and web12 are. */
bool texts_are_akin(struct span a, struct span b);
/* A few words, and no path, address, setting, label or end of a sentence. It must not be empty. */
bool looks_like_name(struct span text, size_t column);
bool text_is_year(struct span text);
