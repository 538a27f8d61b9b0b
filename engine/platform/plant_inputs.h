// What the tags say about the objects of a plant map. src/plant.rs has the
// format in which that arrives; keep the numbers here in step with it.

#ifndef TF_PLANT_INPUTS_H
#define TF_PLANT_INPUTS_H

#include "doomtype.h"

#define TF_MAX_PLANT_OBJECTS 1000
#define TF_MAX_SIGNS 250
#define TF_SIGN_WIDTH 128
#define TF_SIGN_HEIGHT 32
#define TF_SIGN_LINES 3
#define TF_SIGN_COLUMNS 16
#define TF_FULL 256

enum { TF_UNBOUND, TF_GOOD, TF_BAD, TF_FIRST_LINE };

typedef struct
{
    int16_t quality, value;
    char lines[TF_SIGN_LINES][TF_SIGN_COLUMNS + 1];
} tf_plant_input_t;

// A prediction never changes these, so they are not in a match's snapshot.
extern tf_plant_input_t tf_plant_inputs[TF_MAX_PLANT_OBJECTS];
extern boolean tf_has_plant_inputs;

void TF_ApplyPlantInputs(const uint8_t *batch, int length);

#endif
