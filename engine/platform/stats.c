// The stats that the host polls.

#include "d_loop.h"

#include "game.h"
#include "host.h"

// Kept between polls, so that values hold while nobody is playing.
static tf_stats_t stats;

TF_EXPORT("tf_stats") const tf_stats_t *TF_Stats(void)
{
    TF_ReadStats(&stats);
    return &stats;
}

TF_EXPORT("tf_tics") int TF_Tics(void)
{
    return gametic;
}
