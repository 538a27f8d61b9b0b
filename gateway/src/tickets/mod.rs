//! Tickets: secrets that are good for one purpose and a short time.
//!
//! Invariants:
//! - The book in memory decides. The database follows it, so that tickets survive a restart.
//! - A ticket that a page holds has no expiry. It gets one when its socket is lost, or when the
//!   gateway next starts.
//! - A ticket does not expire while it has a seat in an arena.
//! - Nothing here reads a clock or knows whether a credential has ended; `access` does both.

mod pass;
mod storage;

use std::collections::{HashMap, HashSet};

pub use self::pass::{FIRST_UDP_PEER, Pass, SeatRecord};
pub(crate) use self::storage::{load, save};
use crate::accounts::{CredentialId, GuestId};
use crate::refusal::{Code, Refusal};
use crate::secret::{Digest, Secret};

/// How long a ticket lasts that no socket has held.
pub const LIFETIME_MS: i64 = 300_000;
/// How long a ticket outlives its socket, or the gateway's start.
pub const GRACE_MS: i64 = 30_000;
const MAX_TICKETS: usize = 16_384;
/// All anonymous callers count as one.
const MAX_PER_CALLER: usize = 2048;
/// Lower, so that a script in a loop leaves room for the same caller's pages.
const MAX_UNHELD_PER_CALLER: usize = 256;

/// What a ticket is good for.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Downloading the operator's WADs.
    Wads,
    /// One seat in an arena.
    Arena(Pass),
}

/// What has to stand for a ticket to be good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Backer {
    /// The anonymous role.
    Anonymous,
    /// One login or API token.
    Credential(CredentialId),
    /// Any of a guest's tokens, so that renewing one ends nothing.
    Guest(GuestId),
}

/// A ticket, without its secret.
#[derive(Clone, Debug)]
pub(crate) struct Ticket {
    pub scope: Scope,
    pub backer: Backer,
    /// `None` while a socket holds it.
    pub expires_at: Option<i64>,
    /// The seat that it has taken.
    pub seat: Option<SeatRecord>,
}

impl Ticket {
    fn has_expired(&self, now: i64) -> bool {
        self.end().is_some_and(|end| end <= now)
    }

    fn end(&self) -> Option<i64> {
        self.expires_at.filter(|_| self.seat.is_none())
    }
}

/// A ticket's new state, or `None` if it is gone.
pub(crate) type Edit = (Digest, Option<Ticket>);

/// Every ticket, and which of them the database has yet to hear about.
#[derive(Default)]
pub(crate) struct Book {
    tickets: HashMap<Digest, Ticket>,
    unsaved: HashSet<Digest>,
    stopping: bool,
    last_serial: u32,
}

impl Book {
    pub(crate) fn issue(&mut self, ticket: Ticket, now: i64) -> Result<Secret, Refusal> {
        self.sweep(now);
        let own = || {
            self.tickets
                .values()
                .filter(|each| each.backer == ticket.backer)
        };
        let unheld = own().filter(|each| each.end().is_some()).count();
        let full = |who: &str, most: usize| {
            Err(Code::Full.because(format!(
                "{who} may have {most} tickets; use one again, or wait for some to expire."
            )))
        };
        if ticket.expires_at.is_some() && unheld >= MAX_UNHELD_PER_CALLER {
            return full("Outside of pages, one caller", MAX_UNHELD_PER_CALLER);
        } else if own().count() >= MAX_PER_CALLER {
            return full("One caller", MAX_PER_CALLER);
        } else if self.tickets.len() >= MAX_TICKETS {
            return full("The gateway", MAX_TICKETS);
        }
        let secret = Secret::generate()?;
        self.tickets.insert(secret.digest(), ticket);
        self.unsaved.insert(secret.digest());
        Ok(secret)
    }

    /// Takes back a ticket that could not be stored, and that nobody was given.
    pub(crate) fn withdraw(&mut self, digest: &Digest) {
        self.tickets.remove(digest);
        self.unsaved.remove(digest);
    }

    pub(crate) fn find(&self, digest: &Digest, now: i64) -> Option<&Ticket> {
        self.tickets
            .get(digest)
            .filter(|ticket| !ticket.has_expired(now))
    }

