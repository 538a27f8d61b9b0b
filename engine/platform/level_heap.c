// The memory of a level that is played from a log, or into one: its things,
// movers and geometry.
//
// The games keep pointers to things that have been freed, and read through
// them. In the zone, that memory may by then hold a texture on a seat that
// draws, and something else on the referee, which does not. Here a block is
// reused only for another block of its size, in an order that depends on the
// simulation alone.

#include <stdlib.h>
#include <string.h>

#include "i_system.h"

#include "snapshot.h"
#include "solo_log.h"

// Several times what the largest map needs. Pages that are never used cost no
// memory.
#define HEAP_BYTES (32 << 20)

// Every kind of object that a game frees during a level is smaller than this.
#define MAX_REUSED_WORDS 128

// The zone leaves a freed block alone for a long time. So does a single
// player's game, until so many of that size have been freed after it, because
// its demo has to play the same in the native game.
#define SOLO_QUARANTINE_BLOCKS 1024

typedef struct header_s
{
    size_t words;
    struct header_s *next_free;
} header_t;

static char *heap;
static size_t used_bytes;

// For each size, a queue of the free blocks.
static struct
{
    header_t *first, *last;
    int count;
} free_blocks[MAX_REUSED_WORDS];

boolean I_HasLevelHeap(void)
{
    return I_IsHostedMatch() || TF_IsLoggedSoloGame();
}

// A hosted match has a new engine for each level instead.
void I_ClearLevelHeap(void)
{
    if (TF_IsLoggedSoloGame())
    {
        used_bytes = 0;
        memset(free_blocks, 0, sizeof(free_blocks));
    }
}

char *TF_LevelHeap(size_t *used)
{
    *used = used_bytes;
    return heap;
}

void *I_AllocateLevelMemory(int size)
{
    size_t words = ((size_t) (unsigned int) size >> 2) + ((size & 3) != 0);
    int quarantine = TF_IsLoggedSoloGame() ? SOLO_QUARANTINE_BLOCKS : 0;
    header_t *block;

    if (words < MAX_REUSED_WORDS && free_blocks[words].count > quarantine)
    {
        block = free_blocks[words].first;
        free_blocks[words].first = block->next_free;
        --free_blocks[words].count;
        return memset(block + 1, 0, words * 4);
    }
    if (heap == NULL)
    {
        heap = malloc(HEAP_BYTES + sizeof(header_t));
    }
    if (heap == NULL || used_bytes > HEAP_BYTES
     || words > (HEAP_BYTES - used_bytes) / 4)
    {
        I_Error("The level needs more than %d MiB of memory.", HEAP_BYTES >> 20);
    }
    block = (header_t *) (heap + used_bytes);
    block->words = words;
    used_bytes += sizeof(header_t) + words * 4;
    return memset(block + 1, 0, words * 4);
}

// Returns false for memory that belongs to the zone.
boolean I_FreeLevelMemory(void *memory)
{
    header_t *block = (header_t *) memory - 1;

    if ((uintptr_t) block - (uintptr_t) heap >= used_bytes)
    {
        return false;
    }
    if (block->words < MAX_REUSED_WORDS)
    {
        if (free_blocks[block->words].count++ == 0)
        {
            free_blocks[block->words].first = block;
        }
        else
        {
            free_blocks[block->words].last->next_free = block;
        }
        free_blocks[block->words].last = block;
    }
    return true;
}
