// A ghost is a sprite that only the renderer knows of. A thing in the level
// would change the game. Include this file after game_events.h and
// world_queries.h.

// A nearer ghost would fill the screen.
#define MIN_GHOST_DISTANCE (48 * FRACUNIT)

#ifndef TF_GHOST_FLAG
#define TF_GHOST_FLAG MF_SHADOW
#endif

void R_ProjectSprite(mobj_t *thing);

// The tic of the level, and then the player's pose: x and y, z and the angle,
// and the sprite and its frame, each in 16 bits. Keep the layout in step with
// src/recording/ghost.rs.
TF_EXPORT("tf_pose") const int32_t *TF_Pose(void)
{
    static int32_t words[4];
    const mobj_t *body = LocalPlayerThing();

    if (body == NULL)
    {
        return NULL;
    }
    words[0] = leveltime - entry_time;
    words[1] = (body->x & 0xffff0000) | (uint32_t) body->y >> 16;
    words[2] = (body->z & 0xffff0000) | body->angle >> 16;
    words[3] = body->sprite << 16 | body->frame | FF_FULLBRIGHT;
    return words;
}

void I_AddGhostSprite(void)
{
    mobj_t ghost = {.x = tf_ghost_pose[0] & 0xffff0000,
                    .y = (uint32_t) tf_ghost_pose[0] << 16,
                    .z = tf_ghost_pose[1] & 0xffff0000,
                    .angle = (uint32_t) tf_ghost_pose[1] << 16,
                    .flags = TF_GHOST_FLAG};
    int sprite = tf_ghost_pose[2] >> 16, frame = tf_ghost_pose[2] & FF_FRAMEMASK;

    if (tf_ghost_pose[2] <= 0 || sprite >= numsprites || frame >= sprites[sprite].numframes
     || P_AproxDistance(ghost.x - viewx, ghost.y - viewy) < MIN_GHOST_DISTANCE)
    {
        return;
    }
    ghost.sprite = sprite;
    ghost.frame = frame | FF_FULLBRIGHT;
    ghost.subsector = R_PointInSubsector(ghost.x, ghost.y);
    R_ProjectSprite(&ghost);
}
