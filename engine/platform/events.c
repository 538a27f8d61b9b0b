// What has happened since the host last asked. One step may run several tics.

#include <string.h>

#include "host.h"
#include "watch.h"

#define MAX_EVENTS 64

static tf_event_t events[MAX_EVENTS];
static unsigned int added, taken;

tf_event_t *TF_AddEvent(void)
{
    tf_event_t *event = &events[added++ % MAX_EVENTS];

    taken += added - taken > MAX_EVENTS;
    return memset(event, 0, sizeof(*event));
}

// NULL once there is none.
TF_EXPORT("tf_next_event") const tf_event_t *TF_NextEvent(void)
{
    return taken == added ? NULL : &events[taken++ % MAX_EVENTS];
}
