// The menus and the pause banner that Strife inherited from Doom.

extern int messageToPrint;
extern boolean messageNeedsInput;
extern boolean chat_on;
extern int saveCharIndex;

void TF_SkipScreenWipe(void)
{
    wipegamestate = gamestate;
}

boolean TF_PlayerHasKeyboard(void)
{
    return UserIsInLevel() && !menuactive && !chat_on;
}

boolean TF_MenuIsOpen(void)
{
    return menuactive;
}

boolean TF_PromptIsOpen(void)
{
    return messageToPrint && messageNeedsInput;
}

boolean TF_EngineIsPaused(void)
{
    return paused;
}

void TF_DrawPauseBanner(void)
{
    V_DrawPatch(viewwindowx + (scaledviewwidth - 68) / 2,
                automapactive ? 4 : viewwindowy + 4,
                W_CacheLumpName(DEH_String("M_PAUSE"), PU_CACHE));
}

static void RestartStatusBar(void)
{
    ST_Start();
    HU_Start();
}
