// Turns levels and deaths into events. It reads the game and changes nothing.
// Include it after common.h.

#include "i_system.h"

#include "watch.h"

// So much damage is only ever dealt by landing on somebody.
#define TELEFRAG 10000

// The things from `first` to `last` do their damage for the weapon `name`.
typedef struct
{
    mobjtype_t first, last;
    const char *name;
} missile_t;

// Each game defines these. The list ends with an entry that has no name.
static char *ThisMap(void);
static const char *ReadyWeaponName(const player_t *player);
static const missile_t *Missiles(void);

// The level's clock when the level began. Strife's runs on from map to map.
static int entry_time;

static tf_event_t *AddEvent(tf_event_kind_t kind)
{
    tf_event_t *event = TF_AddEvent();

    M_StringCopy(event->map, ThisMap(), sizeof(event->map));
    event->kind = kind;
    event->skill = gameskill + 1;
    event->level_tics = leveltime - entry_time;
    TF_ReadStats(&event->stats);
    return event;
}

// A new game, the next level, a restart and a load all break the level's clock.
void TF_WatchLevel(void)
{
    static int map_before = -1, time_before;
    static boolean was_complete, has_exited;
    boolean in_level = SomeoneIsPlaying() && gamestate == GS_LEVEL;
    boolean is_complete = in_level && gameaction == ga_completed;
    int map = in_level ? gamemap : -1;
    int passed = leveltime - time_before;
    boolean ran_on = passed == 0 || passed == 1;

    if (in_level && (map != map_before || !ran_on))
    {
        entry_time = has_exited && ran_on ? time_before : 0;
        has_exited = false;
        AddEvent(TF_LEVEL_STARTED);
    }
    if (is_complete && !was_complete)
    {
        has_exited = true;
        AddEvent(TF_LEVEL_COMPLETED);
    }
    map_before = map;
    time_before = leveltime;
    was_complete = is_complete;
}

// The player may hold another weapon by the time that a missile lands.
static const char *WeaponName(const mobj_t *inflictor, const mobj_t *source,
                              int damage)
{
    if (inflictor == source && damage >= TELEFRAG / 2)
    {
        return "telefrag";
    }
    for (const missile_t *it = Missiles(); inflictor && it->name; ++it)
    {
        if (inflictor->type >= it->first && inflictor->type <= it->last)
        {
            return it->name;
        }
    }
    return ReadyWeaponName(source->player);
}

// Each seat tells of its own deaths, and only the host of frags.
void I_ThingDies(mobj_t *target, mobj_t *inflictor, mobj_t *source, int damage)
{
    const player_t *victim = target->player;
    const player_t *killer = source != NULL ? source->player : NULL;
    const char *weapon;
    tf_event_t *event;

    if (victim == NULL || !SomeoneIsPlaying())
    {
        return;
    }
    weapon = killer != NULL ? WeaponName(inflictor, source, damage) : "";
    if (killer != NULL && killer != victim && TF_PeerOfPlayer(killer - players))
    {
        event = AddEvent(TF_FRAG);
        event->killer = TF_PeerOfPlayer(killer - players);
        event->victim = TF_PeerOfPlayer(victim - players);
        M_StringCopy(event->weapon, weapon, sizeof(event->weapon));
    }
    if (victim == &players[consoleplayer])
    {
        event = AddEvent(TF_DEATH);
        event->cause = source == NULL ? TF_BY_WORLD
                     : killer == NULL ? TF_BY_MONSTER
                     : killer == victim ? TF_BY_SELF : TF_BY_PLAYER;
        M_StringCopy(event->weapon, weapon, sizeof(event->weapon));
    }
}
