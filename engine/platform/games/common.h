// Code that is the same for all four games, because it uses only names that
// they share. Include this file after the game's own headers.

#ifndef TF_GAMES_COMMON_H
#define TF_GAMES_COMMON_H

#include <stdlib.h>
#include <string.h>

#include "i_system.h"
#include "i_timer.h"
#include "m_misc.h"

#include "game.h"

extern boolean timingdemo;

// False for the demos behind the title screen, whose stats must not become
// tags.
static boolean IsGameInProgress(void)
{
    return usergame || singledemo || timingdemo;
}

// In a hosted match, this is also true of a player who is away.
static boolean HasPlayer(int seat)
{
    return playeringame[seat] || (I_IsHostedMatch() && players[seat].mo != NULL);
}

static boolean UserIsInLevel(void)
{
    return usergame && gamestate == GS_LEVEL;
}

boolean TF_IsPlayingAlone(void)
{
    return usergame && !netgame;
}

boolean TF_ShowsOnlyTheLevel(void)
{
    return gamestate == GS_LEVEL && !TF_MenuIsOpen();
}

boolean TF_IsAboutToLoad(void)
{
    return gameaction == ga_loadgame;
}

boolean TF_IsAboutToStartAnew(void)
{
    return gameaction == ga_newgame;
}

void TF_FitTurnsToDemos(void)
{
#ifdef TF_HAS_NO_LONGTICS
    extern boolean lowres_turn;

    lowres_turn = true;
#endif
}

boolean TF_CanBeContinued(void)
{
    const player_t *player = &players[consoleplayer];

    return TF_IsPlayingAlone() && UserIsInLevel() && gameaction == ga_nothing
        && player->playerstate == PST_LIVE && player->health > 0;
}

// The current map's name, padded with zeros to the longest description field.
// Pass episode 0 for a game that has none.
static char *MapName(int episode)
{
    static char name[32];

    memset(name, 0, sizeof(name));
    if (episode > 0)
    {
        M_snprintf(name, sizeof(name), "E%dM%d", episode, gamemap);
    }
    else
    {
        M_snprintf(name, sizeof(name), "MAP%02d", gamemap);
    }
    return name;
}

// Returns the player whose stats the game should add, or NULL if there is none.
static player_t *ReadCommonStats(tf_stats_t *stats)
{
    player_t *player = &players[consoleplayer];

    stats->paused = TF_EngineIsPaused();
    stats->netgame = netgame;
    stats->net_players = 0;
    for (int i = 0; netgame && i < MAXPLAYERS; ++i)
    {
        stats->net_players += HasPlayer(i);
    }

    if (!IsGameInProgress() || !HasPlayer(consoleplayer))
    {
        stats->in_level = stats->dead = false;
        return NULL;
    }
    stats->in_level = gamestate == GS_LEVEL;
    stats->dead = player->playerstate == PST_DEAD;
    stats->health = player->health > 0 ? player->health : 0;
    stats->weapon = player->readyweapon;
    stats->kills = player->killcount;
    stats->map = gamemap;
    stats->level_seconds = leveltime / TICRATE;
    return player;
}

// Heretic and Hexen store suicides as negative frags. Doom and Strife store a
// positive count, which has to be subtracted.
static int CountFrags(const player_t *player)
{
    int frags = 0;

    for (int i = 0; i < MAXPLAYERS; ++i)
    {
        frags += player == &players[i] ? -abs(player->frags[i]) : player->frags[i];
    }
    return frags;
}

#endif
