//! A seeded network that delays, reorders and loses packets.

use std::collections::BTreeMap;

use super::Random;

#[derive(Clone, Copy)]
pub struct Quality {
    pub delay_ms: u64,
    /// Up to this much is added to each packet's delay, so packets overtake each other.
    pub jitter_ms: u64,
    pub loss_percent: u64,
}

pub const CLEAN: Quality = Quality {
    delay_ms: 10,
    jitter_ms: 0,
    loss_percent: 0,
};

pub const ROUGH: Quality = Quality {
    delay_ms: 15,
    jitter_ms: 45,
    loss_percent: 3,
};

pub const LOSSY: Quality = Quality {
    loss_percent: 20,
    ..ROUGH
};

pub struct Packet {
    pub from: u32,
    pub to: u32,
    pub payload: Vec<u8>,
}

pub struct Wire {
    pub quality: Quality,
    /// The peer that nothing reaches or leaves.
    pub cut: Option<u32>,
    random: Random,
    /// By the time of arrival, then the order of sending.
    in_flight: BTreeMap<(u64, u64), Packet>,
    sent: u64,
}

impl Wire {
    pub fn new(quality: Quality, seed: u64) -> Self {
        Self {
            quality,
            cut: None,
            random: Random(seed),
            in_flight: BTreeMap::new(),
            sent: 0,
        }
    }

    pub fn send(&mut self, now_ms: u64, packet: Packet) {
        let is_cut = self.cut == Some(packet.from) || self.cut == Some(packet.to);
        if is_cut || self.random.chance(self.quality.loss_percent) {
            return;
        }
        let delay = self.quality.delay_ms + self.random.below(self.quality.jitter_ms + 1);
        self.sent += 1;
        self.in_flight.insert((now_ms + delay, self.sent), packet);
    }

    /// The next packet to arrive by `now_ms`, and when it does.
    pub fn arrival(&mut self, now_ms: u64) -> Option<(u64, Packet)> {
        let next = self.in_flight.first_entry()?;
        (next.key().0 <= now_ms).then(|| (next.key().0, next.remove()))
    }
}
