// Time. The host advances its clock by one tic a step, so any sleep lasts
// until the next tic.

#include "i_timer.h"

#include "host.h"

// The network code asks for the time hundreds of times a step.
static int step_ms;

// Time that the engine has spent in I_SleepInPlace.
static int skipped_ms;

void I_InitTimer(void)
{
}

void TF_ReadClock(void)
{
    step_ms = TF_HostClock();
}

int I_GetTimeMS(void)
{
    return step_ms + skipped_ms;
}

int I_GetTime(void)
{
    return (int64_t) I_GetTimeMS() * TICRATE / 1000;
}

void I_Sleep(int ms)
{
    int until = I_GetTimeMS() + ms;

    do
    {
        TF_Yield(TF_YIELD_WAITING);
    } while (I_GetTimeMS() < until);
}

void I_SleepInPlace(int ms)
{
    skipped_ms += ms;
}

// Only the quit menu waits this way, and it is called through a pointer.
void I_WaitVBL(int count)
{
    I_SleepInPlace(count * 1000 / 70);
}