    pub(crate) fn revoke(&mut self, digest: &Digest) -> Option<Scope> {
        let ticket = self.tickets.remove(digest)?;
        self.unsaved.insert(*digest);
        Some(ticket.scope)
    }

    /// Serials run from 2, since a joiner's is its id and the host's id is 1.
    pub(crate) fn next_serial(&mut self) -> u32 {
        self.last_serial = ((self.last_serial + 1) % FIRST_UDP_PEER).max(2);
        self.last_serial
    }

    pub(crate) fn last_serial(&self) -> u32 {
        self.last_serial
    }

    pub(crate) fn set_seat(&mut self, digest: &Digest, seat: Option<&SeatRecord>) {
        if let Some(ticket) = self.tickets.get_mut(digest)
            && ticket.seat.as_ref() != seat
        {
            ticket.seat = seat.cloned();
            self.unsaved.insert(*digest);
        }
    }

    /// The tickets that have a seat.
    pub(crate) fn seats(&self) -> impl Iterator<Item = (&Digest, Backer, &Pass, &SeatRecord)> {
        self.tickets
            .iter()
            .filter_map(|(digest, ticket)| match (&ticket.scope, &ticket.seat) {
                (Scope::Arena(pass), Some(seat)) => Some((digest, ticket.backer, pass, seat)),
                _ => None,
            })
    }

    /// Starts the grace of a ticket whose socket was lost.
    pub(crate) fn release(&mut self, digest: &Digest, now: i64) {
        if let Some(ticket) = self.tickets.get_mut(digest).filter(|_| !self.stopping) {
            ticket.expires_at = Some(now + GRACE_MS);
            self.unsaved.insert(*digest);
        }
    }

    /// From now on a closing socket leaves its tickets held, so that their grace runs from the next
    /// start, however far off that is.
    pub(crate) fn stop(&mut self) {
        self.stopping = true;
    }

    pub(crate) fn sweep(&mut self, now: i64) {
        let expired = self.tickets.extract_if(|_, ticket| ticket.has_expired(now));
        self.unsaved.extend(expired.map(|(digest, _)| digest));
    }

    /// What is to be saved. If that fails, hand it to [`Self::still_unsaved`].
    pub(crate) fn take_edits(&mut self) -> Vec<Edit> {
        let edit = |digest| (digest, self.tickets.get(&digest).cloned());
        self.unsaved.drain().map(edit).collect()
    }

    pub(crate) fn still_unsaved(&mut self, edits: &[Edit]) {
        self.unsaved.extend(edits.iter().map(|(digest, _)| *digest));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket(credential: i64, expires_at: Option<i64>) -> Ticket {
        Ticket {
            scope: Scope::Wads,
            backer: Backer::Credential(credential),
            expires_at,
            seat: None,
        }
    }

    #[test]
    fn each_limit_refuses_only_those_past_it_until_tickets_expire() {
        for (count, filler, refused, allowed, words) in [
            (
                MAX_UNHELD_PER_CALLER,
                1,
                ticket(1, Some(99)),
                Some(ticket(1, None)),
                "Outside",
            ),
            (
                MAX_PER_CALLER,
                1,
                ticket(1, None),
                Some(ticket(2, None)),
                "One caller",
            ),
            (MAX_TICKETS, 2, ticket(1, None), None, "The gateway"),
        ] {
            let mut book = Book::default();
            let entry = |_| (crate::secret::random().unwrap(), ticket(filler, Some(10)));
            book.tickets.extend((1..count).map(entry));
            let last = Ticket {
                expires_at: Some(10),
                ..refused.clone()
            };
            let secret = book.issue(refused.clone(), 0).unwrap();
            book.tickets.insert(secret.digest(), last);
            let refusal = book.issue(refused.clone(), 9).unwrap_err();
            assert!(refusal.detail.starts_with(words), "{refusal}");
            assert!(allowed.is_none_or(|ticket| book.issue(ticket, 9).is_ok()));
            book.issue(refused, 10).unwrap();
        }
    }
}
