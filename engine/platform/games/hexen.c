// Hexen's state, as its status bar shows it, its saves and its matches.

#include "deh_str.h"
#include "hexen/h2def.h"
#include "hexen/p_local.h"
#include "hexen/r_local.h"
#include "hexen/s_sound.h"
#include "v_video.h"

#include "common.h"
#include "checksum.h"
#include "game_events.h"
#include "hosted_match.h"
#include "hexen_hub.h"
#define TF_HAS_CLASSES
#define TF_HAS_MOVING_SKIES
extern fixed_t Sky1ColumnOffset, Sky2ColumnOffset;
extern int Sky1Texture;
#include "raven_matches.h"
#include "raven_menus.h"
#include "world_queries.h"
#include "ghost.h"

// The mana that the status bar highlights, which depends on the weapon's
// number. The game's weapon table cannot be used: it lists no mana for the axe
// and the hammer, which also work without. The fourth weapon needs both kinds
// of mana, so the lower amount counts.
static int ReadyMana(const player_t *player)
{
    int blue = player->mana[MANA_1];
    int green = player->mana[MANA_2];

    switch (player->readyweapon)
    {
        case WP_SECOND:
            return blue;
        case WP_THIRD:
            return green;
        case WP_FOURTH:
            return blue < green ? blue : green;
        default:
            return TF_NO_AMMO;
    }
}

// The status bar counts one point for each five percent of damage absorbed.
static int ArmorClass(const player_t *player)
{
    fixed_t absorbed = AutoArmorSave[player->class];

    for (int piece = 0; piece < NUMARMOR; ++piece)
    {
        absorbed += player->armorpoints[piece];
    }
    return absorbed / (5 * FRACUNIT);
}

void TF_ReadStats(tf_stats_t *stats)
{
    const player_t *player = ReadCommonStats(stats);

    if (player == NULL)
    {
        return;
    }
    stats->ammo = ReadyMana(player);
    stats->armor = ArmorClass(player);
    stats->frags = CountFrags(player);
    stats->episode = gameepisode;

    // The class that was chosen, which being turned into a pig does not change.
    stats->player_class = PlayerClass[consoleplayer] + 1;
}

static char *CurrentMapName(void)
{
    return MapName(0);
}

void TF_WriteHiddenSave(void)
{
    SV_SaveGame(TF_HIDDEN_SLOT, CurrentMapName());
}

void TF_ShowSavedMessage(void)
{
    P_SetMessage(&players[consoleplayer], TXT_GAMESAVED, true);
}

void TF_ShowMessage(const char *text)
{
    P_SetMessage(&players[consoleplayer], text, true);
}

static boolean IsThing(const thinker_t *thinker)
{
    return thinker->function == P_MobjThinker
        || thinker->function == P_BlasterMobjThinker;
}

static const char *ReadyWeaponName(const player_t *player)
{
    static const char *const names[][NUMWEAPONS] = {
        {"gauntlets", "axe", "hammer", "Quietus"},
        {"mace", "serpent staff", "firestorm", "Wraithverge"},
        {"sapphire wand", "frost shards", "arc of death", "Bloodscourge"},
        {"snout", "snout", "snout", "snout"},
    };

    return names[player->class][player->readyweapon];
}

static const missile_t *Missiles(void)
{
    static const missile_t missiles[] = {
        {MT_HAMMER_MISSILE, MT_HAMMER_MISSILE, "hammer"},
        {MT_FSWORD_MISSILE, MT_FSWORD_MISSILE, "Quietus"},
        {MT_CSTAFF_MISSILE, MT_CSTAFF_MISSILE, "serpent staff"},
        {MT_CIRCLEFLAME, MT_CFLAME_MISSILE, "firestorm"},
        {MT_HOLY_FX, MT_HOLY_FX, "Wraithverge"},
        {MT_MWAND_MISSILE, MT_MWAND_MISSILE, "sapphire wand"},
        {MT_SHARDFX1, MT_SHARDFX1, "frost shards"},
        {MT_LIGHTNING_CEILING, MT_LIGHTNING_ZAP, "arc of death"},
        {MT_MSTAFF_FX2, MT_MSTAFF_FX2, "Bloodscourge"},
        {MT_FIREBOMB, MT_FIREBOMB, "flechette"},
        {MT_POISONCLOUD, MT_THROWINGBOMB, "flechette"},
        {0, 0, NULL},
    };

    return missiles;
}

static const field_t *InventoryFields(void)
{
    static const field_t fields[] = {
        FIELD(health), FIELD(armorpoints), FIELD(readyweapon), FIELD(weaponowned),
        FIELD(pieces), FIELD(mana), FIELD(keys), FIELD(powers[pw_flight]),
        FIELD(inventory), FIELD(inventorySlotNum), FIELD(artifactCount),
        {0, 0},
    };

    return fields;
}

// The demo has four seats.
static int SeatCount(void)
{
    return maxplayers;
}

static mapthing_t *CoopStarts(void)
{
    return playerstarts[RebornPosition];
}

static int MaxMove(const player_t *player)
{
    extern fixed_t MaxPlayerMove[];
    boolean has_boots = player->powers[pw_speed] && !player->morphTics;

    return MaxPlayerMove[player->class] * (has_boots ? 3 : 2) / 2;
}

static void PrepareSeat(int seat, int player_class)
{
    PlayerClass[seat] = player_class % 3;
    if (seat == consoleplayer)
    {
        SB_SetClassData();
    }
}
