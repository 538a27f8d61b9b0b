//! What a seat knows of its peers: who holds the pause, who is silent and how far away they are.
//!
//! A hold is a level, never a toggle. Each notice carries the whole state and a rising number, so
//! a lost one is made good by the next and a late one is ignored.

use super::message::Message;
use super::{HOST_PEER, Port};

const TICS_BETWEEN_NOTICES: u32 = 8;
const SILENCE_MS: f64 = 2000.0;
/// A slower echo waited out a cut, and says nothing about the link as it is now.
const MAX_ROUND_TRIP_MS: f64 = 3000.0;
const SMOOTHING: f64 = 0.25;

struct Peer {
    id: u32,
    heard_ms: f64,
    /// The number of its latest notice, and when that came.
    notice: Option<(u32, f64)>,
    /// Itself if it holds, and those that it speaks for if it is the host.
    holders: Vec<u32>,
    round_trip_ms: Option<f64>,
}

#[derive(Default)]
pub(super) struct Link {
    pub now_ms: f64,
    holds: bool,
    peers: Vec<Peer>,
    notices: u32,
    tics_to_notice: u32,
}

impl Link {
    /// Whether anybody holds the pause.
    pub fn is_held(&self) -> bool {
        self.holds || self.peers.iter().any(|peer| !peer.holders.is_empty())
    }

    pub fn other_holders(&self) -> Vec<u32> {
        self.holders_besides(None)
    }

    pub fn silent(&self) -> Vec<u32> {
        let is_silent = |peer: &&Peer| self.now_ms - peer.heard_ms >= SILENCE_MS;
        let silent = self.peers.iter().filter(is_silent);
        silent.map(|peer| peer.id).collect()
    }

    /// To the farthest peer, or 0 until one has been measured.
    pub fn round_trip_ms(&self) -> i32 {
        let measured = self.peers.iter().filter_map(|peer| peer.round_trip_ms);
        let rounded = measured.map(|ms| (ms.ceil() as i32).max(1));
        rounded.max().unwrap_or(0)
    }

    pub fn hold(&mut self, holds: bool, port: &mut Port) {
        if std::mem::replace(&mut self.holds, holds) != holds {
            self.notify(port);
        }
    }

    /// Once a tic, with the peers that the engine is playing with.
    pub fn tic(&mut self, ids: &[u32], port: &mut Port) {
        self.keep(|id| ids.contains(&id), port);
        for &id in ids {
            if !self.peers.iter().any(|peer| peer.id == id) {
                self.peers.push(Peer {
                    id,
                    heard_ms: self.now_ms,
                    notice: None,
                    holders: Vec::new(),
                    round_trip_ms: None,
                });
                self.tics_to_notice = 0;
            }
        }
        self.tics_to_notice = self.tics_to_notice.saturating_sub(1);
        if self.tics_to_notice == 0 {
            self.notify(port);
        }
    }

    /// Forgets every other peer, and its hold.
    pub fn keep(&mut self, stays: impl Fn(u32) -> bool, port: &mut Port) {
        let before = self.peers.len();
        self.peers.retain(|peer| stays(peer.id));
        if self.peers.len() != before {
            self.notify(port);
        }
    }

    /// Takes every packet that arrives, since any is a sign of life.
    pub fn hear(&mut self, from: u32, payload: &[u8], port: &mut Port) {
        let now_ms = self.now_ms;
        let Some(peer) = self.peers.iter_mut().find(|peer| peer.id == from) else {
            return;
        };
        peer.heard_ms = now_ms;
        match Message::decode(payload) {
            Some(Message::Echo { sent_ms }) => peer.measure(now_ms - sent_ms),
            Some(Message::Notice {
                sent_ms,
                number,
                holds,
                mut other_holders,
            }) => {
                port.send(from, Message::Echo { sent_ms }.encode());
                if !peer.accept(number, now_ms) {
                    return;
                }
                let mut holders = Vec::from_iter(holds.then_some(from));
                if from == HOST_PEER {
                    holders.append(&mut other_holders);
                    peer.holders = holders;
                } else if peer.holders != holders {
                    peer.holders = holders;
                    self.notify(port);
                }
            }
            None => {}
        }
    }

