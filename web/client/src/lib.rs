//! The logic of a TagFrag client. The web component and the bots are both shells around it.
//!
//! This crate knows nothing of the DOM, of tokio or of any clock. Each of its three state machines
//! is given events and the time, and is then polled for what its shell must send, show or wait for:
//!
//! | Type | Decides |
//! | --- | --- |
//! | [`Connection`] | Which request a reply belongs to, what to restate after a reconnection, and when to reconnect |
//! | [`GameSession`] | Everything about one game: props, bindings, the pause, telemetry, events, the seat, saves and the screen's text |
//! | [`GameRunner`] | When an engine runs its next tic, and what is reported about that tic |
//!
//! ```text
//! socket <-> Connection <-> GameSession <-> GameRunner <-> engine
//! ```
//!
//! Two jobs outlive the session that starts them: [`backlog`] delivers the events that an ended game
//! left behind, and [`saves::uploader`] moves saves between the browser and the gateway.
//!
//! Every panel downloads this code. It therefore formats no float, uses no `{:?}`, and never slices
//! a `str` in a way that can panic.

pub mod backlog;
mod connection;
mod problem;
mod runner;
pub mod saves;
mod session;
mod values;

pub use connection::{Connection, SocketCommand, WireRequest};
pub use problem::Problem;
pub use runner::{GameRunner, LoadGame, RelaySeat, RelayState, Replay, RunnerCommand, RunnerEvent};
pub use session::{
    BindingSpec, GameEventCode, GamePhase, GameSession, MatchScreen, RequestKey, SavesScreen,
    Screen, SessionInput, SessionOutput, SessionTimer, SharingScreen, TRANSIENT_SEAT_REFUSALS,
    UserAction,
};
