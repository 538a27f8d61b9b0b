// The input of a single player's game, which is live or is being replayed.

#ifndef TF_SOLO_LOG_H
#define TF_SOLO_LOG_H

#include "doomtype.h"

#include "host.h"

boolean TF_IsLoggedSoloGame(void);

// Returns false once this tic's keys have all been taken.
boolean TF_PollKey(tf_key_event_t *event);

void TF_Turn(int counts);

#endif
