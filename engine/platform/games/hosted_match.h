// The seats and the tics of a hosted match. This takes the place of G_Ticker,
// which also serves menus, demos, saves and lockstep. Include this file after
// common.h, checksum.h and game_events.h.

#include "d_loop.h"
#include "i_video.h"
#include "w_wad.h"

#include "match.h"
#include "player_bodies.h"
#include "player_trails.h"
#include "rollback.h"

// A game that has no episodes defines this as 1.
#ifndef TF_EPISODE
#define TF_EPISODE gameepisode
#endif

// Each game defines these.
static int SeatCount(void);
// The fastest that a keyboard can make this player move.
static int MaxMove(const player_t *player);
// Sets up what the game keeps outside player_t for a player who joins.
static void PrepareSeat(int seat, int player_class);
// Animates the status bar and the messages.
static void RunDisplayTic(void);
// Makes the status bar that of the console player.
static void RestartStatusBar(void);
// The last step of loading a level, after the players' part of `carry_over`.
static void ReadCarriedWorld(FILE *carry_over);
// Does to the players what an exit does, and sets gamemap to the next map.
// Returns false at the end of the game.
static boolean LeaveLevel(boolean have_exited);
static void WriteCarriedWorld(FILE *carry_over);

void G_DoReborn(int player);
void P_SpawnPlayer(mapthing_t *start);
void P_Ticker(void);
extern loop_interface_t *loop_interface;
int P_Random(void);

typedef struct
{
    tf_presence_t presence;
    boolean is_hidden;
    hidden_body_t body;
    // The body of the seat's previous player, at which missiles and monsters
    // may still point.
    mobj_t *former_body;
    boolean has_inventory;
    player_t inventory; // from the previous level
} seat_t;

static seat_t seats[MAXPLAYERS];

boolean I_IsFromAbsentPlayer(const mobj_t *source)
{
    for (int i = 0; source != NULL && i < MAXPLAYERS; ++i)
    {
        if (source == seats[i].former_body
         || (source == players[i].mo && seats[i].presence == TF_AWAY))
        {
            return true;
        }
    }
    return false;
}

// The games read past a REJECT lump that is too short, into memory that differs
// between the seats.
static void PadRejectTable(void)
{
    int lump = W_GetNumForName(CurrentMapName()) + ML_REJECT;
    int needed = (numsectors * numsectors + 7) / 8;

    if (W_LumpLength(lump) < needed)
    {
        rejectmatrix = memcpy(I_AllocateLevelMemory(needed), rejectmatrix,
                              W_LumpLength(lump));
    }
}

void TF_BeginMatchLevel(FILE *carry_over)
{
    for (int seat = 0; seat < MAXPLAYERS; ++seat)
    {
        char *fields = (char *) &seats[seat].inventory;

        seats[seat].has_inventory = fgetc(carry_over) == 1;
        for (const field_t *it = InventoryFields();
             seats[seat].has_inventory && it->size != 0; ++it)
        {
            fread(fields + it->offset, it->size, 1, carry_over);
        }
    }
    ReadCarriedWorld(carry_over);
    PadRejectTable();
    CompleteStarts();
}

static boolean IsNearAPlayer(const mapthing_t *start)
{
    for (int seat = 0; seat < MAXPLAYERS; ++seat)
    {
        const mobj_t *body = players[seat].mo;

        if (body != NULL && P_AproxDistance((body->x >> FRACBITS) - start->x,
                                            (body->y >> FRACBITS) - start->y) < 256)
        {
            return true;
        }
    }
    return false;
}

// A random start, and one that has nobody near it if there is such a start.
static mapthing_t ChooseDeathmatchStart(void)
{
    int count = deathmatch_p - deathmatchstarts, index = P_Random();

    for (int left = count; left > 0 && IsNearAPlayer(&deathmatchstarts[index % count]); --left)
    {
        ++index;
    }
    return deathmatchstarts[index % count];
}

static void Join(int seat, int player_class, int frags, boolean with_inventory)
{
    player_t *player = &players[seat];
    mapthing_t start = deathmatch ? ChooseDeathmatchStart() : CoopStarts()[seat];

    *player = (player_t){.playerstate = PST_REBORN};
    // The games count frags by victim, so a score goes under any other seat.
    player->frags[(seat + 1) % SeatCount()] = frags;
    PrepareSeat(seat, player_class);
    start.type = seat + 1;
    P_SpawnPlayer(&start);
    if (with_inventory && seats[seat].has_inventory)
    {
        for (const field_t *it = InventoryFields(); it->size != 0; ++it)
        {
            memcpy((char *) player + it->offset,
                   (char *) &seats[seat].inventory + it->offset, it->size);
        }
        player->mo->health = player->health;
        P_SetupPsprites(player);
    }
    seats[seat].has_inventory = false;
    MakeRoomFor(player->mo);
    SpawnFogAt(player->mo);
}

// A corpse stays where it is.
static void HidePlayer(int seat)
{
    if (!seats[seat].is_hidden && players[seat].playerstate == PST_LIVE)
    {
        seats[seat].body = HideBody(players[seat].mo);
        seats[seat].is_hidden = true;
    }
}

static void Leave(int seat)
{
    HidePlayer(seat);
    if (seats[seat].is_hidden)
    {
        if (seats[seat].former_body != NULL)
        {
            P_RemoveMobj(seats[seat].former_body);
        }
        seats[seat].former_body = players[seat].mo;
        seats[seat].is_hidden = false;
    }
    players[seat].mo->player = NULL;
    players[seat].mo = NULL;
}

