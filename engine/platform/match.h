// A hosted match: the gateway writes a log of frames, and every engine runs it.
// An engine plays one level, and the next level gets a new engine.

#ifndef TF_MATCH_H
#define TF_MATCH_H

#include <stdio.h>

#include "d_ticcmd.h"
#include "doomtype.h"

#define TF_MAX_SEATS 8

// Keep this in step with src/hosted/prediction.rs.
#define TF_MAX_VIEW_DELAY 8

typedef struct
{
    ticcmd_t ticcmd;
    // How many tics in the past the seat was drawing the other players.
    int view_delay;
} tf_command_t;

// A player's x, y, z and angle, or a difference between two such poses.
typedef int32_t tf_pose_t[4];

typedef enum
{
    TF_BETWEEN_TICS,
    TF_SILENT_TIC, // at the referee, or at a seat that is catching up
    TF_CONFIRMED_TIC,
    TF_PREDICTED_TIC,
} tf_tic_kind_t;

// Keep the numbers in step with `SeatChange` in src/hosted/log.rs.
typedef enum
{
    TF_JOIN,
    TF_JOIN_WITH_INVENTORY,
    TF_LEAVE,
    TF_STEP_AWAY,
    TF_RETURN,
} tf_seat_change_t;

// Keep the numbers in step with `Presence` in src/machine/hosted.rs.
typedef enum
{
    TF_ABSENT,
    TF_PLAYING,
    TF_AWAY,
} tf_presence_t;

// Keep the layout in step with `MatchState` in src/machine/hosted.rs.
typedef struct
{
    int32_t seats;
    int32_t presence[TF_MAX_SEATS];
    int32_t frags[TF_MAX_SEATS];
} tf_match_state_t;

// Returns a command's bytes as the log has them, until the next call.
const uint8_t *TF_PackCommand(const ticcmd_t *command);

void TF_SetTicKind(tf_tic_kind_t kind);

// Notes that the predicted tics are about to be run again.
void TF_RepeatSounds(void);

// Moves the players to where they are to be drawn, which spoils the simulation.
void TF_ArrangePicture(int own_seat, int view_delay);

// Each game defines the rest by including games/hosted_match.h.

// Finishes loading the level, and reads what the previous level has left in
// `carry_over`.
void TF_BeginMatchLevel(FILE *carry_over);

// `player_class` and `frags` are those of a player who joins.
void TF_ChangeSeat(int seat, tf_seat_change_t change, int player_class,
                   int frags);

// Runs one tic with each seat's command. Returns whether the players have
// reached the exit.
boolean TF_RunMatchTic(const tf_command_t *commands);

// Makes a command from the keys that are held at this seat.
void TF_BuildMatchCommand(ticcmd_t *command);

// Writes what the next level takes over. If the players `have_exited`, returns
// the game's next map as 256 * episode + map, or 0 at the end of the game.
int TF_FinishMatchLevel(FILE *carry_over, boolean have_exited);

void TF_ReadMatchState(tf_match_state_t *state);

// Makes the stats and the queries of the world those of this seat's player.
void TF_ObserveSeat(int seat);

// Makes the picture, the status bar and the sounds those of this seat's player.
void TF_ViewSeat(int seat);

// Returns false if the seat has no player in the world.
boolean TF_ReadPose(int seat, int tics_ago, tf_pose_t pose);

// Gives a player the pose and the looks that it had, plus `offset`.
void TF_ShowPlayer(int seat, int tics_ago, const tf_pose_t offset);

// Whether the origin of a sound is another player or a monster. What those will
// do is only a guess, so their sounds wait for the confirmed tic.
boolean TF_IsUnpredictable(const void *origin);

void TF_MoveAutomap(void);

#endif
