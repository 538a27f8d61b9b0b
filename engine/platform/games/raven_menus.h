// The menus and the pause banner that Hexen inherited from Heretic.

extern boolean askforquit;
extern boolean chatmodeon;
extern boolean MenuActive;

boolean TF_PlayerHasKeyboard(void)
{
    return UserIsInLevel() && !MenuActive && !askforquit && !chatmodeon;
}

boolean TF_PromptIsOpen(void)
{
    return askforquit;
}

void TF_DrawPauseBanner(void)
{
    V_DrawPatch(SCREENWIDTH / 2, viewwindowy + 5,
                W_CacheLumpName(DEH_String("PAUSED"), PU_CACHE));
}
