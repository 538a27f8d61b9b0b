// Lets a player without a keyboard enter a save's name. As in an arcade game,
// up and down change the last letter, right adds a letter and left deletes one.

#include <ctype.h>

#include "d_loop.h"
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

// The index in `letters` of the name's last letter, if the arrow keys entered
// it.
static int letter_index = NO_LETTER;

// When a letter was last sent. The menu has not yet processed the letters of
// the current tic, so its name may only seem to be empty.
static int typed_at_tic = -1;

void I_StartTextInput(int x1, int y1, int x2, int y2)
{
    is_open = true;
    letter_index = NO_LETTER;
}

void I_StopTextInput(void)
{
    is_open = false;
}

// A chat line is text too, but there the arrows still turn the player.
static boolean IsEnteringName(void)
{
    return is_open && TF_MenuIsOpen();
}

// Keep the numbers in step with `InputMode` in src/input_device.rs.
TF_EXPORT("tf_mode") int TF_Mode(void)
{
    return IsEnteringName() ? 2 : TF_MenuIsOpen();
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
    typed_at_tic = gametic;
}

static void CycleLetter(int step)
{
    if (letter_index != NO_LETTER && step != 0)
    {
        Press(KEY_BACKSPACE, 0);
        letter_index = (letter_index + LETTERS + step) % LETTERS;
    }
    else
    {
        letter_index = 0;
    }
    Type(letters[letter_index]);
}

boolean TF_HandleNameEntryKey(const event_t *pressed)
{
    const char *name;

    if (!IsEnteringName())
    {
        return false;
    }
    switch (pressed->data1)
    {
        case KEY_UPARROW:
            CycleLetter(1);
            return true;
        case KEY_DOWNARROW:
            CycleLetter(-1);
            return true;
        case KEY_RIGHTARROW:
            CycleLetter(0);
            return true;
        case KEY_LEFTARROW:
            Press(KEY_BACKSPACE, 0);
            letter_index = NO_LETTER;
            return true;
        case KEY_ENTER:
            name = typed_at_tic == gametic ? "" : TF_DefaultSaveName();
            while (*name != '\0')
            {
                Type(*name++);
            }
            return false;
        default:
            letter_index = NO_LETTER;
            typed_at_tic = gametic;
            return false;
    }
}
