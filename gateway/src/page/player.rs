//! The players' folders that a page feeds.

use tagfrag_protocol::{Id, Reply, Value};

use super::Session;
use crate::access::Action;
use crate::feed::Origin;
use crate::gateway::Plant;
use crate::players::{Claim, Roster};
use crate::refusal::{Code, Refusal};

const MAX_PLAYERS: usize = 16;

pub(super) fn not_joined(id: Id) -> Refusal {
    Code::NotJoined.because(format!(
        "No player has the id {id} here; send `join` first."
    ))
}

impl Session {
    pub(super) fn join(
        &mut self,
        id: Id,
        player: &str,
        game: &str,
        secret: &str,
    ) -> Result<(), Refusal> {
        self.check(Action::Play)?;
        self.check_room(id, self.seats.len(), MAX_PLAYERS, "players")?;
        let claim = Claim {
            player,
            game,
            secret,
            by: self.caller.identity(),
            roster: &Roster::new(self.gateway.access.users()?),
        };
        let (mut plant, now) = self.gateway.plant();
        let Plant { store, players, .. } = &mut *plant;
        let (seat, name) = players.join(store, claim, now)?;
        self.seats.insert(id, seat);
        self.mailbox.push(Reply::Joined {
            id,
            player: name.clone(),
        });
        let origin = Origin {
            by: claim.by,
            wanted: player,
            session: secret,
        };
        let mailbox = self.mailbox.clone();
        let track = move |every| mailbox.push(Reply::Track { id, every });
        // Under the plant's lock, so that the feed sees a name change hands in the same order.
        let reporter = self.gateway.feed.join(origin, &name, game, track);
        self.reporters.insert(id, reporter);
        Ok(())
    }

    /// Tells the feed that a player is not coming back.
    pub(super) fn end_game(&mut self, id: Id) {
        let reporter = self.reporters.remove(&id);
        if let Some(reporter) = reporter.or_else(|| self.backlogs.remove(&id)) {
            reporter.close();
        }
    }

    /// A reload can take the right to play away, and stats that nobody may update are not good.
    pub(super) fn evict_players(&mut self) {
        let Err(refusal) = self.check(Action::Play) else {
            return;
        };
        for (id, seat) in std::mem::take(&mut self.seats) {
            self.end_game(id);
            let (mut plant, now) = self.gateway.plant();
            let Plant { store, players, .. } = &mut *plant;
            players.leave(store, seat, now);
            self.refuse(id, &refusal);
        }
    }

    /// Fails, and tells each, once an administrator has ended any of its players.
    pub(super) fn confirm_players(&mut self) -> Result<(), Refusal> {
        let mut standing = Ok(());
        for (&id, seat) in &self.seats {
            let verdict = self.gateway.plant().0.players.confirm(seat);
            if let Err(refusal) = verdict {
                self.refuse(id, &refusal);
                standing = Err(refusal);
            }
        }
        self.evicted = standing.is_err();
        standing
    }

    pub(super) fn report(&self, id: Id, stats: Vec<(String, Value)>) -> Result<(), Refusal> {
        self.check(Action::Play)?;
        let seat = self.seats.get(&id).ok_or_else(|| not_joined(id))?;
        let (mut plant, now) = self.gateway.plant();
        let Plant { store, players, .. } = &mut *plant;
        players.confirm(seat)?;
        players.report(store, seat, stats, now)
    }
}
