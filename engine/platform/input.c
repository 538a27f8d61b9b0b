// The keyboard and the mouse. The host merges all its sources of input (keys,
// gamepads and tags) into one stream of key events.

#include <ctype.h>

#include "d_event.h"
#include "doomkeys.h"
#include "i_input.h"
#include "i_video.h"
#include "m_controls.h"

#include "game.h"
#include "host.h"
#include "solo_log.h"
#include "text_entry.h"

extern boolean gamekeydown[];

// Text fields take the typed character, not the key's position.
int vanilla_keyboard_mapping = false;

// A prompt names its keys by letter, so it goes by the user's layout. Enter
// answers yes, because a panel has no letters. Other keys fall through to the
// game, and must stay as they are to match their release.
static int AnswerToPrompt(const tf_key_event_t *pressed)
{
    int letter = tolower(pressed->typed);

    if (pressed->key == KEY_ENTER)
    {
        return key_menu_confirm;
    }
    if (letter == key_menu_confirm || letter == key_menu_abort)
    {
        return letter;
    }
    return pressed->key;
}

void I_StartTic(void)
{
    tf_key_event_t polled;

    while (TF_PollKey(&polled))
    {
        event_t event = {.type = ev_keyup, .data1 = polled.key};

        if (polled.down)
        {
            event.type = ev_keydown;
            event.data2 = tolower(polled.typed);
            event.data3 = polled.typed;
            if (TF_PromptIsOpen())
            {
                event.data1 = AnswerToPrompt(&polled);
            }
            if (TF_HandleNameEntryKey(&event))
            {
                continue;
            }
        }
        D_PostEvent(&event);
    }
}

// Turns the player as a mouse would. Positive counts turn to the right.
TF_EXPORT("tf_turn") void TF_Turn(int counts)
{
    event_t event = {.type = ev_mouse, .data2 = counts};

    D_PostEvent(&event);
}

TF_EXPORT("tf_takes_play_keys") int TF_TakesPlayKeys(void)
{
    return TF_PlayerHasKeyboard();
}

TF_EXPORT("tf_key_is_down") int TF_KeyIsDown(uint8_t key)
{
    return gamekeydown[key];
}
