// Runs a hosted match's log, and predicts the tics that follow it.
// src/hosted/log.rs writes the log, and describes its format.

#include <string.h>

#include "d_loop.h"
#include "i_system.h"
#include "net_io.h"

#include "game.h"
#include "host.h"
#include "match.h"
#include "plant_inputs.h"
#include "snapshot.h"

extern boolean precache;

// Keep these in step with src/hosted/ and src/machine/hosted.rs.
#define REFEREE 255
#define COMMAND_BYTES 8
#define INPUT_BYTES (64 * 1024)
enum { RUNS = 1, HAS_CHECKSUM = 2, HAS_SEAT_CHANGES = 4, PLANT_INPUTS = 8 };
enum { CHECKSUM_DIFFERS = 1, HAS_EXITED = 2 };

static boolean is_match, has_exited;
// Whether the state is a prediction, and the log's state is in the snapshot.
static boolean is_ahead;
static int own_seat;
static FILE *level_file;

// Each seat's latest command. A frame has only the bytes that differ from it.
static uint8_t packed_commands[TF_MAX_SEATS][COMMAND_BYTES];

// The host puts whole frames here. A damaged frame may claim more content than
// it has, which the spare bytes absorb.
static uint8_t input[INPUT_BYTES + 2048];

boolean I_IsHostedMatch(void)
{
    return is_match;
}

boolean I_IsReferee(void)
{
    return is_match && own_seat == REFEREE;
}

// Called before the first step. Returns where the host is to put frames.
TF_EXPORT("tf_match_open") uint8_t *TF_MatchOpen(int seat)
{
    is_match = true;
    TF_SetTicKind(TF_SILENT_TIC);
    own_seat = seat;
    precache = !I_IsReferee();
    return input;
}

// The level is loaded with no players. They join through the log.
void I_GetMatchSettings(net_gamesettings_t *settings)
{
    if (!is_match)
    {
        return;
    }
    level_file = fopen("level", "rb");
    settings->episode = fgetc(level_file);
    settings->map = fgetc(level_file);
    settings->skill = fgetc(level_file) - 1;
    settings->deathmatch = fgetc(level_file);
    settings->nomonsters = settings->deathmatch != 0;
    settings->consoleplayer = I_IsReferee() ? 0 : own_seat;
    settings->num_players = 0;
}

// Called once the engine has reached its main loop.
TF_EXPORT("tf_match_begin") void TF_MatchBegin(void)
{
    TF_BeginMatchLevel(level_file);
    TF_SkipScreenWipe();
    fclose(level_file);
}

// Strife's two extra fields share their bytes with Heretic's and Hexen's.
static tf_command_t Unpack(const uint8_t *bytes)
{
    ticcmd_t ticcmd = {.forwardmove = bytes[0],
                       .sidemove = bytes[1],
                       .angleturn = bytes[2] | bytes[3] << 8,
                       .buttons = bytes[4],
                       .lookfly = bytes[5],
                       .buttons2 = bytes[5],
                       .arti = bytes[6],
                       .inventory = bytes[6]};

    return (tf_command_t){ticcmd, bytes[7] < TF_MAX_VIEW_DELAY ? bytes[7] : TF_MAX_VIEW_DELAY};
}

// The snapshot has the held keys and the player's messages too. So whatever is
// to last, including a key press, has to happen after this.
static void RollBack(void)
{
    if (is_ahead)
    {
        is_ahead = false;
        TF_RestoreSnapshot();
        TF_RepeatSounds();
    }
}

const uint8_t *TF_PackCommand(const ticcmd_t *command)
{
    static uint8_t bytes[COMMAND_BYTES];

    bytes[0] = command->forwardmove;
    bytes[1] = command->sidemove;
    bytes[2] = command->angleturn;
    bytes[3] = command->angleturn >> 8;
    bytes[4] = command->buttons;
    bytes[5] = command->lookfly | command->buttons2;
    bytes[6] = command->arti | command->inventory;
    return bytes;
}

TF_EXPORT("tf_match_command") const uint8_t *TF_MatchCommand(void)
{
    ticcmd_t command;

    RollBack();
    TF_BuildMatchCommand(&command);
    return TF_PackCommand(&command);
}

TF_EXPORT("tf_match_checksum") uint32_t TF_MatchChecksum(void)
{
    RollBack();
    return TF_HashSimulation();
}

