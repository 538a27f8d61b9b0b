// Makes the objects of a plant map follow their inputs. Include this file after
// plant_objects.h.
//
// Nothing here has a state of its own. Each tic moves the level towards the
// inputs, so saves, snapshots and replays need nothing new.

#define MOVER_SPEED (4 * FRACUNIT)
// This thrust balances the floor's friction at four units a tic.
#define CONVEYOR_THRUST (4 * (FRACUNIT - 0xe800) / TF_FULL)
#define DARKEST_LIGHT 80
#define CORPSE_TICS (5 * TICRATE)

// An alarm's monster has this type in its spawn point, which saves keep. That
// point's x is the alarm's object, and its y counts the tics since the death.
#define ALARM_MONSTER 0x7a61

static sector_t *PlantSector(const plant_object_t *object, int part)
{
    return &sectors[plant_parts[object->first_part + part]];
}

// Moves a floor or a ceiling one step, unless something would then not fit.
static void MovePlane(sector_t *sector, fixed_t *plane, int target)
{
    fixed_t before = *plane, step = target * FRACUNIT - before;
    // A door is not held shut by what it could not crush anyway.
    boolean makes_room = (step > 0) == (plane == &sector->ceilingheight);

    if (step == 0)
    {
        return;
    }
    *plane += step > MOVER_SPEED ? MOVER_SPEED : step < -MOVER_SPEED ? -MOVER_SPEED : step;
    if (P_ChangeSector(sector, false) && !makes_room)
    {
        *plane = before;
        P_ChangeSector(sector, false);
    }
}

static void Convey(const plant_object_t *object, const sector_t *sector, int speed)
{
    for (mobj_t *thing = sector->thinglist; thing != NULL; thing = thing->snext)
    {
        if (thing->z <= sector->floorheight && thing->flags & MF_SHOOTABLE)
        {
            thing->momx += object->x * speed * CONVEYOR_THRUST / 256;
            thing->momy += object->y * speed * CONVEYOR_THRUST / 256;
        }
    }
}

// The belt's flats show it two units apart, along each of the two axes.
static int BeltFrame(const plant_object_t *object, int speed)
{
    boolean runs_north = abs(object->y) > abs(object->x);

    // At full speed the ribs would seem to stand still, so they move at half of it.
    return runs_north * 8 + (leveltime % (8 * TF_FULL) * speed / TF_FULL & 7);
}

// Sets the texture that an object shows to the sectors around it.
static void PaintSides(const sector_t *sector, boolean is_door, int texture)
{
    for (int i = 0; i < sector->linecount && texture > 0; ++i)
    {
        const line_t *line = sector->lines[i];

        if (line->backsector != NULL)
        {
            side_t *outside = &sides[line->sidenum[line->frontsector == sector]];

            *(is_door ? &outside->toptexture : &outside->bottomtexture) = texture;
        }
    }
}

static void RunPart(const plant_object_t *object, const tf_plant_input_t *input, sector_t *sector)
{
    boolean is_good = input->quality == TF_GOOD, is_bad = input->quality == TF_BAD;
    boolean is_flash = (leveltime & 16) != 0;
    int value = input->value, flat = FindFlat(object->flat);
    int texture = R_CheckTextureNumForName((char *) object->texture);

    if (object->kind == LIGHT)
    {
        sector->lightlevel = is_good ? DARKEST_LIGHT + value * (255 - DARKEST_LIGHT) / TF_FULL
                           : is_bad && is_flash ? 144 : 224;
        sector->ceilingpic = is_bad || flat < 0 ? bad_flat : flat;
        return;
    }
    // A door that a player has opened finishes its own movement first. A door
    // with bad quality is shut, so that its stripes are seen.
    if (object->kind == DOOR && input->quality != TF_UNBOUND && sector->specialdata == NULL)
    {
        MovePlane(sector, &sector->ceilingheight, value > 0 ? object->high : object->low);
    }
    else if (object->kind == LEVEL && is_good)
    {
        MovePlane(sector, &sector->floorheight,
                  object->low + (object->high - object->low) * value / TF_FULL);
    }
    else if (object->kind == CONVEYOR)
    {
        Convey(object, sector, value);
        flat += BeltFrame(object, value);
    }
    else if (object->kind == ALARM && value > 0)
    {
        texture = R_CheckTextureNumForName(is_flash ? "REDWALL" : "FIREWALL");
        flat = FindFlat("FLOOR1_7");
    }
    sector->floorpic = is_bad || flat < 0 || flat > lastflat - firstflat ? bad_flat : flat;
    PaintSides(sector, object->kind == DOOR, is_bad ? tf_bad_texture : texture);
}

