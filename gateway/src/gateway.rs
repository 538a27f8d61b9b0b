//! The running gateway: its parts, and the operations that routes and sockets share.

mod alarm_board;
mod holds;
mod operate;
mod plant;
mod probes;
mod reload;
mod trends;
mod upkeep;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use self::alarm_board::AlarmBoard;
pub use self::alarm_board::{AlarmSnapshot, AlarmView};
use self::holds::Holds;
pub use self::holds::{WriteSource, Writer};
pub use self::operate::{Outcomes, Responding, Writing};
pub use self::plant::{BATCH, Plant};
pub use self::reload::Loaded;
pub use self::trends::Found;
use crate::access::Access;
use crate::feed::Feed;
use crate::historian::{Historian, HistorianError};
use crate::linger::Linger;
use crate::plant::{Service, State};
use crate::project::Project;
use crate::refusal::Refusal;
use crate::relay::Relay;
use crate::saves::Saves;
use crate::system;
use crate::wads::Wads;

/// A gateway, apart from the ways of reaching it.
pub struct Gateway {
    /// Who may do what.
    pub access: Arc<Access>,
    /// Where history goes.
    pub historian: Historian,
    /// The game data.
    pub wads: Arc<Wads>,
    /// The saved games.
    pub saves: Arc<Saves>,
    /// The arenas.
    pub relay: Arc<Relay>,
    /// What happens in the games.
    pub feed: Arc<Feed>,
    /// The games that want to save before a stop.
    pub linger: Linger,
    /// How many page sockets are open.
    pub(crate) open_pages: AtomicUsize,
    plant: Mutex<Plant>,
    alarm_board: AlarmBoard,
    holds: Arc<Holds>,
    project: watch::Sender<Arc<Loaded>>,
    /// Rung when the store's next deadline has come nearer.
    alarm_clock: Arc<Notify>,
    /// Why the accounts or the saves could not be used at the latest tidying.
    upkeep_fault: Mutex<Option<Refusal>>,
}

impl Gateway {
    /// Brings the project's tags to life, with the values and alarms that the last run kept.
    pub fn new(
        project: Project,
        access: Access,
        historian: Historian,
        wads: Wads,
        saves: Saves,
    ) -> Result<Self, HistorianError> {
        let (access, alarm_clock) = (Arc::new(access), Arc::new(Notify::new()));
        let feed = Arc::new(Feed::restore(access.clone(), &historian)?);
        let listener = feed.clone();
        let relay = Relay::new(access.clone(), move |arena, lobby| {
            listener.lobby(arena, lobby)
        });
        let alarm_board = AlarmBoard::default();
        let plant = Plant::restore(&historian, alarm_clock.clone(), alarm_board.moved.clone())?;
        let gateway = Self {
            relay: Arc::new(relay),
            feed,
            access,
            plant: Mutex::new(plant),
            alarm_board,
            holds: Arc::new(Holds::restore(&historian)?),
            historian,
            wads: Arc::new(wads),
            saves: Arc::new(saves),
            linger: Linger::default(),
            open_pages: AtomicUsize::new(0),
            project: watch::Sender::default(),
            alarm_clock,
            upkeep_fault: Mutex::default(),
        };
        gateway.load(project);
        // No device is connected yet, so this releases only the retained tags that a crash left held.
        gateway.start_due_releases();
        for service in Service::ALL {
            let (off, no_error) = (State::Off, system::link_error(service.name(), ""));
            gateway.publish([off.values(service.name()), no_error].concat());
        }
        Ok(gateway)
    }
}