// Returns whether the frame's checksum, if it has one, is the engine's.
static boolean RunFrame(const uint8_t *next)
{
    tf_command_t commands[TF_MAX_SEATS];
    int flags = *next++, changed_seats = *next++;
    uint32_t checksum;

    for (int left = flags & HAS_SEAT_CHANGES ? *next++ : 0; left > 0; --left)
    {
        TF_ChangeSeat(next[0], next[1], next[2], (int16_t) (next[3] | next[4] << 8));
        next += 5;
    }
    for (int seat = 0; seat < TF_MAX_SEATS; ++seat)
    {
        int changed_bytes = changed_seats >> seat & 1 ? *next++ : 0;

        for (int i = 0; changed_bytes >> i != 0; ++i)
        {
            if (changed_bytes >> i & 1)
            {
                packed_commands[seat][i] = *next++;
            }
        }
        commands[seat] = Unpack(packed_commands[seat]);
    }
    if (flags & RUNS && !has_exited)
    {
        has_exited = TF_RunMatchTic(commands);
    }
    ++gametic;
    memcpy(&checksum, next, sizeof(checksum));
    return !(flags & HAS_CHECKSUM) || checksum == TF_HashSimulation();
}

// Runs the frames in the first `length` bytes of the input. Unless they are
// `shown`, they start no sounds and do not animate the status bar.
TF_EXPORT("tf_match_run") int TF_MatchRun(int length, int shown)
{
    int outcome = 0;

    RollBack();
    TF_SetTicKind(shown ? TF_CONFIRMED_TIC : TF_SILENT_TIC);
    if (I_IsReferee())
    {
        TF_ObserveSeat(0);
    }
    for (int offset = 0; offset < length; offset += 1 + input[offset])
    {
        if (input[offset + 1] & PLANT_INPUTS)
        {
            TF_ApplyPlantInputs(&input[offset + 2], input[offset] - 1);
        }
        else if (!RunFrame(&input[offset + 1]))
        {
            outcome |= CHECKSUM_DIFFERS;
        }
    }
    TF_SetTicKind(I_IsReferee() ? TF_SILENT_TIC : TF_BETWEEN_TICS);
    return outcome | (has_exited ? HAS_EXITED : 0);
}

// Runs ahead of the log with the seat's first `count` commands in the input,
// and arranges the picture. The guess for the others is that they keep their
// speed. Returns how many tics were run, which is fewer at the level's exit.
TF_EXPORT("tf_match_predict") int TF_MatchPredict(int count, int view_delay)
{
    tf_command_t commands[TF_MAX_SEATS];
    boolean is_over = has_exited;
    int tics = 0;

    RollBack();
    TF_SaveSnapshot();
    is_ahead = true;
    for (int seat = 0; seat < TF_MAX_SEATS; ++seat)
    {
        const uint8_t *last = packed_commands[seat];

        commands[seat] = Unpack((uint8_t[COMMAND_BYTES]){last[0], last[1], [7] = last[7]});
    }
    TF_SetTicKind(TF_PREDICTED_TIC);
    for (; tics < count && !is_over; ++tics, ++gametic)
    {
        commands[own_seat] = Unpack(&input[tics * COMMAND_BYTES]);
        is_over = TF_RunMatchTic(commands);
    }
    TF_SetTicKind(TF_BETWEEN_TICS);
    TF_ArrangePicture(own_seat, view_delay);
    return tics;
}

TF_EXPORT("tf_match_state") const tf_match_state_t *TF_MatchState(void)
{
    static tf_match_state_t state;

    TF_ReadMatchState(&state);
    return &state;
}

TF_EXPORT("tf_match_observe") void TF_MatchObserve(int seat)
{
    TF_ObserveSeat(seat);
}

// Makes a watcher's engine show this seat.
TF_EXPORT("tf_match_view") void TF_MatchView(int seat)
{
    own_seat = seat;
    TF_ViewSeat(seat);
}

// Only the referee calls this, and it runs no frame afterwards.
TF_EXPORT("tf_match_finish") int TF_MatchFinish(void)
{
    FILE *carry_over = fopen("tmp/carry-over", "wb");
    int next_map = TF_FinishMatchLevel(carry_over, has_exited);

    fclose(carry_over);
    return next_map;
}
