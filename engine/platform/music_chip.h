// A quicker way to run upstream's OPL chip.

#ifndef TF_MUSIC_CHIP_H
#define TF_MUSIC_CHIP_H

#include "opl3.h"

void TF_ResetChip(opl3_chip *chip);

// Adds the next `count` samples to each side: at least one, and at most a tic's.
void TF_PlayChip(opl3_chip *chip, float *left, float *right, int count);

#endif
