/* Any bytes as the name of a column, an amount and a list of Slurm's resources. */
#include <assert.h>

#include "cmd/place/job.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span text = {(const char *)bytes, length};
    struct amount amount;
    if (place_amount_parse(text, (struct decimal_marks){0}, &amount))
        assert(!amount.in_bytes || amount.has_unit);
    place_tres_find(text, "gpu");
    place_tres_find(text, "mem");
    assert(place_gpu_model(text).length <= length);

    char *name = memory_copy(text.data, length);
    struct meaning meaning = meaning_of(name);
    assert(strlen(meaning.resource) < sizeof meaning.resource);
    assert(!meaning.is_resource || !meaning.is_percent);
    free(name);
    return 0;
}
