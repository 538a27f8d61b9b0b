// Strife's state, as its status bar shows it.

#include "deh_str.h"
#include "strife/doomstat.h"
#include "strife/p_dialog.h"
#include "strife/r_local.h"
#include "v_video.h"
#include "w_wad.h"
#include "z_zone.h"

#include "common.h"
#include "id_menus.h"

void TF_ReadStats(tf_stats_t *stats)
{
    player_t *player = ReadCommonStats(stats);
    ammotype_t ammo;

    if (player == NULL)
    {
        return;
    }
    ammo = weaponinfo[player->readyweapon].ammo;
    stats->ammo = ammo < NUMAMMO ? player->ammo[ammo] : TF_NO_AMMO;
    stats->armor = player->armorpoints;
    stats->frags = CountFrags(player, -1);
    stats->total_kills = totalkills;
    stats->episode = 1;
    stats->gold = P_PlayerHasItem(player, MT_MONY_1);
    stats->quest_flags = player->questflags;
}
