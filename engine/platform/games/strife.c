// Strife's state, as its status bar shows it, its saves and its matches.

#include "deh_str.h"
#include "strife/am_map.h"
#include "strife/d_main.h"
#include "strife/doomstat.h"
#include "strife/hu_stuff.h"
#include "strife/m_menu.h"
#include "strife/m_saves.h"
#include "strife/p_dialog.h"
#include "strife/p_local.h"
#include "strife/r_local.h"
#include "strife/st_stuff.h"
#include "v_video.h"
#include "w_wad.h"
#include "z_zone.h"

#define TF_HAS_NO_LONGTICS
#include "common.h"
#include "checksum.h"
#include "game_events.h"
#define TF_EPISODE 1
#include "hosted_match.h"
#include "id_menus.h"
// A seat's allegiance names its player, and tells its rebels whose they are.
#define TF_HAS_ALLEGIANCE
#include "plain_levels.h"
#include "world_queries.h"
#include "ghost.h"

void G_DoSaveGame(char *path);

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
    stats->frags = CountFrags(player);
    stats->total_kills = totalkills;
    stats->episode = 1;
    stats->gold = P_PlayerHasItem(player, MT_MONY_1);
    stats->quest_flags = player->questflags;
}

// A Strife save is named after the character, before any map has been loaded.
const char *TF_DefaultSaveName(void)
{
    return saveCharIndex == 0 ? "PLAYER" : "";
}

static char *CurrentMapName(void)
{
    return MapName(0);
}

// Does what the save menu and then G_Ticker would do, and afterwards restores
// the slot that the player had chosen.
void TF_WriteHiddenSave(void)
{
    char *chosen = savepath;
    char *name_file;

    savepath = M_SafeFilePath(savegamedir,
                              M_MakeStrifeSaveDir(TF_HIDDEN_SLOT, ""));
    M_MakeDirectory(savepath);
    ClearSlot();
    FromCurr();
    name_file = M_SafeFilePath(savepath, "name");
    M_WriteFile(name_file, CurrentMapName(), CHARACTER_NAME_LEN);
    M_SaveMoveMapToHere();
    M_SaveMisObj(savepath);
    G_DoSaveGame(savepath);

    Z_Free(name_file);
    Z_Free(savepath);
    savepath = chosen;
}

void TF_ShowSavedMessage(void)
{
    static char message[CHARACTER_NAME_LEN + 8];

    M_snprintf(message, sizeof(message), "%s saved.", character_name);
    players[consoleplayer].message = message;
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
        "punch dagger", "crossbow", "assault rifle", "mini-missile launcher",
        "grenade launcher", "flamethrower", "mauler", "Sigil", "crossbow",
        "grenade launcher", "mauler",
    };

    return names[player->readyweapon];
}

static const missile_t *Missiles(void)
{
    static const missile_t missiles[] = {
        {MT_ELECARROW, MT_POISARROW, "crossbow"},
        {MT_MINIMISSLE, MT_MINIMISSLE, "mini-missile launcher"},
        {MT_HEGRENADE, MT_PFLAME, "grenade launcher"},
        {MT_TORPEDO, MT_TORPEDOSPREAD, "mauler"},
        {MT_SFIREBALL, MT_SFIREBALL, "flamethrower"},
        {MT_SIGIL_B_SHOT, MT_SIGIL_SD_SHOT, "Sigil"},
        {0, 0, NULL},
    };

    return missiles;
}

static const field_t *InventoryFields(void)
{
    static const field_t fields[] = {
        FIELD(health), FIELD(armorpoints), FIELD(armortype), FIELD(backpack),
        FIELD(readyweapon), FIELD(weaponowned), FIELD(ammo), FIELD(maxammo),
        FIELD(cards), FIELD(inventory), FIELD(questflags), FIELD(sigiltype),
        {0, 0},
    };

    return fields;
}

void TF_CopyOtherState(void)
{
}

static void RunDisplayTic(void)
{
    M_Ticker();
    ST_Ticker();
    HU_Ticker();
}

// Strife has no co-op, so no level leads to another.
static boolean LeaveLevel(boolean have_exited)
{
    return !have_exited;
}
