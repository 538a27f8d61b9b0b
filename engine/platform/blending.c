// Chooses where each player of a hosted match is drawn. The seat's own player
// is drawn as predicted, and the others a few tics in the past, where they are
// known to have been. If a correction moves a player, the picture gets there
// over a few tics.

#include <string.h>

#include "match.h"

// A larger correction is shown at once: 64 map units, or 45 degrees.
static const tf_pose_t max_offset = {64 << 16, 64 << 16, 64 << 16, 1 << 29};

// For each seat: the pose in the last picture before its offset was added, and
// that offset.
static tf_pose_t last_poses[TF_MAX_SEATS], offsets[TF_MAX_SEATS];

static void Blend(int seat, int tics_ago)
{
    tf_pose_t before, now;
    int32_t *last = last_poses[seat], *offset = offsets[seat];
    boolean is_small = true, has_moved;

    if (!TF_ReadPose(seat, tics_ago, now))
    {
        return;
    }
    TF_ReadPose(seat, tics_ago + 1, before);
    has_moved = memcmp(last, now, sizeof(now)) != 0;
    for (size_t i = 0; i < arrlen(now); ++i)
    {
        // Without a correction, the last picture showed the tic before this one.
        offset[i] += has_moved ? last[i] - before[i] : 0;
        is_small &= -max_offset[i] < offset[i] && offset[i] < max_offset[i];
        last[i] = now[i];
    }
    // Halving leaves a tenth of a correction after 100 ms.
    for (size_t i = 0; i < arrlen(now); ++i)
    {
        offset[i] = is_small ? offset[i] / 2 : 0;
    }
    TF_ShowPlayer(seat, tics_ago, offset);
}

void TF_ArrangePicture(int own_seat, int view_delay)
{
    for (int seat = 0; seat < TF_MAX_SEATS; ++seat)
    {
        Blend(seat, seat == own_seat ? 0 : view_delay);
    }
    TF_MoveAutomap();
}
