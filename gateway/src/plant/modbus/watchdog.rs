//! Notices a client that has written tags and then fallen silent.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use tagfrag_protocol::Value;

use crate::tags::TagPath;

/// Clients are told apart by address, since many controllers connect afresh for each request. It
/// holds one entry for each written tag, and one for each address that is the last writer of any.
#[derive(Default)]
pub(super) struct Watchdog {
    written: HashMap<TagPath, (IpAddr, Value)>,
    heard: HashMap<IpAddr, Instant>,
}

impl Watchdog {
    pub(super) fn hear(&mut self, client: IpAddr, now: Instant) {
        self.heard.entry(client).and_modify(|heard| *heard = now);
    }

    pub(super) fn watch(&mut self, client: IpAddr, path: TagPath, value: Value, now: Instant) {
        self.heard.insert(client, now);
        self.written.insert(path, (client, value));
    }

    /// Forgets the silent clients, and gives what they wrote last.
    pub(super) fn expire(
        &mut self,
        limit: Duration,
        now: Instant,
    ) -> Vec<(TagPath, (IpAddr, Value))> {
        self.heard.retain(|_, heard| now - *heard < limit);
        let is_silent = |_: &_, (client, _): &mut (IpAddr, _)| !self.heard.contains_key(client);
        self.written.extract_if(is_silent).collect()
    }
}
