// Heretic's state, as its status bar shows it, its saves and its matches.

#include "deh_str.h"
#include "heretic/doomdef.h"
#include "heretic/p_local.h"
#include "heretic/r_local.h"
#include "v_video.h"

#include "common.h"
#include "checksum.h"
#include "game_events.h"
#include "hosted_match.h"
#include "plain_levels.h"
#include "raven_matches.h"
#include "raven_menus.h"
#include "world_queries.h"
#include "ghost.h"
#include "single_file_saves.h"

void G_DoCompleted(void);

void TF_ReadStats(tf_stats_t *stats)
{
    const player_t *player = ReadCommonStats(stats);
    ammotype_t ammo;

    if (player == NULL)
    {
        return;
    }
    ammo = wpnlev1info[player->readyweapon].ammo;
    stats->ammo = ammo < NUMAMMO ? player->ammo[ammo] : TF_NO_AMMO;
    stats->armor = player->armorpoints;
    stats->frags = CountFrags(player);
    stats->items = player->itemcount;
    stats->secrets = player->secretcount;
    stats->total_kills = totalkills;
    stats->total_items = totalitems;
    stats->total_secrets = totalsecret;
    stats->episode = gameepisode;
}

static char *CurrentMapName(void)
{
    return MapName(gameepisode);
}

void TF_WriteHiddenSave(void)
{
    SaveToHiddenSlot(CurrentMapName());
}

void TF_ShowSavedMessage(void)
{
    P_SetMessage(&players[consoleplayer], DEH_String(TXT_GAMESAVED), true);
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
    static const char *const names[NUMWEAPONS] = {
        "staff", "elven wand", "crossbow", "dragon claw", "hellstaff",
        "phoenix rod", "firemace", "gauntlets", "beak",
    };

    return names[player->readyweapon];
}

static const missile_t *Missiles(void)
{
    static const missile_t missiles[] = {
        {MT_GOLDWANDFX1, MT_GOLDWANDFX2, "elven wand"},
        {MT_CRBOWFX1, MT_CRBOWFX3, "crossbow"},
        {MT_BLASTERFX1, MT_RIPPER, "dragon claw"},
        {MT_HORNRODFX1, MT_RAINPLR4, "hellstaff"},
        {MT_PHOENIXFX1, MT_PHOENIXFX2, "phoenix rod"},
        {MT_MACEFX1, MT_MACEFX4, "firemace"},
        {MT_FIREBOMB, MT_FIREBOMB, "time bomb"},
        {MT_POD, MT_POD, "pod"},
        {0, 0, NULL},
    };

    return missiles;
}

static const field_t *InventoryFields(void)
{
    static const field_t fields[] = {
        FIELD(health), FIELD(armorpoints), FIELD(armortype), FIELD(backpack),
        FIELD(readyweapon), FIELD(weaponowned), FIELD(ammo), FIELD(maxammo),
        FIELD(keys), FIELD(inventory), FIELD(inventorySlotNum), FIELD(artifactCount),
        {0, 0},
    };

    return fields;
}

static boolean LeaveLevel(boolean have_exited)
{
    int map = gamemap;

    G_DoCompleted();
    if (!have_exited)
    {
        gamemap = map;
    }
    return !have_exited || gameaction != ga_victory;
}
