// Heretic's state, as its status bar shows it, and its saves.

#include "deh_str.h"
#include "heretic/doomdef.h"
#include "heretic/p_local.h"
#include "heretic/r_local.h"
#include "v_video.h"

#include "checksum.h"
#include "common.h"
#include "raven_menus.h"
#include "single_file_saves.h"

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
    stats->frags = CountFrags(player, 1);
    stats->items = player->itemcount;
    stats->secrets = player->secretcount;
    stats->total_kills = totalkills;
    stats->total_items = totalitems;
    stats->total_secrets = totalsecret;
    stats->episode = gameepisode;
}

void TF_WriteHiddenSave(void)
{
    SaveToHiddenSlot(MapName(gameepisode));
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
