// The mixer, which the host pulls one tic at a time.

#include <string.h>

#include "audio.h"
#include "host.h"

// Returns NULL for silence, so that a quiet game costs its page nothing.
TF_EXPORT("tf_mix") const tf_mix_t *TF_Mix(int effects, int music)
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
    return audible ? &mix : NULL;
}
