// What is done after each tic, since one step may run several: events, and a
// checksum for each of the last ones.

#include "d_loop.h"
#include "net_io.h"

#include "game.h"
#include "host.h"
#include "watch.h"

static boolean wanted;
static struct
{
    int tic;
    uint32_t sum;
} recent[BACKUPTICS];

void I_TicWasRun(void)
{
    if (gametic == 1)
    {
        TF_NumberPlayers();
    }
    TF_WatchLevel();
    if (wanted)
    {
        recent[gametic % BACKUPTICS].tic = gametic;
        recent[gametic % BACKUPTICS].sum = TF_HashSimulation() | 1;
    }
}

// Returns 0 for a tic that has none. None is kept until one is asked for.
TF_EXPORT("tf_checksum") uint32_t TF_Checksum(int tic)
{
    unsigned int index = (unsigned int) tic % BACKUPTICS;

    wanted = true;
    return recent[index].tic == tic ? recent[index].sum : 0;
}
