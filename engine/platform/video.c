// The screen: a paletted buffer that the host asks for as RGBA.

#include <string.h>
#include <wasm_simd128.h>

#include "deh_str.h"
#include "i_system.h"
#include "i_video.h"
#include "m_config.h"
#include "tables.h"
#include "v_video.h"
#include "w_wad.h"
#include "z_zone.h"

#include "game.h"
#include "host.h"

#define PIXELS (SCREENWIDTH * SCREENHEIGHT)

static _Alignas(uint64_t) pixel_t screen[PIXELS];
static uint32_t colours[256];
static int frames_finished;
static boolean is_view_enabled = true;

pixel_t *I_VideoBuffer = screen;
boolean screenvisible = true;
boolean screensaver_mode = false;
int usegamma = 0;
int png_screenshots = 0;

void I_BindVideoVariables(void)
{
    M_BindIntVariable("usegamma", &usegamma);
}

void I_InitGraphics(void)
{
    I_SetPalette(W_CacheLumpName(DEH_String("PLAYPAL"), PU_CACHE));
    V_RestoreBuffer();
}

// A VGA card has six bits a channel.
static uint32_t Channel(byte level)
{
    return gammatable[usegamma][level] & 0xfc;
}

void I_SetPalette(byte *palette)
{
    for (int i = 0; i < 256; ++i)
    {
        const byte *rgb = palette + i * 3;

        colours[i] = Channel(rgb[0]) | Channel(rgb[1]) << 8
                   | Channel(rgb[2]) << 16 | 0xff000000u;
    }
}

int I_GetPaletteIndex(int r, int g, int b)
{
    int nearest = 0;
    int nearest_distance = INT32_MAX;

    for (int i = 0; i < 256; ++i)
    {
        int dr = r - (int) (colours[i] & 0xff);
        int dg = g - (int) (colours[i] >> 8 & 0xff);
        int db = b - (int) (colours[i] >> 16 & 0xff);
        int distance = dr * dr + dg * dg + db * db;

        if (distance < nearest_distance)
        {
            nearest = i;
            nearest_distance = distance;
        }
    }
    return nearest;
}

// Each pair is looked up when it first occurs. 0 stands for not yet.
pixel_t TF_BlendGhost(pixel_t ghost, pixel_t behind)
{
    static pixel_t blends[256][256];
    pixel_t *blend = &blends[ghost][behind];

    if (*blend == 0)
    {
        int mean[3];

        for (int i = 0; i < 3; ++i)
        {
            // The ghost is paler than the player whom it stands for.
            mean[i] = ((colours[ghost] >> 8 * i & 0xff) * 3 + (colours[behind] >> 8 * i & 0xff) * 4 + 255) / 8;
        }
        *blend = I_GetPaletteIndex(mean[0], mean[1], mean[2]);
    }
    return *blend;
}

void I_ReadScreen(pixel_t *copy)
{
    memcpy(copy, screen, sizeof(screen));
}

boolean I_ViewIsEnabled(void)
{
    return is_view_enabled;
}

TF_EXPORT("tf_want_view") void TF_EnableView(int is_enabled)
{
    is_view_enabled = is_enabled;
}

// This is not in a game's own file, where a rollback would take it back.
int32_t tf_ghost_pose[3];

TF_EXPORT("tf_show_ghost") int TF_ShowGhost(int place, int height_and_angle, int looks)
{
    memcpy(tf_ghost_pose, (int32_t[]){place, height_and_angle, looks}, sizeof(tf_ghost_pose));
    return 0;
}

void I_StartFrame(void)
{
    TF_Yield(TF_YIELD_BETWEEN_FRAMES);
}

void I_FinishUpdate(void)
{
    ++frames_finished;
}

TF_EXPORT("tf_frames") int TF_Frames(void)
{
    return frames_finished;
}

// Whether the screen differs from when this function was last called.
TF_EXPORT("tf_screen_changed") int TF_ScreenChanged(void)
{
    // The C library's memcmp goes byte by byte.
    static uint64_t before[PIXELS / sizeof(uint64_t)];
    const uint64_t *now = (const uint64_t *) screen;

    for (size_t i = 0; i < arrlen(before); ++i)
    {
        if (before[i] != now[i])
        {
            I_ReadScreen((pixel_t *) before);
            return true;
        }
    }
    return false;
}

// The banner goes on a copy, so a pause leaves no trace on the engine's screen.
TF_EXPORT("tf_picture") const void *TF_Picture(int with_pause_banner)
{
    static pixel_t with_banner[PIXELS];
    static v128_t picture[PIXELS / 4];
    const pixel_t *source = screen;

    if (with_pause_banner)
    {
        I_ReadScreen(with_banner);
        V_UseBuffer(with_banner);
        TF_DrawPauseBanner();
        V_RestoreBuffer();
        source = with_banner;
    }
    for (v128_t *to = picture; to < picture + arrlen(picture); to += 4, source += 16)
    {
#pragma clang loop unroll(full)
        for (int i = 0; i < 4; ++i)
        {
            const pixel_t *four = source + 4 * i;

            to[i] = wasm_u32x4_make(colours[four[0]], colours[four[1]], colours[four[2]], colours[four[3]]);
        }
    }
    return picture;
}
