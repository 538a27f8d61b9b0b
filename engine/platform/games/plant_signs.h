// Draws the two textures of a plant map that no WAD has: a sign, and the
// stripes that stand for bad quality. Include this file after plant_objects.h.

// These are indices into Doom's palette.
enum { BLACK = 0, WHITE_RAMP = 80, FRAME_GREY = 100, RED_RAMP = 176, MAGENTA = 251 };

#define LINE_HEIGHT 9
#define SPACE_WIDTH 4

extern patch_t *hu_font[HU_FONTSIZE];

// Returns NULL for a space, and for a character that the font lacks.
static const patch_t *Glyph(char letter)
{
    return letter >= HU_FONTSTART && letter <= HU_FONTEND ? hu_font[letter - HU_FONTSTART] : NULL;
}

static int Advance(char letter)
{
    return Glyph(letter) != NULL ? Glyph(letter)->width - 1 : SPACE_WIDTH;
}

// The font is red with a dark outline. Its red becomes white.
static void DrawGlyphColumn(byte *pixels, const patch_t *glyph, int x)
{
    const column_t *post = (const column_t *) ((const byte *) glyph + glyph->columnofs[x]);

    for (; post->topdelta != 0xff; post = (const column_t *) ((const byte *) post + post->length + 4))
    {
        for (int i = 0; i < post->length; ++i)
        {
            unsigned int y = post->topdelta + i - glyph->topoffset;
            unsigned int shade = ((const byte *) post)[3 + i] - RED_RAMP;

            if (y < LINE_HEIGHT && shade < 12)
            {
                pixels[y] = WHITE_RAMP + shade;
            }
        }
    }
}

// Draws column `x` of a centred line.
static void DrawTextColumn(byte *pixels, const char *text, int x)
{
    int width = 0;

    for (const char *it = text; *it != '\0'; ++it)
    {
        width += Advance(*it);
    }
    x -= (TF_SIGN_WIDTH - width) / 2;
    for (; *text != '\0' && x >= Advance(*text); ++text)
    {
        x -= Advance(*text);
    }
    if (x >= 0 && Glyph(*text) != NULL)
    {
        DrawGlyphColumn(pixels, Glyph(*text), x);
    }
}

// The result is the pixels of a column's one post. It lasts until the next call.
byte *I_GetPlantColumn(int texture, int x)
{
    static byte post[3 + 128];
    byte *pixels = post + 3;
    const tf_plant_input_t *input =
        &tf_plant_inputs[sign_objects[(unsigned int) x / TF_SIGN_WIDTH % (TF_MAX_SIGNS + 1)]];

    for (int y = 0; y < 128; ++y)
    {
        pixels[y] = (x + y) & 8 ? MAGENTA : BLACK;
    }
    if (texture == tf_bad_texture)
    {
        return pixels;
    }
    post[1] = TF_SIGN_HEIGHT;
    pixels[TF_SIGN_HEIGHT + 1] = 0xff;
    if (input->quality != TF_BAD)
    {
        memset(pixels, FRAME_GREY, TF_SIGN_HEIGHT);
    }
    memset(pixels + 2, BLACK, TF_SIGN_HEIGHT - 4);
    for (int line = 0; line < TF_SIGN_LINES; ++line)
    {
        DrawTextColumn(pixels + 3 + line * LINE_HEIGHT, input->lines[line], x & (TF_SIGN_WIDTH - 1));
    }
    return pixels;
}
