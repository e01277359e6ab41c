/* Short numbers that are read two at a time, against the same read alone. */
#include "text/decimal_pair.h"

#include "base/hash.h"
#include "check.h"
#include "text/decimal.h"

enum { TRIALS = 300000, ROOM = 48, LENGTH_MAX = 9 };

/* What lies around the cell looks like numbers too. */
static struct span cell_random(char *room, uint64_t *random)
{
    static const char letters[] = "0001234567890123456789...--,+e/:\xb0\xae";
    for (size_t i = 0; i < ROOM; i++)
        room[i] = letters[random_below(random, sizeof letters - 1)];
    struct span cell = {room + ROOM / 2, random_below(random, LENGTH_MAX + 1)};
    room[ROOM / 2 + cell.length] = '\n';
    return cell;
}

int main(void)
{
    uint64_t random = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        char rooms[2][ROOM], point = trial % 8 ? '.' : ',';
        struct span one = cell_random(rooms[0], &random), other = cell_random(rooms[1], &random);
        double alone[2] = {0}, together[2];
        bool are_numbers =
            plain_float(one, point, &alone[0]) && plain_float(other, point, &alone[1]);
        bool paired = plain_pair(one, other, point, together);
        CHECK(!paired ||
                  (are_numbers && word_load((char *)&alone[0]) == word_load((char *)&together[0]) &&
                   word_load((char *)&alone[1]) == word_load((char *)&together[1])),
              "%.*s and %.*s are misread", (int)one.length, one.data, (int)other.length,
              other.data);
#ifdef __x86_64__
        CHECK(paired || !are_numbers || MAX(one.length, other.length) == LENGTH_MAX,
              "%.*s and %.*s are refused", (int)one.length, one.data, (int)other.length,
              other.data);
#endif
    }
    return 0;
}
