//! One player of a match, in a seat or in the queue.

use serde::{Deserialize, Serialize};
use tagfrag_engine::TICS_PER_SECOND;
use tagfrag_engine::hosted::SeatTransport;
use tagfrag_tags::TagPath;

use super::command_queue::CommandQueue;
use super::reports::Reporting;
use super::streaming::Stream;
use crate::recordings::Participant;

/// A player who stops sending commands stands in the world for this long before being taken out of
/// it. So neither a pause key nor a pulled cable dodges a rocket.
pub(super) const IDLE_TICS_UNTIL_AWAY: u32 = 3 * TICS_PER_SECOND;

/// Identifies one page's claim to a seat. A page that reconnects makes a new link.
pub type LinkId = u64;

/// Why a seat or a whole match is paused.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hold {
    /// Whether the gateway has found that a signal from the plant is the cause.
    pub is_by_plant: bool,
    /// The operator's text, which may be empty.
    pub reason: String,
    /// The tags that the reason is about. Only those who may read them are shown it.
    pub tags: Vec<TagPath>,
}

/// Who asks for a seat. This type is stored, so its field names are fixed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeatRequest {
    /// A hash that is the same for one component over all its connections.
    pub key: String,
    /// A hash of the caller and the name that they asked for, which is the same after a reload.
    pub owner: String,
    /// The name that the others see.
    pub name: String,
    /// Hexen's class, from 0.
    pub class: u8,
    /// Whether the player is a program, which gives its seat up to a person.
    pub is_bot: bool,
    /// The page's component, for the level's recording. `None` for a bot of the match's own.
    #[serde(default)]
    pub participant: Option<Participant>,
}

/// The fields that are not skipped are stored, so their names are fixed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Member {
    pub who: SeatRequest,
    /// Whether this is a bot that the match itself plays.
    pub is_own_bot: bool,
    /// `None` in the queue.
    pub seat: Option<u8>,
    /// Whether the log has put this player into the present level.
    pub has_entered: bool,
    /// Whether the previous level has left an inventory for this player.
    pub has_inventory: bool,
    /// The score with which the player enters the level.
    pub earlier_frags: i32,

    /// `None` while the player's page is gone.
    #[serde(skip)]
    pub link: Option<LinkId>,
    /// How much longer the seat is kept while there is no link.
    #[serde(skip)]
    pub reserved_tics: u32,
    /// Whether the player's engine has caught up with the present level.
    #[serde(skip)]
    pub is_ready: bool,
    /// The tics since the player last played.
    #[serde(skip)]
    pub idle_tics: u32,
    #[serde(skip)]
    pub hold: Option<Hold>,
    #[serde(skip)]
    pub commands: CommandQueue,
    #[serde(skip)]
    pub stream: Option<Stream>,
    #[serde(skip)]
    pub round_trip_ms: u16,
    /// What is to blame whenever the seat's datagrams do not come.
    #[serde(skip)]
    pub channel_fault: SeatTransport,
    /// `None` while the seat has no socket.
    #[serde(skip)]
    pub transport: Option<SeatTransport>,
    #[serde(skip)]
    pub reporting: Reporting,
}

impl Member {
    /// Whether the player is to be out of the world.
    pub fn is_away(&self) -> bool {
        self.idle_tics >= IDLE_TICS_UNTIL_AWAY
    }

    /// Takes the player out of the world with the next frame.
    pub fn step_away(&mut self) {
        self.idle_tics = self.idle_tics.max(IDLE_TICS_UNTIL_AWAY);
        self.commands.clear();
    }
}
