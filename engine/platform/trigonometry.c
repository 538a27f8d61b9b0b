// Restores upstream's trigonometric tables. The build stores their second
// differences, which compress to a small part of what the values do.

#include "tables.h"

static void SumTwice(uint32_t *table, size_t length)
{
    uint32_t slope = 0;
    uint32_t value = 0;

    for (size_t i = 0; i < length; ++i)
    {
        slope += table[i];
        value += slope;
        table[i] = value;
    }
}

__attribute__((constructor)) static void RestoreTables(void)
{
    SumTwice((uint32_t *) finetangent, arrlen(finetangent));
    SumTwice((uint32_t *) finesine, arrlen(finesine));
    SumTwice(tantoangle, arrlen(tantoangle));
}
