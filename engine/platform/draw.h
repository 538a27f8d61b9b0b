// The inner loops of the four renderers, which paint nearly every pixel.
//
// Upstream's loops read their globals again for each pixel, since a store
// through a byte pointer could have changed them. The loops here take their
// inputs as arguments. They are also unrolled, because wasmtime checks
// its time limit in each iteration, and spills the loop's registers to do so.

#ifndef TF_DRAW_H
#define TF_DRAW_H

#include "i_video.h"
#include "m_fixed.h"
#include "w_wad.h"
#include "z_zone.h"

#define TF_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

// Hides where a value came from. The compiler would otherwise work out each
// multiple of a step in advance, and run out of registers to keep them in.
#define OPTIMISATION_BARRIER(value) __asm__("" : "+r"(value))

#define GROUP_PIXELS 4
#define GROUPS_PER_ITERATION 8
#define SPAN_GROUP_PIXELS 8

typedef uint32_t u32x4_t __attribute__((vector_size(16)));

// A wall's column of 128 texels, with a row in the top seven bits of `row`, so
// that overflow repeats the texture.
typedef struct
{
    const byte *texture;
    const byte *light;
    uint32_t row, step;
} column_cursor_t;

TF_INLINE pixel_t NextPixel(column_cursor_t *cursor)
{
    uint32_t texel = cursor->row >> 25;

    cursor->row += cursor->step;
    OPTIMISATION_BARRIER(cursor->row);
    return cursor->light[cursor->texture[texel]];
}

TF_INLINE void PaintGroup(pixel_t *dest, column_cursor_t *cursor)
{
    pixel_t pixels[GROUP_PIXELS];

    UNROLLED for (int i = 0; i < GROUP_PIXELS; ++i)
    {
        pixels[i] = NextPixel(cursor);
    }
    UNROLLED for (int i = 0; i < GROUP_PIXELS; ++i)
    {
        dest[i * SCREENWIDTH] = pixels[i];
    }
}

// The last group overlaps the one before it. Painting a few pixels twice costs
// less than the branches to avoid it, which no processor can predict.
TF_INLINE void TF_DrawColumn(pixel_t *dest, int count, const byte *texture,
                             const byte *light, uint32_t row, uint32_t step)
{
    int rest = count - GROUP_PIXELS;
    pixel_t *last_dest = dest + rest * SCREENWIDTH;
    column_cursor_t cursor = {texture, light, row << 9, step << 9};
    column_cursor_t last = cursor;

    if (rest < 0)
    {
        UNROLLED for (int i = 0; i < GROUP_PIXELS - 1; ++i)
        {
            if (i < count)
            {
                dest[i * SCREENWIDTH] = NextPixel(&cursor);
            }
        }
        return;
    }

    last.row += rest * cursor.step;
    PaintGroup(last_dest, &last);
    for (;;)
    {
        UNROLLED for (int i = 0; i < GROUPS_PER_ITERATION; ++i)
        {
            if (dest >= last_dest)
            {
                return;
            }
            PaintGroup(dest, &cursor);
            dest += GROUP_PIXELS * SCREENWIDTH;
            OPTIMISATION_BARRIER(dest);
        }
    }
}

// The positions of four neighbouring pixels.
TF_INLINE u32x4_t Positions(uint32_t first, uint32_t step)
{
    return first + step * (u32x4_t){0, 1, 2, 3};
}

TF_INLINE void PaintSpanGroup(pixel_t *dest, const byte **texels, const byte *light)
{
    UNROLLED for (int i = 0; i < SPAN_GROUP_PIXELS; ++i)
    {
        dest[i] = light[*texels[i]];
    }
}

// Draws a row of a 64 by 64 flat. WebAssembly cannot load from four addresses
// at once, so only the texels' addresses are worked out in vectors.
TF_INLINE void PaintSpan(pixel_t *dest, int count, const byte *flat, const byte *light,
                         u32x4_t x, uint32_t x_step, int x_shift,
                         u32x4_t y, uint32_t y_step, int y_shift)
{
    static _Alignas(u32x4_t) const byte *texels[SCREENWIDTH + SPAN_GROUP_PIXELS];
    const int last = count - SPAN_GROUP_PIXELS;
    const byte **from = texels;

    ROLLED for (u32x4_t *to = (u32x4_t *) texels; to < (u32x4_t *) (texels + count);)
    {
        UNROLLED for (int i = 0; i < SPAN_GROUP_PIXELS; i += 4)
        {
            *to++ = (uint32_t) flat + ((x >> x_shift & 63) | (y >> y_shift & 63 * 64));
            x += 4 * x_step;
            y += 4 * y_step;
        }
    }
    if (last < 0)
    {
        ROLLED for (int i = 0; i < count; ++i)
        {
            dest[i] = light[*texels[i]];
        }
        return;
    }
    ROLLED for (pixel_t *to = dest; to < dest + last; to += SPAN_GROUP_PIXELS, from += SPAN_GROUP_PIXELS)
    {
        PaintSpanGroup(to, from, light);
    }
    PaintSpanGroup(dest + last, texels + last, light);
}

// For Doom and Strife: `position` has x above y, each with ten bits of fraction.
TF_INLINE void TF_DrawPackedSpan(pixel_t *dest, int count, const byte *flat,
                                 const byte *light, uint32_t position,
                                 uint32_t step)
{
    const u32x4_t both = Positions(position, step);

    PaintSpan(dest, count, flat, light, both, step, 26, both, step, 4);
}

// For Heretic and Hexen, which keep all sixteen bits of fraction and so select
// slightly different texels.
TF_INLINE void TF_DrawSpan(pixel_t *dest, int count, const byte *flat,
                           const byte *light, fixed_t x, fixed_t y,
                           fixed_t x_step, fixed_t y_step)
{
    PaintSpan(dest, count, flat, light, Positions(x, x_step), x_step, 16,
              Positions(y, y_step), y_step, 10);
}

// Compares eight columns' row numbers with those one column to the left. A byte
// of the result is nonzero where they differ.
TF_INLINE uint64_t RowDifferences(const byte *rows)
{
    uint64_t current, before;

    __builtin_memcpy(&current, rows, sizeof(current));
    __builtin_memcpy(&before, rows - 1, sizeof(before));
    return current ^ before;
}

// Spans start and end only where a plane's outline changes. Returns the first
// such column from `x` on, or the eighth column if none comes before it.
TF_INLINE int TF_NextEdge(const byte *top, const byte *bottom, int x)
{
    uint64_t changes = RowDifferences(top + x) | RowDifferences(bottom + x);

    return x + __builtin_ctzll(changes | 1ull << 63) / 8;
}

// A fast path for W_CacheLumpNum. Each column of a wall asks for its lump,
// which is nearly always cached already.
TF_INLINE byte *TF_CachedLump(lumpindex_t lump)
{
    memblock_t *cache = lumpinfo[lump]->cache;

    if (cache != NULL && cache[-1].tag == PU_CACHE)
    {
        return (byte *) cache;
    }
    return W_CacheLumpNum(lump, PU_CACHE);
}

// A call through a pointer has its type checked, and then goes through the
// adapter that lets DeHackEd mix up actions. These macros call the usual draw
// functions directly, which avoids both costs.
#define colfunc() (colfunc == R_DrawColumn ? R_DrawColumn() : colfunc())
#define spanfunc() (spanfunc == R_DrawSpan ? R_DrawSpan() : spanfunc())

#endif
