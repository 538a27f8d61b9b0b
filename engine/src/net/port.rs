//! The packets on their way into and out of an engine.

use std::collections::VecDeque;

use crate::{Fault, Memory};

/// Keep in step with `platform/net_port.c`.
const MAX_PACKET_BYTES: usize = 8192;
/// Beyond this many in a queue the oldest is lost, which the protocol makes good.
const MAX_PACKETS: usize = 512;

type Queue = VecDeque<(u32, Vec<u8>)>;

#[derive(Default)]
pub(crate) struct Port {
    inbound: Queue,
    outbound: Queue,
}

impl Port {
    pub fn deliver(&mut self, from: u32, payload: &[u8]) {
        // To the engine, a length of 0 means that the queue is empty.
        if (1..=MAX_PACKET_BYTES).contains(&payload.len()) {
            push(&mut self.inbound, from, payload.into());
        }
    }

    pub fn send(&mut self, to: u32, payload: Vec<u8>) {
        push(&mut self.outbound, to, payload);
    }

    pub fn take_sent(&mut self) -> Vec<(u32, Vec<u8>)> {
        std::iter::from_fn(|| self.outbound.pop_front()).collect()
    }

    pub fn forget(&mut self, peer: u32) {
        self.inbound.retain(|&(from, _)| from != peer);
        self.outbound.retain(|&(to, _)| to != peer);
    }

    /// The `poll_packet` import.
    pub fn poll(
        &mut self,
        memory: &mut dyn Memory,
        peer_address: u32,
        address: u32,
        capacity: u32,
    ) -> Result<i32, Fault> {
        let Some((from, payload)) = self.inbound.pop_front() else {
            return Ok(0);
        };
        if payload.len() > capacity as usize {
            return Err(Fault);
        }
        memory.write(peer_address, &from.to_le_bytes())?;
        memory.write(address, &payload)?;
        Ok(payload.len() as i32)
    }

    /// The `send_packet` import.
    pub fn send_from(&mut self, memory: &dyn Memory, to: u32, address: u32, length: u32) {
        if length as usize <= MAX_PACKET_BYTES {
            let mut payload = vec![0; length as usize];
            if memory.read(address, &mut payload).is_ok() {
                self.send(to, payload);
            }
        }
    }
}

fn push(queue: &mut Queue, peer: u32, payload: Vec<u8>) {
    if queue.len() == MAX_PACKETS {
        queue.pop_front();
    }
    queue.push_back((peer, payload));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_leaves_the_newest_packets_that_fit() {
        let mut port = Port::default();
        for peer in 1..=2000 {
            port.deliver(peer, b"x");
            port.send(peer, b"x".into());
        }
        port.deliver(7, &[]);
        port.deliver(7, &[0; MAX_PACKET_BYTES + 1]);
        for queue in [&port.inbound, &port.outbound] {
            assert_eq!((queue.len(), queue[MAX_PACKETS - 1].0), (MAX_PACKETS, 2000));
        }
    }
}
