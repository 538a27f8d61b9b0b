// Where the player is and what is around, for maps and for bots. Lengths are in
// the game's 16.16 fixed point. Include it after common.h and checksum.h, and
// keep the layouts in step with src/machine/watch.rs.

#include "host.h"

static mobj_t *Body(void)
{
    return SomeoneIsPlaying() && gamestate == GS_LEVEL
        ? players[consoleplayer].mo : NULL;
}

static const int32_t *Describe(const mobj_t *thing, boolean is_seen)
{
    static int32_t words[8];

    if (thing == NULL)
    {
        return NULL;
    }
    memcpy(words,
           (int32_t[]){thing->x, thing->y, thing->z, thing->angle, thing->momx,
                       thing->momy, thing->momz, is_seen},
           sizeof(words));
    return words;
}

TF_EXPORT("tf_position") const int32_t *TF_Position(void)
{
    return Describe(Body(), true);
}

// The nearest living enemy that is in sight, or else the nearest of all. Other
// players are enemies only in a deathmatch.
TF_EXPORT("tf_quarry") const int32_t *TF_Quarry(void)
{
    mobj_t *body = Body();
    const mobj_t *best = NULL;
    boolean is_best_seen = false;
    int least = 0;

    for (thinker_t *it = thinkercap.next; body && it != &thinkercap; it = it->next)
    {
        mobj_t *thing = (mobj_t *) it;
        boolean is_seen;
        int distance;

        if (!IsThing(it) || thing == body || thing->health <= 0
         || !(thing->player ? deathmatch : thing->flags & MF_COUNTKILL))
        {
            continue;
        }
        distance = P_AproxDistance((thing->x >> FRACBITS) - (body->x >> FRACBITS),
                                   (thing->y >> FRACBITS) - (body->y >> FRACBITS));
        if (is_best_seen && distance >= least)
        {
            continue;
        }
        is_seen = P_CheckSight(body, thing);
        if (best == NULL || is_seen || (!is_best_seen && distance < least))
        {
            best = thing;
            least = distance;
            is_best_seen = is_seen;
        }
    }
    return Describe(best, is_best_seen);
}

// One of the level's lines as it stands now, or NULL past the last.
TF_EXPORT("tf_line") const int32_t *TF_Line(int index)
{
    static int32_t words[10];
    const line_t *line;
    const sector_t *front, *back;

    if (Body() == NULL || index < 0 || index >= numlines)
    {
        return NULL;
    }
    line = &lines[index];
    front = line->frontsector;
    back = line->backsector != NULL ? line->backsector : front;
    memcpy(words,
           (int32_t[]){line->v1->x, line->v1->y, line->v2->x, line->v2->y,
                       front->floorheight, front->ceilingheight,
                       back->floorheight, back->ceilingheight,
                       line->backsector == NULL || (line->flags & ML_BLOCKING),
                       line->special},
           sizeof(words));
    return words;
}
