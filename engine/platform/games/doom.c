// Doom's state, as its status bar shows it, its saves and its matches.

#include "deh_str.h"
#include "doom/am_map.h"
#include "doom/d_main.h"
#include "doom/doomstat.h"
#include "doom/dstrings.h"
#include "doom/hu_stuff.h"
#include "doom/p_local.h"
#include "doom/r_local.h"
#include "doom/s_sound.h"
#include "doom/sounds.h"
#include "doom/st_stuff.h"
#include "v_video.h"
#include "w_wad.h"
#include "z_zone.h"

#include "common.h"
#include "checksum.h"
#include "game_events.h"
#include "hosted_match.h"
#include "id_menus.h"
#include "plain_levels.h"
#include "world_queries.h"
// Doom draws at half the width in its low detail, where only a spectre will do.
#define TF_GHOST_FLAG (detailshift ? MF_SHADOW : MF_GHOST)
#include "ghost.h"
#include "single_file_saves.h"
#include "plant_objects.h"
#include "plant.h"
#include "plant_signs.h"

void G_DoCompleted(void);

void TF_ReadStats(tf_stats_t *stats)
{
    const player_t *player = ReadCommonStats(stats);
    ammotype_t ammo;

    if (player == NULL)
    {
        return;
    }
    ammo = weaponinfo[player->readyweapon].ammo;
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
    return MapName(gamemode == commercial ? 0 : gameepisode);
}

const char *TF_DefaultSaveName(void)
{
    return saveCharIndex == 0 ? CurrentMapName() : "";
}

void TF_WriteHiddenSave(void)
{
    SaveToHiddenSlot(CurrentMapName());
}

void TF_ShowSavedMessage(void)
{
    players[consoleplayer].message = DEH_String(GGSAVED);
}

void TF_ShowMessage(const char *text)
{
    players[consoleplayer].message = text;
}

static boolean IsThing(const thinker_t *thinker)
{
    return thinker->function.acp1 == (actionf_p1) P_MobjThinker;
}

static const char *ReadyWeaponName(const player_t *player)
{
    static const char *const names[NUMWEAPONS] = {
        "fist", "pistol", "shotgun", "chaingun", "rocket launcher",
        "plasma rifle", "BFG9000", "chainsaw", "super shotgun",
    };

    return names[player->readyweapon];
}

static const missile_t *Missiles(void)
{
    static const missile_t missiles[] = {
        {MT_ROCKET, MT_ROCKET, "rocket launcher"},
        {MT_PLASMA, MT_PLASMA, "plasma rifle"},
        {MT_BFG, MT_BFG, "BFG9000"},
        {MT_BARREL, MT_BARREL, "barrel"},
        {0, 0, NULL},
    };

    return missiles;
}

static const field_t *InventoryFields(void)
{
    static const field_t fields[] = {
        FIELD(health), FIELD(armorpoints), FIELD(armortype), FIELD(backpack),
        FIELD(readyweapon), FIELD(weaponowned), FIELD(ammo), FIELD(maxammo),
        FIELD(cards),
        {0, 0},
    };

    return fields;
}

void TF_CopyOtherState(void)
{
}

static void RunDisplayTic(void)
{
    ST_Ticker();
    HU_Ticker();
}

static boolean LeaveLevel(boolean have_exited)
{
    boolean is_last_map = gamemode == commercial && gamemap == 30;

    G_DoCompleted();
    if (have_exited)
    {
        gamemap = wminfo.next + 1;
    }
    return !have_exited || !(is_last_map || gameaction == ga_victory);
}

void I_DrawGhostColumn(void)
{
    pixel_t *pixel = I_VideoBuffer + (viewwindowy + dc_yl) * SCREENWIDTH + viewwindowx + dc_x;
    fixed_t row = dc_texturemid + (dc_yl - centery) * dc_iscale;

    for (int y = dc_yl; y <= dc_yh; ++y, pixel += SCREENWIDTH, row += dc_iscale)
    {
        *pixel = TF_BlendGhost(dc_source[row >> FRACBITS & 127], *pixel);
    }
}
