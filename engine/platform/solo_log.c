// Makes a single player's game a function of its input, and replays that input.
// src/recording/solo_log.rs has the format in which the input is stored.

#include <string.h>

#include "d_loop.h"
#include "i_system.h"
#include "net_io.h"

#include "game.h"
#include "host.h"
#include "match.h"
#include "plant_inputs.h"
#include "solo_log.h"

// Keep these in step with src/machine/solo.rs.
#define MAX_INPUTS 1024
enum { KEY_UP, KEY_DOWN, TURN, END_OF_TIC };
enum { HAS_CHEATED = 1, HAS_LOADED_SAVE = 2, HAS_PLANT_INPUTS = 4 };

// Some menus and dialogues change their state as they are drawn, within this
// many tics of opening or of a key.
#define MENU_SETTLING_TICS 35

static boolean is_solo, is_replay;
static int run_flags;
static ticcmd_t last_command;

// The inputs of the tics that a replay is to run next.
static tf_key_event_t inputs[MAX_INPUTS];
static int input_count, next_input;
static int last_change_tic;

extern boolean timingdemo;

// A timed demo is played to be compared with the native game, zone and all.
boolean TF_IsLoggedSoloGame(void)
{
    return is_solo && !timingdemo;
}

// Called before the first step, and again when a player takes a replay over.
// Returns where the host is to put a replay's inputs.
TF_EXPORT("tf_solo_open") tf_key_event_t *TF_SoloOpen(int replays)
{
    // Otherwise the clock would decide how far the keys are read ahead of the
    // tics that are run.
    singletics = true;
    is_solo = true;
    is_replay = replays;
    TF_SetTicKind(TF_BETWEEN_TICS);
    return inputs;
}

// Makes the next steps run the tics of the first `count` inputs. Unless they
// are `shown`, they start no sounds.
TF_EXPORT("tf_solo_feed") int TF_SoloFeed(int count, int shown)
{
    input_count = count;
    next_input = 0;
    TF_SetTicKind(shown ? TF_BETWEEN_TICS : TF_SILENT_TIC);
    return 0;
}

boolean TF_PollKey(tf_key_event_t *event)
{
    if (is_solo)
    {
        TF_FitTurnsToDemos();
    }
    if (!is_replay)
    {
        return TF_HostPollKey(event);
    }
    while (next_input < input_count)
    {
        *event = inputs[next_input++];
        if (event->down == END_OF_TIC)
        {
            break;
        }
        last_change_tic = gametic;
        if (event->down != TURN)
        {
            return true;
        }
        TF_Turn(event->key);
    }
    return false;
}

boolean I_SkipsFrame(void)
{
    static boolean was_plain;
    boolean is_plain;

    if (next_input == input_count)
    {
        return false;
    }
    is_plain = TF_ShowsOnlyTheLevel();
    if (is_plain != was_plain)
    {
        was_plain = is_plain;
        last_change_tic = gametic;
    }
    return is_plain || gametic - last_change_tic > MENU_SETTLING_TICS;
}

void I_OnCheat(void)
{
    run_flags |= HAS_CHEATED;
}

void I_BeforeTic(const ticcmd_t *commands)
{
    last_command = commands[0];
    if (TF_IsAboutToLoad())
    {
        run_flags |= HAS_LOADED_SAVE;
    }
    // Some cheats outlast a new game, so only the save is forgotten.
    else if (TF_IsAboutToStartAnew())
    {
        run_flags &= ~HAS_LOADED_SAVE;
    }
}

TF_EXPORT("tf_run_flags") int TF_RunFlags(void)
{
    return run_flags | (tf_has_plant_inputs ? HAS_PLANT_INPUTS : 0);
}

TF_EXPORT("tf_last_command") const uint8_t *TF_LastCommand(void)
{
    return TF_PackCommand(&last_command);
}
