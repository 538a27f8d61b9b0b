// What the host can learn of a game besides its stats. Keep the layouts and
// the numbers in step with src/machine/watch.rs.

#ifndef TF_WATCH_H
#define TF_WATCH_H

#include "game.h"

typedef enum
{
    TF_LEVEL_STARTED,
    TF_LEVEL_COMPLETED,
    TF_DEATH,
    TF_FRAG,
} tf_event_kind_t;

typedef enum
{
    TF_BY_WORLD,
    TF_BY_MONSTER,
    TF_BY_SELF,
    TF_BY_PLAYER,
} tf_cause_t;

typedef struct
{
    char map[8];
    char weapon[24];
    int32_t kind;
    int32_t skill;
    int32_t level_tics;
    int32_t cause;
    uint32_t killer; // peers, in a frag
    uint32_t victim;
    tf_stats_t stats;
} tf_event_t;

// The place for one more event, zeroed. The oldest goes if nobody has asked.
tf_event_t *TF_AddEvent(void);

// The peer behind a player's number, on a netgame's host. Otherwise 0.
uint32_t TF_PeerOfPlayer(int player);

// Notes which peers the players are. It is called after the first tic.
void TF_NumberPlayers(void);

// Adds the events that the last tic brought. Each game has this.
void TF_WatchLevel(void);

#endif
