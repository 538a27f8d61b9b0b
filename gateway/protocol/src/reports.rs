//! The reports that a page has made and the gateway has yet to confirm.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{Id, Request, Value};

/// Past this many in an outage, the oldest is lost.
const MAX_UNCONFIRMED: usize = 256;

/// The facts of one report, by name. A name may repeat.
pub type Facts = Vec<(String, Value)>;

/// The game that made some reports which are delivered late. Browsers store it in this form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PastGame {
    /// The [account](crate::Owner::account) that played it, or empty for an anonymous player.
    pub account: String,
    /// The game's id.
    pub game: String,
    /// The `player` of its `Join`.
    pub player: String,
    /// The `session` of its `Join`, or for a host's frags the seat's ticket.
    pub session: String,
    /// The name that `Joined` gave, or empty if there was no answer.
    pub name: String,
    /// The arena, if it was a match.
    pub arena: Option<String>,
    /// For a host's frags, each peer's name. It is empty for a player's own reports.
    pub peers: Vec<(u32, String)>,
    /// Whether the game is known to be over.
    pub ended: bool,
}

/// Numbers the reports of one player or seat, and keeps each until it is `Noted`.
#[derive(Debug, Default)]
pub struct Reports {
    count: u32,
    unconfirmed: VecDeque<(u32, String, Facts)>,
}

impl Reports {
    /// Adds one, and gives what to send for it.
    pub fn add(&mut self, id: Id, kind: &str, facts: Facts) -> Request {
        self.count += 1;
        if self.unconfirmed.len() == MAX_UNCONFIRMED {
            self.unconfirmed.pop_front();
        }
        let report = (self.count, kind.to_owned(), facts);
        self.unconfirmed.push_back(report.clone());
        request(id, report)
    }

    /// Forgets those up to `number`.
    pub fn confirm(&mut self, number: u32) {
        self.unconfirmed.retain(|report| report.0 > number);
    }

    /// The number, kind and facts of each unconfirmed report, in order.
    pub fn pending(&self) -> impl Iterator<Item = &(u32, String, Facts)> {
        self.unconfirmed.iter()
    }

    /// What to send again on a new link, in order.
    pub fn unconfirmed(&self, id: Id) -> impl Iterator<Item = Request> {
        (self.unconfirmed.iter()).map(move |report| request(id, report.clone()))
    }
}

fn request(id: Id, (number, kind, facts): (u32, String, Facts)) -> Request {
    Request::Happened {
        id,
        number,
        kind,
        facts,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_unconfirmed_are_sent_again_in_order() {
        let mut reports = Reports::default();
        let sent: Vec<_> = (0..300)
            .map(|_| reports.add(7, "death", Vec::new()))
            .collect();
        assert!(reports.unconfirmed(7).eq(sent[44..].iter().cloned()));
        reports.confirm(298);
        assert!(reports.unconfirmed(7).eq(sent[298..].iter().cloned()));
    }
}
