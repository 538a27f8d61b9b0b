//! Arenas: the seats and the lobby, which go over the page socket, and the relay's own socket.

use serde::{Deserialize, Serialize};

/// Where the relay is, relative to the gateway's base. An arena's socket is at `<this><arena>`.
pub const RELAY_PATH: &str = "system/doom-relay/";

/// A browser offers this and its ticket as subprotocols. It cannot read why an upgrade failed, so
/// the relay accepts such a socket and refuses by closing it.
pub const RELAY_PROTOCOL: &str = "tagfrag-relay";

/// The status with which the relay closes a socket that is not to come back. The reason is a
/// refusal's code, a colon, a space and a sentence.
pub const RELAY_REFUSED: u16 = 4000;

/// The id of the host's seat.
pub const HOST_PEER: u32 = 1;

/// How long a seat is held for a player whose link has broken.
pub const SEAT_HOLD_MS: u32 = 20_000;

/// Room for any player's folder's name, with its suffix.
pub const MAX_SEAT_NAME_CHARACTERS: usize = 80;

/// Which end of a match a seat is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ArenaRole {
    /// Runs the game's server, and sets the rules.
    Host,
    /// Any other player.
    Join,
}

/// One file of a seat's game data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileHash {
    /// As the operator knows it.
    pub name: String,
    /// In hexadecimal.
    pub sha256: String,
}

/// What a seat plays. The rules count only where they are the host's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// The game's id.
    pub game: String,
    /// The engine module's SHA-256.
    pub engine: String,
    /// The IWAD and then the add-ons.
    pub files: Vec<FileHash>,
    /// The `iwad` to wish for, to get those files.
    pub iwad: String,
    /// The `pwads` to wish for.
    pub pwads: Vec<String>,
    /// The `warp` to wish for, since an add-on that cannot start there is left out.
    #[serde(default)]
    pub warp: Option<(u8, u8)>,
    /// How many players the match starts with.
    pub players: u8,
    /// `deathmatch`, `coop` or `altdeath`.
    pub rules: String,
}

impl Terms {
    /// Why a player with these terms cannot join `host`, and what to do about it.
    pub fn mismatch(&self, host: &Self) -> Option<String> {
        if self.game != host.game {
            let (ours, theirs) = (&self.game, &host.game);
            return Some(format!(
                "The host plays {theirs} and this seat {ours}; choose the same game."
            ));
        }
        if self.engine != host.engine {
            return Some("The host's engine is of another version; reload both pages.".into());
        }
        let places = 0..self.files.len().max(host.files.len());
        let mut pairs = places.map(|place| (self.files.get(place), host.files.get(place)));
        let cause = pairs.find_map(|pair| match pair {
            (Some(ours), Some(theirs)) if ours.sha256 == theirs.sha256 => None,
            (Some(ours), Some(theirs)) if ours.name == theirs.name => {
                Some(format!("The host has another version of {}", ours.name))
            }
            (Some(ours), Some(theirs)) => Some(format!(
                "The host has {} where this seat has {}",
                theirs.name, ours.name
            )),
            (Some(ours), None) => Some(format!("The host does not play {}", ours.name)),
            (None, theirs) => theirs.map(|file| format!("The host also plays {}", file.name)),
        })?;
        Some(format!("{cause}; start both with the same files."))
    }
}

/// A component's claim to a seat, which it sends again whenever any of it changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatClaim {
    /// The arena's name.
    pub arena: String,
    /// Which seat.
    pub role: ArenaRole,
    /// What the lobby calls the player. Empty asks for the user's name or a number.
    pub player: String,
    /// That of the seat which it has been given, to take it back after a broken link or a restart.
    pub ticket: Option<String>,
    /// `None` while a joiner waits to hear the host's.
    pub terms: Option<Terms>,
    /// The host's word that the match has begun.
    pub started: bool,
}

/// Somebody in an arena.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occupant {
    /// The id in the relay's frames.
    pub peer: u32,
    /// Never that of another seat, not even of the next host, and the same after a restart.
    pub serial: u32,
    /// What the lobby calls them.
    pub player: String,
    /// Whether their relay socket is open, which a component's is once its game has loaded.
    pub linked: bool,
}

/// A seat that has ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Departure {
    /// Who had it.
    pub occupant: Occupant,
    /// Whether it was held for them in vain, as against given up.
    pub timed_out: bool,
}

/// An arena as those in it see it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lobby {
    /// Every seat, also those that are being held, the host's first and then in order of arrival.
    pub seats: Vec<Occupant>,
    /// The latest seats that have ended and not been taken again, oldest first.
    pub left: Vec<Departure>,
    /// The host's, if there is a host and its page has said them.
    pub terms: Option<Terms>,
    /// Whether that host's match has begun.
    pub started: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(files: &[(&str, &str)]) -> Terms {
        let file = |&(name, sha256): &(&str, &str)| FileHash {
            name: name.into(),
            sha256: sha256.into(),
        };
        Terms {
            game: "doom".into(),
            engine: "e".into(),
            files: files.iter().map(file).collect(),
            iwad: String::new(),
            pwads: Vec::new(),
            warp: None,
            players: 2,
            rules: "coop".into(),
        }
    }

    #[test]
    fn a_mismatch_names_the_first_file_that_differs() {
        let host = terms(&[("a.wad", "1"), ("b.deh", "2")]);
        let changed = |change: fn(&mut Terms)| {
            let mut ours = host.clone();
            change(&mut ours);
            ours
        };
        for (ours, words) in [
            (terms(&[("a.wad", "1")]), "also plays b.deh"),
            (terms(&[("a.wad", "3")]), "another version of a.wad"),
            (terms(&[("c.wad", "3")]), "a.wad where this seat has c.wad"),
            (changed(|t| t.files.push(t.files[0].clone())), "not play a"),
            (
                changed(|t| t.game = "hexen".into()),
                "doom and this seat hexen",
            ),
            (changed(|t| t.engine.clear()), "engine is of another"),
        ] {
            let sentence = ours.mismatch(&host).unwrap();
            assert!(sentence.contains(words), "{sentence}");
        }
        let renamed = terms(&[("x.wad", "1"), ("y.deh", "2")]);
        assert_eq!(renamed.mismatch(&host), None);
        assert_eq!(changed(|t| t.players = 4).mismatch(&host), None);
    }
}
