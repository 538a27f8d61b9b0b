// Runs upstream's OPL chip for a block of samples at a time, with the same
// result as its own generator. Within a block no register, tremolo or vibrato
// changes, so each operator runs by itself in a short loop.
//
// Rhythm mode is left out, because the games never use it.

#include "opl3.c"

#include "audio.h"
#include "doomtype.h"
#include "music_chip.h"

#define OPERATORS 36
// The tremolo changes at this interval.
#define BLOCK 64
#define SILENT 0x1ff
// The chip mixes each side before it has run the operators from these on.
#define FIRST_LATE_ON_LEFT 15
#define FIRST_LATE_ON_RIGHT 33
// From this rate on, an envelope may move at every sample.
#define FAST_RATE 12
#define WAVE_STEPS 1024
#define RESAMPLING_STEP (1 << RSM_FRAC)
#define RESAMPLING_PERIOD (TF_SAMPLE_RATE * RESAMPLING_STEP / 49716)

// The envelopes' clock at each sample of a block.
typedef struct
{
    int count;
    uint16_t first_timer;
    uint8_t state[BLOCK];
    uint8_t add[BLOCK];
    // For each `add`, a bit for each sample at which slow envelopes see it.
    uint64_t with_add[FAST_RATE + 3];
} block_clock_t;

// A point on a wave: its attenuation, and -1 if it is negative.
typedef struct
{
    uint16_t attenuation;
    int16_t sign;
} wave_point_t;

static wave_point_t waves[8][WAVE_STEPS];
// The amplitude for each sum of a wave's attenuation and an envelope's.
static int16_t amplitudes[0x1000 + 8 * (SILENT + 63 * 4 + 255 + 26) + 1];
// Each operator's last output before the block, and then those in it.
static int16_t outputs[OPERATORS][1 + BLOCK];

__attribute__((minsize)) static wave_point_t WavePoint(int wave, int phase)
{
    const boolean is_second_half = phase >= WAVE_STEPS / 2;
    const int angle = wave == 4 || wave == 5 ? phase * 2 : phase;
    // The doubled waves mirror the phase before they double it.
    const int mirror = !(angle & 0x100) ? 0 : angle == phase ? 0xff : 0xfe;
    const int sine = logsinrom[(angle ^ mirror) & 0xff];

    if (wave == 3 ? phase & 0x100 : is_second_half && (wave == 1 || wave == 4 || wave == 5))
    {
        return (wave_point_t){0x1000, 0};
    }
    if (wave >= 6)
    {
        return (wave_point_t){wave == 6 ? 0 : 8 * (is_second_half ? 0x3ff - phase : phase), -is_second_half};
    }
    return (wave_point_t){sine, -((wave == 0 || wave == 4) && (angle & 0x200))};
}

__attribute__((minsize)) void TF_ResetChip(opl3_chip *chip)
{
    OPL3_Reset(chip, TF_SAMPLE_RATE);
    for (int i = 0; i < 8 * WAVE_STEPS; ++i)
    {
        waves[i / WAVE_STEPS][i % WAVE_STEPS] = WavePoint(i / WAVE_STEPS, i % WAVE_STEPS);
    }
    for (size_t i = 0; i < arrlen(amplitudes); ++i)
    {
        amplitudes[i] = OPL3_EnvelopeCalcExp(i);
    }
}

// The samples at which an operator's envelope may take a step, as bits.
static uint64_t StepChances(const opl3_slot *slot, const block_clock_t *clock)
{
    const int setting = slot->eg_gen == envelope_gen_num_attack ? slot->reg_ar
                      : slot->eg_gen == envelope_gen_num_decay ? slot->reg_dr
                      : slot->eg_gen == envelope_gen_num_sustain && slot->reg_type ? 0
                      : slot->reg_rr;
    const int rate = setting + (slot->channel->ksv >> (slot->reg_ksr ? 2 : 4));

    if (setting == 0 || (slot->eg_rout == SILENT && slot->eg_gen != envelope_gen_num_attack))
    {
        return 0;
    }
    if (rate >= FAST_RATE)
    {
        return UINT64_MAX;
    }
    return clock->with_add[FAST_RATE - rate] | clock->with_add[FAST_RATE + 1 - rate]
         | clock->with_add[FAST_RATE + 2 - rate];
}

// Fills `levels`, and returns whether a note starts at the first sample. An
// envelope that stood still at one sample does so until its next chance of a step.
static boolean RunEnvelope(opl3_slot *slot, const block_clock_t *clock, uint16_t *levels)
{
    const boolean starts = slot->key && slot->eg_gen == envelope_gen_num_release;
    opl3_chip *chip = slot->chip;

    for (int i = 0; i < clock->count;)
    {
        const int level = slot->eg_rout;
        const int stage = slot->eg_gen;
        int next = i + 1;

        chip->timer = clock->first_timer + i;
        chip->eg_state = clock->state[i];
        chip->eg_add = clock->add[i];
        OPL3_EnvelopeCalc(slot);
        if (level == slot->eg_rout && stage == slot->eg_gen)
        {
            next += __builtin_ctzll(StepChances(slot, clock) >> i >> 1 | 1ull << (clock->count - next));
        }
#pragma clang loop unroll(disable) interleave(disable)
        for (const uint16_t attenuation = slot->eg_out * 8; i < next; ++i)
        {
            levels[i] = attenuation;
        }
    }
    return starts;
}

