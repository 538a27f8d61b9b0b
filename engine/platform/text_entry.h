#ifndef TF_TEXT_ENTRY_H
#define TF_TEXT_ENTRY_H

#include "d_event.h"

// Sees each press before the game does. True if it has been dealt with.
boolean TF_TakeForName(const event_t *pressed);

#endif
