// The way of saving that Heretic inherited from Doom.

extern int savegameslot;
extern char savedescription[32];
void G_DoSaveGame(void);

// A save from the menu may be on its way, and needs these two as they were.
static void SaveToHiddenSlot(const char *description)
{
    int slot = savegameslot;
    char waiting[sizeof(savedescription)];

    memcpy(waiting, savedescription, sizeof(waiting));
    memcpy(savedescription, description, sizeof(savedescription));
    savegameslot = TF_HIDDEN_SLOT;
    G_DoSaveGame();
    savegameslot = slot;
    memcpy(savedescription, waiting, sizeof(waiting));
}