    fn holders_besides(&self, source: Option<u32>) -> Vec<u32> {
        let others = self.peers.iter().filter(|peer| Some(peer.id) != source);
        others.flat_map(|peer| &peer.holders).copied().collect()
    }

    fn notify(&mut self, port: &mut Port) {
        self.notices = self.notices.wrapping_add(1);
        self.tics_to_notice = TICS_BETWEEN_NOTICES;
        for peer in &self.peers {
            let notice = Message::Notice {
                sent_ms: self.now_ms,
                number: self.notices,
                holds: self.holds,
                other_holders: self.holders_besides(Some(peer.id)),
            };
            port.send(peer.id, notice.encode());
        }
    }
}

impl Peer {
    /// Whether a notice is news. After a silence any is, as the peer may be counting from 0 again.
    fn accept(&mut self, number: u32, now_ms: f64) -> bool {
        let is_stale = |(latest, at_ms)| {
            number.wrapping_sub(latest).cast_signed() <= 0 && now_ms - at_ms < SILENCE_MS
        };
        let is_news = !self.notice.is_some_and(is_stale);
        if is_news {
            self.notice = Some((number, now_ms));
        }
        is_news
    }

    fn measure(&mut self, sample_ms: f64) {
        if (0.0..=MAX_ROUND_TRIP_MS).contains(&sample_ms) {
            let smoothed = self.round_trip_ms.get_or_insert(sample_ms);
            *smoothed += (sample_ms - *smoothed) * SMOOTHING;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notice(number: u32, holds: bool, other_holders: &[u32]) -> Vec<u8> {
        let notice = Message::Notice {
            sent_ms: 0.0,
            number,
            holds,
            other_holders: other_holders.into(),
        };
        notice.encode()
    }

    fn linked_to(ids: &[u32]) -> (Link, Port) {
        let (mut link, mut port) = (Link::default(), Port::default());
        link.tic(ids, &mut port);
        port.take_sent();
        (link, port)
    }

    #[test]
    fn a_late_notice_is_ignored_unless_the_peer_has_been_silent() {
        let (mut link, mut port) = linked_to(&[HOST_PEER]);
        link.hear(HOST_PEER, &notice(9, true, &[3]), &mut port);
        link.hear(HOST_PEER, &notice(8, false, &[]), &mut port);
        assert_eq!(link.other_holders(), [HOST_PEER, 3]);
        link.now_ms = SILENCE_MS;
        link.hear(HOST_PEER, &notice(1, false, &[]), &mut port);
        assert!(!link.is_held());
    }

    #[test]
    fn notices_keep_their_order_when_their_number_wraps() {
        let (mut link, mut port) = linked_to(&[HOST_PEER]);
        link.hear(HOST_PEER, &notice(u32::MAX, false, &[]), &mut port);
        link.hear(HOST_PEER, &notice(0, true, &[]), &mut port);
        assert!(link.is_held());
        link.hear(HOST_PEER, &notice(u32::MAX, false, &[]), &mut port);
        assert!(link.is_held());
    }

    #[test]
    fn a_joiner_speaks_only_for_itself_and_the_rest_are_told_at_once() {
        let (mut link, mut port) = linked_to(&[2, 3]);
        link.hear(9, &notice(1, true, &[]), &mut port);
        link.hear(2, &notice(1, true, &[3]), &mut port);
        assert_eq!(link.other_holders(), [2]);
        let told = [(2, notice(2, false, &[])), (3, notice(2, false, &[2]))];
        assert_eq!(port.take_sent()[1..], told);
    }

    #[test]
    fn a_cut_notice_or_an_impossible_echo_changes_nothing() {
        let (mut link, mut port) = linked_to(&[HOST_PEER]);
        let whole = notice(1, true, &[]);
        for length in 0..whole.len() {
            link.hear(HOST_PEER, &whole[..length], &mut port);
        }
        for sent_ms in [f64::NAN, 1.0, -1e9] {
            link.hear(HOST_PEER, &Message::Echo { sent_ms }.encode(), &mut port);
        }
        assert_eq!((link.is_held(), link.round_trip_ms()), (false, 0));
    }
}
