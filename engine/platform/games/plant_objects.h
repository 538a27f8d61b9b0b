// Finds the objects of a plant map, in the lump that gateway/maps writes after
// the map's own. Anybody can make a WAD, so every number in it is checked.

#include "plant_inputs.h"

enum { DOOR, LIGHT, LEVEL, CONVEYOR, SIGN, ALARM };

// `ObjectRecord` in gateway/maps/src/level/objects.rs describes the fields.
typedef struct
{
    int16_t kind;
    uint16_t first_part, part_count;
    int16_t low, high, x, y, way_out_x, way_out_y;
    char texture[8], flat[8];
} plant_object_t;

// The renderer asks for the columns of these two, which no plant map has. In
// any other map both are -1.
int tf_sign_texture = -1, tf_bad_texture = -1;

extern int lastflat;

static const plant_object_t *plant_objects;
static const uint16_t *plant_parts;
static int plant_object_count, bad_flat;

// The object of each sign, from 1.
static uint16_t sign_objects[TF_MAX_SIGNS + 1];

// Returns -1 if there is no such flat.
static int FindFlat(const char *name)
{
    int lump = W_CheckNumForName((char *) name);

    return lump >= firstflat && lump <= lastflat ? lump - firstflat : -1;
}

static boolean HasValidParts(const plant_object_t *object, int part_count)
{
    for (int i = object->first_part; i < object->first_part + object->part_count; ++i)
    {
        if (i >= part_count || plant_parts[i] >= (object->kind == SIGN ? numlines : numsectors))
        {
            return false;
        }
    }
    return true;
}

void I_OnLevelLoaded(int map_lump)
{
    int lump = map_lump + ML_BLOCKMAP + 1, count, part_count, signs = 0;
    const uint16_t *words;

    plant_object_count = 0;
    tf_sign_texture = tf_bad_texture = -1;
    if (lump != W_CheckNumForName("TFPLANT") || W_LumpLength(lump) < 2)
    {
        return;
    }
    words = W_CacheLumpNum(lump, PU_STATIC);
    count = words[0];
    plant_objects = (const plant_object_t *) (words + 1);
    plant_parts = (const uint16_t *) (plant_objects + count);
    part_count = (W_LumpLength(lump) - 2 - count * (int) sizeof(plant_object_t)) / 2;
    bad_flat = FindFlat("TFBAD");
    for (int i = 0; i < count || bad_flat < 0; ++i)
    {
        if (count > TF_MAX_PLANT_OBJECTS || part_count < 0 || bad_flat < 0
         || !HasValidParts(&plant_objects[i], part_count))
        {
            I_Error("The plant map is damaged; build it again.");
        }
        if (plant_objects[i].kind == SIGN && plant_objects[i].part_count > 0
         && signs < TF_MAX_SIGNS)
        {
            sign_objects[++signs] = i;
        }
    }
    plant_object_count = count;
    tf_sign_texture = R_TextureNumForName("MIDSPACE");
    tf_bad_texture = R_TextureNumForName("SP_FACE1");
}
