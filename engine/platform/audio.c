// The mixer, which the host pulls one tic at a time.

#include <string.h>

#include "audio.h"
#include "host.h"

static void Scale(tf_mix_t *mix, float gain)
{
    for (size_t i = 0; i < arrlen(mix->left); ++i)
    {
        mix->left[i] *= gain;
        mix->right[i] *= gain;
    }
}

// Returns NULL for silence, so that a quiet game costs its page nothing.
// The volume is in percent.
TF_EXPORT("tf_mix") const tf_mix_t *TF_Mix(int effects, int music, int volume)
{
    static tf_mix_t mix;
    boolean audible;

    // Muted effects still have to run out, or their channels would stay busy.
    memset(&mix, 0, sizeof(mix));
    audible = TF_MixEffects(&mix);
    if (audible && !effects)
    {
        memset(&mix, 0, sizeof(mix));
        audible = false;
    }
    if (music && TF_MixMusic(&mix))
    {
        audible = true;
    }
    if (audible && volume < 100)
    {
        // Squared, so that the steps sound about even.
        Scale(&mix, volume * volume / 10000.0f);
    }
    return audible && volume > 0 ? &mix : NULL;
}
