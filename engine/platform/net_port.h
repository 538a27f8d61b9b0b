// The network device, whose addresses are the peer numbers of a relay.

#ifndef TF_NET_PORT_H
#define TF_NET_PORT_H

#include "net_defs.h"

// Keep in step with src/net.
#define HOST_PEER 1

// The peer at an address, or 0 for the host's own player and for NULL.
uint32_t TF_PeerAt(const net_addr_t *address);

#endif
