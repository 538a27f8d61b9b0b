// Turns the engine's endless main loop into steps.
//
// Binaryen's Asyncify pass replaces the four imports below with code that
// saves and restores the call stack, so the host only ever sees a function
// that returns. The C stack pointer stays where the engine left it, which
// makes the other exports safe to call between steps.

#include <stdio.h>
#include <stdlib.h>
#include <wasi/api.h>

#include "host.h"

typedef struct
{
    char *next;
    char *end;
} saved_stack_t;

TF_IMPORT("asyncify", "start_unwind") void StartUnwind(saved_stack_t *stack);
TF_IMPORT("asyncify", "stop_unwind") void StopUnwind(void);
TF_IMPORT("asyncify", "start_rewind") void StartRewind(saved_stack_t *stack);
TF_IMPORT("asyncify", "stop_rewind") void StopRewind(void);

// Upstream's main(), renamed by the build.
int TF_EngineMain(int argc, char **argv);

static char saved_frames[16 * 1024];
static saved_stack_t saved_stack;
static int suspended;
static tf_yield_t yield_reason;

__attribute__((noinline)) void TF_Yield(tf_yield_t reason)
{
    if (suspended)
    {
        StopRewind();
        suspended = 0;
        return;
    }

    suspended = 1;
    yield_reason = reason;
    saved_stack.next = saved_frames;
    saved_stack.end = saved_frames + sizeof(saved_frames);
    StartUnwind(&saved_stack);
}

__attribute__((noinline)) static void RunEngine(void)
{
    __wasi_size_t count, size;
    uint8_t **arguments;
    uint8_t *text;

    if (__wasi_args_sizes_get(&count, &size) != 0)
    {
        abort();
    }
    arguments = calloc(count + 1, sizeof(*arguments));
    text = malloc(size);
    if (!arguments || !text || __wasi_args_get(arguments, text) != 0)
    {
        abort();
    }

    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    TF_EngineMain(count, (char **) arguments);
}

// This function must need no C stack frame: leaving one would move the stack
// pointer back above the suspended engine's frames.
TF_EXPORT("tf_step") tf_yield_t TF_Step(void)
{
    TF_ReadClock();
    if (suspended)
    {
        StartRewind(&saved_stack);
    }
    RunEngine();
    StopUnwind();
    return yield_reason;
}
