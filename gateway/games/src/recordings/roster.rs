//! Who has had which seat of a game, and what each of them allows.

use serde::{Deserialize, Serialize};
use serde_json::json;
use tagfrag_access::{Access, Caller, Identity};
use tagfrag_base::secret;
use tagfrag_engine::hosted::MAX_SEATS;
use tagfrag_protocol::{RosterEntry, Sharing};

use super::Payer;

/// After this many changes, a seat that changes again stays without a name.
const MAX_ENTRIES: usize = 1024;

/// One component that plays or watches. This type is stored, so its field names are fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Participant {
    /// A hash that is the same for one component over all its connections.
    pub(super) key: String,
    /// `None` for an anonymous caller.
    pub(super) account: Option<String>,
    pub(super) payer: Payer,
    /// What the participant allows as a player.
    pub sharing: Sharing,
}

/// The caller's account, in a form that no account of another data folder has.
pub(super) fn account_of(access: &Access, caller: &Caller) -> Option<String> {
    let identity = Some(caller.identity()).filter(|&it| it != Identity::Anonymous);
    identity.map(|identity| format!("{} {}", access.site_id(), json!(identity)))
}

impl Participant {
    /// The component that has the secret `session`.
    pub fn new(access: &Access, caller: &Caller, payer: Payer, session: &str) -> Self {
        Self {
            key: secret::hex_digest(&json!(["recording", caller.identity(), session]).to_string()),
            account: account_of(access, caller),
            payer,
            // Until it claims a game of its own, nothing says that it wants to be recorded.
            sharing: Sharing {
                record: false,
                watchable: true,
            },
        }
    }

    /// The same component, allowing this.
    pub fn with_sharing(self, sharing: Sharing) -> Self {
        Self { sharing, ..self }
    }

    /// A hash that is the same for one component over all its connections.
    pub fn key(&self) -> &str {
        &self.key
    }
}

/// From this tic on, a seat has this player. This type is stored, so its field names are fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Occupancy {
    pub tic: u32,
    pub seat: u8,
    /// Empty if the seat has no player.
    pub name: String,
    /// `None` for an empty seat, and for one of a match's own bots.
    pub participant: Option<Participant>,
}

impl Occupancy {
    pub fn is_own_bot(&self) -> bool {
        self.participant.is_none() && !self.name.is_empty()
    }
}

/// Every change of players, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Roster(pub Vec<Occupancy>);

impl Roster {
    pub fn present(&self, seat: u8) -> Option<&Occupancy> {
        self.0.iter().rfind(|entry| entry.seat == seat)
    }

    /// The name of each player who has a seat now, and whether that is one of the match's own bots.
    pub fn present_names(&self) -> Vec<(String, bool)> {
        let present = (0..MAX_SEATS as u8).filter_map(|seat| self.present(seat));
        let named = present.filter(|entry| !entry.name.is_empty());
        named.map(|it| (it.name.clone(), it.is_own_bot())).collect()
    }

    pub fn bot_seats(&self) -> Vec<u8> {
        let has_bot = |&seat: &u8| self.present(seat).is_some_and(Occupancy::is_own_bot);
        (0..MAX_SEATS as u8).filter(has_bot).collect()
    }

    pub fn participants(&self) -> impl DoubleEndedIterator<Item = &Participant> {
        self.0.iter().filter_map(|it| it.participant.as_ref())
    }

    /// Notes who has a seat now. Returns whether that is a change.
    pub fn set(&mut self, mut new: Occupancy) -> bool {
        let mut has_changed = false;
        // Hiding from watchers covers the whole game, and so does turning recording on. Turning
        // recording off leaves what has been recorded.
        let earlier = self.0.iter_mut().filter_map(|it| it.participant.as_mut());
        if let Some(now) = &new.participant {
            for earlier in earlier.filter(|it| it.key == now.key) {
                let sharing = Sharing {
                    record: earlier.sharing.record || now.sharing.record,
                    watchable: now.sharing.watchable,
                };
                has_changed |= std::mem::replace(&mut earlier.sharing, sharing) != sharing;
            }
        }
        if self.0.len() >= MAX_ENTRIES {
            (new.name, new.participant) = (String::new(), None);
        }
        let is_same = |it: &Occupancy| (&it.name, &it.participant) == (&new.name, &new.participant);
        if self.present(new.seat).map_or(new.name.is_empty(), is_same) {
            return has_changed;
        }
        self.0.retain(|it| (it.tic, it.seat) != (new.tic, new.seat));
        self.0.push(new);
        true
    }

    /// Whether everybody who has played wants to be recorded, as each of them last said.
    pub fn is_recorded_by_all(&self) -> bool {
        let mut seen = std::collections::HashSet::new();
        let mut latest = self.participants().rev().filter(|it| seen.insert(&it.key));
        latest.all(|it| it.sharing.record)
    }

    /// The roster of the first `tics`, without the players who do not want to be recorded.
    pub fn recorded(&self, tics: u32) -> Self {
        let entries = self.0.iter().filter(|entry| entry.tic <= tics);
        Self(Vec::from_iter(entries.map(
            |entry| match &entry.participant {
                Some(participant) if !participant.sharing.record => Occupancy {
                    tic: entry.tic,
                    seat: entry.seat,
                    ..Occupancy::default()
                },
                _ => entry.clone(),
            },
        )))
    }

    /// The roster as a reader gets it, with no name where `is_shown` says no.
    pub fn entries(&self, mut is_shown: impl FnMut(&Occupancy) -> bool) -> Vec<RosterEntry> {
        let mut entries: Vec<RosterEntry> = Vec::new();
        for entry in &self.0 {
            let is_named = !entry.name.is_empty() && is_shown(entry);
            let player = if is_named { &*entry.name } else { "" };
            let before = entries.iter().rfind(|it| it.seat == entry.seat);
            if before.map_or("", |it| &it.player) != player {
                entries.push(RosterEntry {
                    tic: entry.tic,
                    seat: entry.seat,
                    player: player.into(),
                });
            }
        }
        entries
    }
}
