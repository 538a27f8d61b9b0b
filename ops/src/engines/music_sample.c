// Plays seeded random register writes on two chips: one with upstream's
// generator, and one with ours. Prints how many samples were loud, and how many
// differed.

#include "music_chip.c"

static opl3_chip theirs, ours;

static int Random(int bound)
{
    static uint32_t state = 1;

    state = state * 1664525 + 1013904223;
    return (state >> 8) % bound;
}

static void WriteAtRandom(int banks)
{
    static const int firsts[] = {0x20, 0x40, 0x60, 0x80, 0xe0, 0xa0, 0xb0, 0xb0, 0xc0, 0x00};
    const int first = firsts[Random(arrlen(firsts))];
    int address = Random(banks) * 0x100 + first + Random(first >= 0xa0 && first <= 0xc0 ? 14 : 22);
    int value = Random(256);

    if (address == 0xbd)
    {
        // No rhythm mode.
        value &= 0xc0;
    }
    OPL3_WriteRegBuffered(&theirs, address, value);
    OPL3_WriteRegBuffered(&ours, address, value);
}

int main(void)
{
    int loud = 0, different = 0;

    for (int round = 0; round < 4000; ++round)
    {
        const int count = 1 + Random(round % 3 ? TF_SAMPLES_PER_TIC : 8);
        tf_mix_t mix = {0};

        if (round % 500 == 0)
        {
            OPL3_Reset(&theirs, TF_SAMPLE_RATE);
            TF_ResetChip(&ours);
        }
        for (int writes = Random(12); writes > 0; --writes)
        {
            WriteAtRandom(round < 2000 ? 1 : 2);
        }
        TF_PlayChip(&ours, mix.left, mix.right, count);
        for (int i = 0; i < count; ++i)
        {
            Bit16s sample[2];

            OPL3_GenerateResampled(&theirs, sample);
            loud += abs(sample[0]) > 1000;
            different += mix.left[i] != sample[0] / 32768.0f || mix.right[i] != sample[1] / 32768.0f;
        }
    }
    printf("%d %d", loud, different);
}
