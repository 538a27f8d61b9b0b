// The interface that each game implements for the platform layer. Each game has
// its own file in games/, because their headers cannot be included together.

#ifndef TF_GAME_H
#define TF_GAME_H

#include "doomtype.h"

// Keep the order in step with `Stat` in src/stats.rs; a test compares them.
typedef struct
{
    int32_t health;
    int32_t armor;
    int32_t ammo;
    int32_t weapon;
    int32_t frags;
    int32_t dead;
    int32_t kills;
    int32_t items;
    int32_t secrets;
    int32_t total_kills;
    int32_t total_items;
    int32_t total_secrets;
    int32_t episode;
    int32_t map;
    int32_t level_seconds;
    int32_t in_level;
    int32_t player_class;
    int32_t gold;
    int32_t quest_flags;
    int32_t netgame;
    int32_t in_lobby;
    int32_t net_players;
    int32_t rtt_ms;
    int32_t paused;
} tf_stats_t;

// The ammunition of a weapon that needs none.
#define TF_NO_AMMO (-1)

void TF_ReadStats(tf_stats_t *stats);

// Whether keys steer the player, rather than a menu, a chat line or a demo.
boolean TF_PlayerHasKeyboard(void);

// Whether keys go to a menu, a dialogue or a prompt.
boolean TF_MenuIsOpen(void);

// The name to type for the player if the save's name is empty and the game
// would reject that. Otherwise "".
const char *TF_DefaultSaveName(void);

// Whether the game is waiting for yes or no.
boolean TF_PromptIsOpen(void);

// Whether the engine's own pause is on, in which case it draws the banner
// itself.
boolean TF_EngineIsPaused(void);

// Draws the game's pause banner at the position where the game would.
void TF_DrawPauseBanner(void);

// Makes the next picture appear at once, and not through a screen wipe.
void TF_SkipScreenWipe(void);

// The save slot for automatic saves, which no menu shows. Hexen uses slots 6
// and 7 internally. Keep in step with src/saves/mod.rs.
#define TF_HIDDEN_SLOT 8

// Whether a single-player game is running, rather than a demo or a netgame.
boolean TF_IsPlayingAlone(void);

// Whether a single-player game can be saved now: the player is alive in a
// level, and no change of level is in progress.
boolean TF_CanBeContinued(void);

// Saves to the hidden slot, under the map's name, and changes nothing else.
void TF_WriteHiddenSave(void);

// Shows what the game would have shown after a save.
void TF_ShowSavedMessage(void);

// Puts a constant text, in capitals, on the game's message line.
void TF_ShowMessage(const char *text);

// Whether a level is on the screen, with no menu or dialogue over it.
boolean TF_ShowsOnlyTheLevel(void);

// Whether the next tic loads a save; whether it starts a new game.
boolean TF_IsAboutToLoad(void);
boolean TF_IsAboutToStartAnew(void);

// Makes the player turn in steps that this game's demos can hold.
void TF_FitTurnsToDemos(void);

// The ghost's pose, as games/ghost.h packs it. Zeros hide it.
extern int32_t tf_ghost_pose[3];

// The colour of a ghost's pixel over what is behind it.
pixel_t TF_BlendGhost(pixel_t ghost, pixel_t behind);

// A hash of all that the seats of a netgame must agree on.
uint32_t TF_HashSimulation(void);

#endif