static void SpawnFog(const mobj_t *thing)
{
    S_StartSound(P_SpawnMobj(thing->x, thing->y, thing->z, MT_TFOG), sfx_telept);
}

// A monster that something is in the way of comes in a later tic.
static void SpawnAlarmMonster(int index)
{
    const plant_object_t *object = &plant_objects[index];
    mobj_t *monster = P_SpawnMobj(object->x * FRACUNIT, object->y * FRACUNIT, ONFLOORZ,
                                  object->low ? MT_SERGEANT : MT_TROOP);

    if (!P_CheckPosition(monster, monster->x, monster->y))
    {
        P_RemoveMobj(monster);
        return;
    }
    monster->z = monster->floorz = tmfloorz;
    monster->spawnpoint = (mapthing_t){.x = index, .type = ALARM_MONSTER};
    ++totalkills;
    SpawnFog(monster);
}

// Killing an alarm's monster changes nothing in the plant, so another comes.
// With bad quality, a monster neither comes nor goes.
static void RunAlarmMonsters(void)
{
    byte has_monster[TF_MAX_PLANT_OBJECTS] = {0};

    for (thinker_t *it = thinkercap.next; it != &thinkercap; it = it->next)
    {
        mobj_t *monster = (mobj_t *) it;
        int index;

        if (!IsThing(it) || monster->spawnpoint.type != ALARM_MONSTER)
        {
            continue;
        }
        index = (uint16_t) monster->spawnpoint.x % TF_MAX_PLANT_OBJECTS;
        if (monster->health <= 0 ? ++monster->spawnpoint.y < CORPSE_TICS
          : tf_plant_inputs[index].value > 0 || tf_plant_inputs[index].quality == TF_BAD)
        {
            has_monster[index] = true;
            continue;
        }
        totalkills -= monster->health > 0;
        // Whatever has it as a target has to let go.
        monster->health = 0;
        SpawnFog(monster);
        P_RemoveMobj(monster);
    }
    for (int i = 0; i < plant_object_count; ++i)
    {
        if (plant_objects[i].kind == ALARM && plant_objects[i].low >= 0
         && tf_plant_inputs[i].value > 0 && !has_monster[i])
        {
            SpawnAlarmMonster(i);
        }
    }
}

static void ShowSign(const line_t *line, boolean is_shown)
{
    for (int i = 0; i < 2 && line->backsector != NULL; ++i)
    {
        sides[line->sidenum[i]].midtexture = is_shown ? tf_sign_texture : 0;
    }
}

void I_RunPlant(void)
{
    for (int i = 0; i < plant_object_count; ++i)
    {
        const plant_object_t *object = &plant_objects[i];

        for (int part = 0; part < object->part_count; ++part)
        {
            if (object->kind == SIGN)
            {
                ShowSign(&lines[plant_parts[object->first_part + part]],
                         tf_plant_inputs[i].quality != TF_UNBOUND);
            }
            else
            {
                RunPart(object, &tf_plant_inputs[i], PlantSector(object, part));
            }
        }
    }
    if (plant_object_count > 0)
    {
        RunAlarmMonsters();
    }
}

// Nobody in the game opens a door that has a tag. So that it traps no player,
// one who uses it from the far side is put out through it.
boolean I_UsePlantDoor(mobj_t *thing, const line_t *line)
{
    for (int i = 0; i < plant_object_count; ++i)
    {
        const plant_object_t *door = &plant_objects[i];
        fixed_t x = door->way_out_x * FRACUNIT, y = door->way_out_y * FRACUNIT;

        if (door->kind != DOOR || door->part_count == 0 || PlantSector(door, 0) != line->backsector
         || tf_plant_inputs[i].quality == TF_UNBOUND)
        {
            continue;
        }
        if (thing->player == NULL || tf_plant_inputs[i].value > 0)
        {
            return true;
        }
        if (((thing->x >> FRACBITS) - door->x) * (door->way_out_x - door->x)
          + ((thing->y >> FRACBITS) - door->y) * (door->way_out_y - door->y) >= 0)
        {
            thing->player->message = "THE PLANT KEEPS THIS DOOR SHUT";
        }
        else if (P_CheckPosition(thing, x, y) && P_TeleportMove(thing, x, y))
        {
            thing->z = thing->floorz;
            SpawnFog(thing);
        }
        return true;
    }
    return false;
}
