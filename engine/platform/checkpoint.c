// Lets the host copy an engine's whole memory into another instance.

#include "host.h"

// Grows the memory to at least so many pages of 64 KiB, and returns its size.
TF_EXPORT("tf_memory_pages") int TF_MemoryPages(int wanted)
{
    int present = __builtin_wasm_memory_size(0);

    if (wanted > present)
    {
        __builtin_wasm_memory_grow(0, wanted - present);
    }
    return __builtin_wasm_memory_size(0);
}
