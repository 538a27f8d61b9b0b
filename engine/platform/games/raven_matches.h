// What Heretic and Hexen share in a hosted match.

extern int inventoryTics;

// The inventory bar closes by itself after a while, and selects the item that
// its cursor is on.
static void RunDisplayTic(void)
{
    player_t *player = &players[consoleplayer];

    if (inventory && --inventoryTics == 0)
    {
        inventory = false;
    }
    if (!inventory)
    {
        player->readyArtifact = player->inventory[inv_ptr].type;
    }
    SB_Ticker();
    CT_Ticker();
}

// Using up an item moves the inventory's cursor, and Hexen's skies scroll.
void TF_CopyOtherState(void)
{
    extern int curpos;

    TF_COPY_STATE(inv_ptr);
    TF_COPY_STATE(curpos);
#ifdef TF_HAS_MOVING_SKIES
    TF_COPY_STATE(Sky1ColumnOffset);
    TF_COPY_STATE(Sky2ColumnOffset);
    TF_COPY_STATE(Sky1Texture);
#endif
}

static void RestartStatusBar(void)
{
    extern int curpos;

    inv_ptr = curpos = 0;
    SB_state = -1;
#ifdef TF_HAS_CLASSES
    SB_SetClassData();
#endif
}