static uint32_t PhaseStep(const opl3_slot *slot)
{
    const opl3_channel *channel = slot->channel;
    const int position = slot->chip->vibpos;
    const int depth = slot->reg_vib && position % 4 != 0
                    ? channel->f_num >> 7 >> position % 2 >> slot->chip->vibshift : 0;
    const uint32_t frequency = channel->f_num + (position < 4 ? depth : -depth);

    return (frequency << channel->block) / 2 * mt[slot->reg_mult] / 2;
}

static inline int WaveSample(const wave_point_t *wave, uint32_t phase, int modulation, int level)
{
    const wave_point_t *point = &wave[((phase >> 9) + modulation) % WAVE_STEPS];

    return amplitudes[point->attenuation + level] ^ point->sign;
}

// The outputs of the operator that `out` points into.
static const int16_t *OutputsOf(const opl3_chip *chip, const Bit16s *out)
{
    return outputs[((const char *) out - (const char *) chip->slot) / sizeof(opl3_slot)];
}

static void RunOperator(opl3_slot *slot, const block_clock_t *clock)
{
    static const int16_t unmodulated[BLOCK];
    const wave_point_t *wave = waves[slot->reg_wf];
    const uint32_t step = PhaseStep(slot);
    const int count = clock->count;
    const boolean has_feedback = slot->mod == &slot->fbmod && slot->channel->fb != 0;
    const int feedback_shift = 9 - slot->channel->fb;
    const int16_t *modulation = slot->mod == &slot->fbmod || slot->mod == &slot->chip->zeromod
                              ? unmodulated : OutputsOf(slot->chip, slot->mod) + 1;
    int16_t *out = outputs[slot->slot_num];
    int last = slot->out, before_last = slot->prout;
    uint16_t levels[BLOCK];
    uint32_t phase = slot->pg_phase;
    // A note's first sample still has the old phase.
    uint32_t next_phase = (RunEnvelope(slot, clock, levels) ? 0 : phase) + step;

    out[0] = last;
#pragma clang loop unroll(disable) vectorize(disable)
    for (int i = 0; i < count; ++i)
    {
        const int shift = has_feedback ? (before_last + last) >> feedback_shift : modulation[i];

        before_last = last;
        out[1 + i] = last = WaveSample(wave, phase, shift, levels[i]);
        phase = next_phase;
        next_phase += step;
    }
    slot->pg_phase = phase;
    slot->prout = before_last;
    slot->out = last;
}

// Half of the operators are never used, unless the chip is in OPL3 mode.
static boolean IsUnused(const opl3_slot *slot)
{
    return !slot->key && !slot->pg_phase && !slot->channel->f_num && !slot->out && !slot->prout
        && slot->eg_rout == SILENT && slot->eg_gen == envelope_gen_num_release;
}

static void AdvanceEnvelopeClock(opl3_chip *chip, block_clock_t *clock)
{
    for (int i = 0; i < clock->count; ++i)
    {
        const int zeros = __builtin_ctz((uint32_t) chip->eg_timer | 1 << 13);

        clock->state[i] = chip->eg_state;
        clock->add[i] = chip->eg_add;
        clock->with_add[chip->eg_add] |= (uint64_t) chip->eg_state << i;
        chip->eg_add = zeros < 13 ? zeros + 1 : 0;
        if (chip->eg_state || chip->eg_timerrem)
        {
            chip->eg_timer = (chip->eg_timer + 1) % (1ull << 36);
            chip->eg_timerrem = chip->eg_timer == 0;
        }
        chip->eg_state = !chip->eg_state;
    }
}

static void AddOutputs(int32_t *side, const int16_t *out, int count)
{
#pragma clang loop unroll(disable) interleave(disable)
    for (int i = 0; i < count; ++i)
    {
        side[i] += out[i];
    }
}

