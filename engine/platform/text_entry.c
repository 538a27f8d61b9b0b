// The name of a save, for a player who has no letters. As in an arcade, up and
// down change the last letter, right adds one and left takes one away.

#include <ctype.h>

#include "doomkeys.h"
#include "i_input.h"

#include "game.h"
#include "host.h"
#include "text_entry.h"

#pragma clang diagnostic ignored "-Wunused-parameter"

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

#define LETTERS ((int) sizeof(letters) - 1)
#define NO_LETTER (-1)

static boolean is_open;

// The last letter, if it was put there by the arrows.
static int chosen = NO_LETTER;

// When a letter was last sent. The menu has not seen those of this tic.
static uint32_t typed_at_ms = UINT32_MAX;

void I_StartTextInput(int x1, int y1, int x2, int y2)
{
    is_open = true;
    chosen = NO_LETTER;
}

void I_StopTextInput(void)
{
    is_open = false;
}

// A chat line is text too, but there the arrows still turn the player.
static boolean IsNaming(void)
{
    return is_open && TF_MenuIsOpen();
}

// Keep the numbers in step with `Mode` in src/panel.rs.
TF_EXPORT("tf_mode") int TF_Mode(void)
{
    return IsNaming() ? 2 : TF_MenuIsOpen();
}

static void Press(int key, int typed)
{
    event_t event = {
        .type = ev_keydown, .data1 = key, .data2 = key, .data3 = typed};

    D_PostEvent(&event);
}

static void Type(char letter)
{
    Press(tolower(letter), letter);
    typed_at_ms = TF_HostClock();
}

static void Choose(int step)
{
    if (chosen != NO_LETTER && step != 0)
    {
        Press(KEY_BACKSPACE, 0);
        chosen = (chosen + LETTERS + step) % LETTERS;
    }
    else
    {
        chosen = 0;
    }
    Type(letters[chosen]);
}

boolean TF_TakeForName(const event_t *pressed)
{
    const char *name;

    if (!IsNaming())
    {
        return false;
    }
    switch (pressed->data1)
    {
        case KEY_UPARROW:
            Choose(1);
            return true;
        case KEY_DOWNARROW:
            Choose(-1);
            return true;
        case KEY_RIGHTARROW:
            Choose(0);
            return true;
        case KEY_LEFTARROW:
            Press(KEY_BACKSPACE, 0);
            chosen = NO_LETTER;
            return true;
        case KEY_ENTER:
            name = typed_at_ms == TF_HostClock() ? "" : TF_NameIfEmpty();
            while (*name != '\0')
            {
                Type(*name++);
            }
            return false;
        default:
            chosen = NO_LETTER;
            typed_at_ms = TF_HostClock();
            return false;
    }
}