static void SetPresence(int seat, tf_presence_t presence)
{
    seats[seat].presence = presence;
    playeringame[seat] = presence == TF_PLAYING;
}

void TF_ChangeSeat(int seat, tf_seat_change_t change, int player_class, int frags)
{
    boolean is_join = change == TF_JOIN || change == TF_JOIN_WITH_INVENTORY;

    if (seat >= SeatCount() || is_join != (seats[seat].presence == TF_ABSENT))
    {
        return;
    }
    if (is_join)
    {
        SetPresence(seat, TF_PLAYING);
        Join(seat, player_class, frags, change == TF_JOIN_WITH_INVENTORY);
    }
    else if (change == TF_LEAVE)
    {
        SetPresence(seat, TF_ABSENT);
        Leave(seat);
    }
    else if (change == TF_STEP_AWAY)
    {
        SetPresence(seat, TF_AWAY);
        HidePlayer(seat);
    }
    else
    {
        SetPresence(seat, TF_PLAYING);
        if (seats[seat].is_hidden)
        {
            RestoreBody(players[seat].mo, seats[seat].body);
            seats[seat].is_hidden = false;
        }
    }
}

static signed char Clamp(int move, int limit)
{
    return move > limit ? limit : move < -limit ? -limit : move;
}

// Takes from a command what no keyboard could have made, and the buttons that
// would pause or save the game for everybody.
static ticcmd_t WithinLimits(ticcmd_t command, const player_t *player)
{
    command.forwardmove = Clamp(command.forwardmove, MaxMove(player));
    command.sidemove = Clamp(command.sidemove, MaxMove(player));
    if (command.buttons & BT_SPECIAL)
    {
        command.buttons = 0;
    }
    if ((command.buttons & BT_WEAPONMASK) >> BT_WEAPONSHIFT >= NUMWEAPONS)
    {
        command.buttons &= ~(BT_CHANGE | BT_WEAPONMASK);
    }
    return command;
}

static void Respawn(int seat)
{
    G_DoReborn(seat);
    MakeRoomFor(players[seat].mo);
}

boolean TF_RunMatchTic(const tf_command_t *commands)
{
    boolean has_players = false, has_exited;

    // A menu may have set these, at this seat only.
    gameaction = ga_nothing;
    paused = false;
    for (int seat = 0; seat < MAXPLAYERS; ++seat)
    {
        if (playeringame[seat])
        {
            has_players = true;
            if (players[seat].playerstate == PST_REBORN)
            {
                Respawn(seat);
            }
            players[seat].cmd = WithinLimits(commands[seat].ticcmd, &players[seat]);
            view_delays[seat] = commands[seat].view_delay;
        }
    }
    // With no player in the game, a monster would look for one for ever.
    if (!has_players)
    {
        return false;
    }
    P_Ticker();
    RecordTrails();
    // One player must not be able to end everybody's deathmatch.
    has_exited = gameaction == ga_completed && !deathmatch;
    if (!I_TicIsSilent() && players[consoleplayer].mo != NULL)
    {
        // Heretic's status bar draws on the simulation's random numbers.
        int random_index = prndindex;

        RunDisplayTic();
        prndindex = random_index;
    }
    return has_exited;
}

void TF_BuildMatchCommand(ticcmd_t *command)
{
    I_StartTic();
    loop_interface->ProcessEvents();
    loop_interface->RunMenu();
    loop_interface->BuildTiccmd(command, 0);
    if (command->buttons & BT_SPECIAL
     && (command->buttons & BT_SPECIALMASK) == BTS_SAVEGAME)
    {
        TF_ShowMessage("A NETGAME IS NOT SAVED");
    }
}

int TF_FinishMatchLevel(FILE *carry_over, boolean have_exited)
{
    boolean has_next_map;

    for (int seat = 0; seat < MAXPLAYERS; ++seat)
    {
        TF_ChangeSeat(seat, TF_RETURN, 0, 0);
        if (playeringame[seat] && players[seat].playerstate != PST_LIVE)
        {
            players[seat].playerstate = PST_REBORN;
            Respawn(seat);
        }
    }
    has_next_map = LeaveLevel(have_exited) && W_CheckNumForName(CurrentMapName()) >= 0;
    for (int seat = 0; seat < MAXPLAYERS; ++seat)
    {
        fputc(playeringame[seat], carry_over);
        for (const field_t *it = InventoryFields(); playeringame[seat] && it->size != 0; ++it)
        {
            fwrite((char *) &players[seat] + it->offset, it->size, 1, carry_over);
        }
    }
    WriteCarriedWorld(carry_over);
    return has_next_map ? 256 * TF_EPISODE + gamemap : 0;
}

void TF_ReadMatchState(tf_match_state_t *state)
{
    state->seats = SeatCount();
    for (int seat = 0; seat < MAXPLAYERS; ++seat)
    {
        state->presence[seat] = seats[seat].presence;
        state->frags[seat] = CountFrags(&players[seat]);
    }
}

void TF_ObserveSeat(int seat)
{
    consoleplayer = seat;
}

void TF_ViewSeat(int seat)
{
    consoleplayer = displayplayer = seat;
    RestartStatusBar();
}
