// Preloaded to give one process a wrong wall clock, which a test can set while it runs. The file
// that WRONG_CLOCK_FILE names holds the error in seconds, as a native 64-bit integer.

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *error;

__attribute__((constructor)) static void map_error(void)
{
    const char *name = getenv("WRONG_CLOCK_FILE");
    int file = name ? open(name, O_RDONLY) : -1;
    void *mapped = mmap(NULL, sizeof *error, PROT_READ, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED)
        abort();
    close(file);
    error = mapped;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int) syscall(SYS_clock_gettime, clock, time);
    if (result == 0 && clock == CLOCK_REALTIME && error)
        time->tv_sec += *error;
    return result;
}
