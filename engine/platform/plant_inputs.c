// Keeps the latest input for each object of a plant map. games/plant.h acts on
// them in the next tic.

#include <string.h>

#include "host.h"
#include "plant_inputs.h"

tf_plant_input_t tf_plant_inputs[TF_MAX_PLANT_OBJECTS];
boolean tf_has_plant_inputs;

static uint8_t buffer[256];

// The batch may come from a damaged log.
void TF_ApplyPlantInputs(const uint8_t *batch, int length)
{
    tf_has_plant_inputs = true;
    for (const uint8_t *end = batch + length; batch < end; batch += 1 + batch[0])
    {
        int size = batch[0] - 3, object, kind;

        if (size < 0 || size > TF_SIGN_COLUMNS || batch + batch[0] >= end)
        {
            return;
        }
        object = (batch[1] | batch[2] << 8) % TF_MAX_PLANT_OBJECTS;
        kind = batch[3];
        if (kind < TF_FIRST_LINE)
        {
            int value = size == 2 ? (int16_t) (batch[4] | batch[5] << 8) : 0;

            tf_plant_inputs[object].quality = kind;
            tf_plant_inputs[object].value = value % (TF_FULL + 1);
        }
        else if (kind < TF_FIRST_LINE + TF_SIGN_LINES)
        {
            char *line = tf_plant_inputs[object].lines[kind - TF_FIRST_LINE];

            memcpy(line, batch + 4, size);
            line[size] = '\0';
        }
    }
}

// Applies the first `length` bytes of the buffer, and returns that buffer.
TF_EXPORT("tf_plant_inputs") uint8_t *TF_PlantInputs(int length)
{
    if (length > 0)
    {
        TF_ApplyPlantInputs(buffer, length % sizeof(buffer));
    }
    return buffer;
}
