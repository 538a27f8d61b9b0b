// The OPL music chip. Its clock moves only as the mixer pulls samples, and
// the song's events are callbacks on that clock.

#include "SDL.h"
#include "opl_internal.h"
#include "opl_queue.h"

#include "audio.h"
#include "music_chip.h"

// Bits of the timer control register, and of the status that they produce.
#define START_TIMER_1 0x01
#define TIMER_1_EXPIRED 0xc0

static opl3_chip chip;
static opl_callback_queue_t *callbacks; // NULL while the chip is off
static uint64_t song_samples;           // stands still while the song is paused
static boolean song_paused;
static unsigned int selected_register;

// Upstream detects the chip by starting timer 1, waiting and checking that it
// has expired. Nothing else uses the timers, so any wait is long enough.
static boolean timer_running;
static uint64_t timer_started;

static uint64_t SongTime(void)
{
    return song_samples * OPL_SECOND / TF_SAMPLE_RATE;
}

static int Init(unsigned int port_base)
{
    (void) port_base;
    callbacks = OPL_Queue_Create();
    TF_ResetChip(&chip);
    return 1;
}

static void Shutdown(void)
{
    OPL_Queue_Destroy(callbacks);
    callbacks = NULL;
}

static unsigned int ReadPort(opl_port_t port)
{
    if (port == OPL_REGISTER_PORT_OPL3)
    {
        return 0xff;
    }
    return timer_running && song_samples > timer_started ? TIMER_1_EXPIRED : 0;
}

static void WritePort(opl_port_t port, unsigned int value)
{
    if (port != OPL_DATA_PORT)
    {
        selected_register = value | (port == OPL_REGISTER_PORT_OPL3 ? 0x100 : 0);
    }
    else if (selected_register == OPL_REG_TIMER_CTRL)
    {
        timer_running = (value & START_TIMER_1) != 0;
        timer_started = song_samples;
    }
    else
    {
        OPL3_WriteRegBuffered(&chip, selected_register, value);
    }
}

static void SetCallback(uint64_t delay, opl_callback_t callback, void *data)
{
    OPL_Queue_Push(callbacks, callback, data, SongTime() + delay);
}

static void ClearCallbacks(void)
{
    OPL_Queue_Clear(callbacks);
}

static void AdjustCallbacks(float factor)
{
    OPL_Queue_AdjustCallbacks(callbacks, SongTime(), factor);
}

static void SetPaused(int paused)
{
    song_paused = paused != 0;
}

static void NoLockNeeded(void)
{
}

// At least one, and at most `limit`.
static uint64_t SamplesToNextCallback(uint64_t limit)
{
    uint64_t due;

    if (OPL_Queue_IsEmpty(callbacks))
    {
        return limit;
    }
    due = (OPL_Queue_Peek(callbacks) * TF_SAMPLE_RATE + OPL_SECOND - 1) / OPL_SECOND;
    return due <= song_samples ? 1 : due - song_samples < limit ? due - song_samples : limit;
}

static void AdvanceSong(uint64_t samples)
{
    opl_callback_t callback;
    void *data;

    song_samples += samples;
    while (!OPL_Queue_IsEmpty(callbacks)
           && OPL_Queue_Peek(callbacks) <= SongTime()
           && OPL_Queue_Pop(callbacks, &callback, &data))
    {
        callback(data);
    }
}

void TF_RunChipToNextCallback(void)
{
    AdvanceSong(SamplesToNextCallback(UINT32_MAX));
}

boolean TF_MixMusic(tf_mix_t *mix)
{
    if (callbacks == NULL)
    {
        return false;
    }

    for (int done = 0, count; done < TF_SAMPLES_PER_TIC; done += count)
    {
        const int rest = TF_SAMPLES_PER_TIC - done;

        count = song_paused ? rest : (int) SamplesToNextCallback(rest);
        TF_PlayChip(&chip, mix->left + done, mix->right + done, count);
        if (!song_paused)
        {
            AdvanceSong(count);
        }
    }
    return true;
}

// Upstream looks for its software chip under this name.
opl_driver_t opl_sdl_driver = {
    .name = "TagFrag",
    .init_func = Init,
    .shutdown_func = Shutdown,
    .read_port_func = ReadPort,
    .write_port_func = WritePort,
    .set_callback_func = SetCallback,
    .clear_callbacks_func = ClearCallbacks,
    .lock_func = NoLockNeeded,
    .unlock_func = NoLockNeeded,
    .set_paused_func = SetPaused,
    .adjust_callbacks_func = AdjustCallbacks,
};