// Adds `count` samples to each side. They must all be in one block.
static void RunBlock(opl3_chip *chip, int32_t *left, int32_t *right, int count)
{
    block_clock_t clock = {.count = count, .first_timer = chip->timer};
    uint64_t unused = 0;
    uint8_t state, add;

    AdvanceEnvelopeClock(chip, &clock);
    state = chip->eg_state;
    add = chip->eg_add;
    for (int i = 0; i < OPERATORS; ++i)
    {
        const opl3_slot *slot = &chip->slot[i];
        // An operator's modulator is three places before it.
        const boolean is_modulated = slot->mod != &slot->fbmod && slot->mod != &chip->zeromod && !(unused >> (i - 3) & 1);

        if (IsUnused(slot) && !is_modulated)
        {
            unused |= 1ull << i;
            memset(outputs[i], 0, sizeof(outputs[i]));
        }
        else
        {
            RunOperator(&chip->slot[i], &clock);
        }
    }
    chip->eg_state = state;
    chip->eg_add = add;
    chip->timer = clock.first_timer + count;

    for (size_t i = 0; i < 4 * arrlen(chip->channel); ++i)
    {
        const opl3_channel *channel = &chip->channel[i / 4];

        if (channel->out[i % 4] != &chip->zeromod)
        {
            const int16_t *out = OutputsOf(chip, channel->out[i % 4]);
            const int used_count = unused >> (out - outputs[0]) / (1 + BLOCK) & 1 ? 0 : count;

            AddOutputs(left, out + (out < outputs[FIRST_LATE_ON_LEFT]), channel->cha ? used_count : 0);
            AddOutputs(right, out + (out < outputs[FIRST_LATE_ON_RIGHT]), channel->chb ? used_count : 0);
        }
    }
}

static void AdvanceTremoloAndVibrato(opl3_chip *chip)
{
    chip->tremolopos = (chip->tremolopos + (chip->timer % BLOCK == 0)) % 210;
    chip->tremolo = (105 - abs(105 - chip->tremolopos)) >> chip->tremoloshift;
    chip->vibpos = (chip->vibpos + (chip->timer % 1024 == 0)) % 8;
}

static opl3_writebuf *NextWrite(opl3_chip *chip)
{
    opl3_writebuf *write = &chip->writebuf[chip->writebuf_cur];

    return write->reg & 0x200 ? write : NULL;
}

// Adds `total` samples at the chip's own rate to each side.
static void Run(opl3_chip *chip, int32_t *left, int32_t *right, int total)
{
    for (int done = 0, count; done < total; done += count)
    {
        const int tremolo = (105 - abs(105 - chip->tremolopos)) >> chip->tremoloshift;
        opl3_writebuf *write = NextWrite(chip);

        // A new depth of the tremolo applies one sample late.
        count = tremolo == chip->tremolo ? BLOCK - chip->timer % BLOCK : 1;
        count = count < total - done ? count : total - done;
        if (write != NULL && write->time < chip->writebuf_samplecnt + count)
        {
            count = write->time > chip->writebuf_samplecnt ? write->time - chip->writebuf_samplecnt + 1 : 1;
        }
        RunBlock(chip, left + done, right + done, count);
        AdvanceTremoloAndVibrato(chip);
        chip->writebuf_samplecnt += count;
        while ((write = NextWrite(chip)) != NULL && write->time < chip->writebuf_samplecnt)
        {
            write->reg &= 0x1ff;
            OPL3_WriteReg(chip, write->reg, write->data);
            chip->writebuf_cur = (chip->writebuf_cur + 1) % OPL_WRITEBUF_SIZE;
        }
    }
}

void TF_PlayChip(opl3_chip *chip, float *left, float *right, int count)
{
    // Each side starts with the last two samples. The right has one more, as it is a sample late.
    int32_t sides[2][3 + 2 * TF_SAMPLES_PER_TIC];
    const int needed = (chip->samplecnt + (count - 1) * RESAMPLING_STEP) / RESAMPLING_PERIOD;

    memset(sides[0], 0, (3 + needed) * sizeof(int32_t));
    memset(sides[1], 0, (3 + needed) * sizeof(int32_t));
    sides[1][2] = chip->mixbuff[1];
    Run(chip, &sides[0][2], &sides[1][3], needed);
    chip->mixbuff[1] = sides[1][2 + needed];

    for (int side = 0; side < 2; ++side)
    {
        int32_t *samples = sides[side];
        float *mix = side == 0 ? left : right;

        samples[0] = chip->oldsamples[side];
        samples[1] = chip->samples[side];
#pragma clang loop unroll(disable) vectorize(disable)
        for (int i = 0; i < count; ++i)
        {
            const uint32_t position = chip->samplecnt + i * RESAMPLING_STEP;
            const int32_t *pair = &samples[position / RESAMPLING_PERIOD];
            const int part = position % RESAMPLING_PERIOD;
            const int sum = OPL3_ClipSample(pair[0]) * (RESAMPLING_PERIOD - part) + OPL3_ClipSample(pair[1]) * part;

            mix[i] += sum / RESAMPLING_PERIOD / 32768.0f;
        }
        chip->oldsamples[side] = OPL3_ClipSample(samples[needed]);
        chip->samples[side] = OPL3_ClipSample(samples[needed + 1]);
    }
    chip->samplecnt += count * RESAMPLING_STEP - needed * RESAMPLING_PERIOD;
}
