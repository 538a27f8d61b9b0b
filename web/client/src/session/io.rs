//! Everything that goes into a session, and everything that comes out.

use tagfrag_engine::props::{BindingId, Prop, PropError, Value};
use tagfrag_engine::{Game, Input};
use tagfrag_protocol::{Reply, Request, SaveSlot};

use super::binding_spec::BindingSpec;
use super::phase::GamePhase;
use crate::backlog::{BacklogFilter, EventBacklog};
use crate::problem::Problem;
use crate::runner::{LoadGame, RunnerCommand, RunnerEvent};
use crate::saves::uploader::{HandOver, TransferError};
use crate::saves::{PendingSave, SaveEntry, SaveTarget};

/// Names one of a session's standing requests. The shell maps it to an id on its connection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RequestKey {
    /// Watches whether the connection is up.
    Connection,
    /// A binding's subscription.
    Binding(BindingId),
    /// The state of the project's `[play]` rules.
    PlayRules,
    /// The load plan that the splash screen shows.
    Preview,
    /// The load plan of a game that is starting.
    LoadPlan,
    /// The ticket for downloading the operator's files.
    Ticket,
    /// The player's tag folder and events.
    Player,
    /// The seat in an arena.
    Seat,
    /// Learns that the gateway is stopping, during a netgame.
    SeatShutdown,
    /// The list of the user's saves.
    Saves,
    /// Makes a gateway that is stopping wait for the last save.
    SaveShutdown,
    /// Learns of sign-ins, and makes a sign-out wait for the last save.
    SignIns,
    /// The log of the single player's game with this number.
    Record(u32),
    /// What is being watched.
    Watch,
    /// The ghost of the present level.
    Ghost,
    /// The tags of a plant map.
    Plant,
}

/// One of a session's timers. Setting a timer again replaces its earlier time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SessionTimer {
    /// Asks again for a seat that was refused.
    SeatRetry,
    /// Asks again for a seat in a standing arena whose match has failed.
    ArenaRetry,
    /// Loads a watched game again, because its socket has given up.
    WatchRetry,
    /// Opens the logs again that a busy gateway has refused.
    RecordRetry,
    /// Tries again to upload saves.
    UploadRetry,
    /// Enables the button that deletes a saved game.
    ArmDeleteButton,
    /// Checks again whose cookie the browser has.
    CookieCheck,
    /// Looks for events that other pages have abandoned.
    BacklogSweep,
    /// The host's heartbeat is overdue.
    Heartbeat,
    /// Checks that the runner still answers.
    Watchdog,
}

/// The `code` of a `gameevent`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(
    missing_docs,
    reason = "docs/reference/component.md describes each code"
)]
pub enum GameEventCode {
    Fatal = -1,
    RelayUnreachable = 1,
    RelayConnected = 2,
    RelayClosed = 5,
    Reconnecting = 6,
    HostUnreachable = 7,
    Disconnected = 9,
    Started = 10,
    PlayerTimedOut = 12,
    HostLeft = 13,
    PropRefused = 20,
    BindingProblem = 21,
    Exited = 22,
    Saved = 23,
    SaveProblem = 24,
    Offered = 25,
    HandedOver = 26,
    PlayerLeft = 27,
    GatewayStopping = 28,
    Evicted = 29,
    UserChanged = 30,
    ControlsPassed = 31,
    ControlsReceived = 32,
}

/// Something that the player did.
#[derive(Debug)]
pub enum UserAction {
    /// Pressed or moved a key, a button, a stick or the mouse.
    Input(Input),
    /// Pressed a menu key, which ends the player's own pause.
    OpenMenu,
    /// Started the game in the way that loses nothing: the last game is continued, if there is one.
    Play,
    /// Started a new game.
    NewGame,
    /// Chose to continue the game in this slot.
    Continue(SaveSlot),
    /// Asked to delete the game in this slot.
    Discard(SaveSlot),
    /// Answered whether a game is to be deleted.
    ConfirmDeletion(bool),
    /// Accepted the game that a colleague has handed over.
    AcceptOffer,
    /// Declined that game, or hid the offer.
    DismissOffer,
    /// Opened or closed the form that asks for a hand-over's recipient.
    ShowHandOverForm(bool),
    /// Asked to pass the game to a user. The number comes back in the session's answer.
    HandOver(u32, String),
    /// Passed the controls to the watcher who has asked for them.
    PassControls,
}

/// What a shell tells its session.
#[derive(Debug)]
pub enum SessionInput<B> {
    /// The game has entered a page. Until then a session only keeps its props.
    Attach {
        /// The gateway's address.
        base_url: String,
        /// Random text that lets this session, and no other, take its player's folder back after an
        /// outage.
        secret: String,
    },
    /// The page has had its chance to add the game's bindings, so the game may start.
    Ready,
    /// The game's page is in a frame, which its host may remove with no warning.
    InFrame,
    /// The host is alive.
    Heartbeat,
    /// The page's security policy has blocked something that the game needs.
    Blocked(Problem),
    /// The game has left its page. Everything is stopped and closed.
    Detach,
    /// From now on the shell opens requests on another connection.
    GatewayChanged {
        /// The gateway's address.
        base_url: String,
        /// Whether only one token was replaced by another.
        is_token_renewal: bool,
    },
    /// A value for a prop, already checked against [`props`](super::GameSession::props).
    SetProp(Prop, Value),
    /// The page gave a value that was refused. `None` is a prop that does not exist.
    RefuseProp(Option<Prop>, PropError),
    /// The page sets props again, so an earlier complaint about an unknown prop has expired.
    ForgetUnknownProp,
    /// Whether the page has chosen `config.game`. If not, a joiner plays the host's game.
    GameChosen(bool),
    /// All of the game's bindings as they are now.
    Bindings(Vec<BindingSpec>),
    /// The player did something.
    User(UserAction),
    /// A reply to a standing request.
    Reply(RequestKey, Reply),
    /// The reply to a binding's [write](SessionOutput::Write).
    WriteReply(BindingId, Reply),
    /// The connection is down because its login or token has ended.
    SignedOut,
    /// An event from the present runner.
    Runner(RunnerEvent<B>),
    /// A timer has expired.
    Timer(SessionTimer),
    /// The game has gone out of sight, and its page may be about to close.
    OutOfSight,
    /// The browser shows the page again, or leaves it.
    PageTransition {
        /// False when the page is left.
        is_shown: bool,
        /// Whether the page goes into the back/forward cache, or comes from there.
        is_cached: bool,
    },
    /// Answers [`SessionOutput::CheckCookie`] with the user's name, which is empty for nobody.
    CookieUser(String),
    /// Answers [`SessionOutput::ListLocalSaves`].
    LocalSavesListed(Vec<SaveEntry>),
    /// Answers [`SessionOutput::StoreLocally`].
    StoredLocally(PendingSave<B>, Result<(), Problem>),
    /// The result for one save of [`SessionOutput::UploadSaves`].
    Uploaded(SaveEntry, Result<(), TransferError>),
    /// Answers [`SessionOutput::FetchSaves`] with its number, and a result for each save in order.
    SavesFetched(u32, Vec<Result<B, TransferError>>),
    /// Answers [`SessionOutput::SendHandOver`].
    HandOverSent(HandOver<B>, Result<(), TransferError>),
}

/// What a session asks its shell to do, in order.
///
/// Jobs on the local store run one after another, and so do jobs with the gateway's saves. A job
/// that runs *last* waits for all earlier jobs of both kinds.
#[derive(Debug, PartialEq)]
pub enum SessionOutput<B> {
    /// Open a standing request, in place of any that has this key.
    Open(RequestKey, Request),
    /// Replace a standing request, and keep its id.
    Amend(RequestKey, Request),
    /// Send a request under the id of a standing request, unless the connection is down.
    Send(RequestKey, Request),
    /// Send a one-shot request for this binding.
    Write(BindingId, Request),
    /// Close a standing request, if it is open. No more of its replies may reach the session.
    Close(RequestKey),
    /// The same, as a job that runs last, so that the gateway waits for the saves.
    CloseAfterUploads(RequestKey),
    /// Move a standing request to the present connection without a gap, if it is open.
    Move(RequestKey),
    /// Replace the socket, so that the gateway sees the browser's present cookie.
    Reconnect,
    /// Ask the gateway whose cookie the browser has, if the connection uses that cookie.
    CheckCookie,
    /// Report this timer after so many milliseconds.
    SetTimer(SessionTimer, u32),

    /// Create a runner for this game, in place of any earlier one.
    StartRunner(Game),
    /// End the runner. With a target, first get its last save and store that there.
    StopRunner(Option<SaveTarget>),
    /// Load the runner's game.
    Load(Box<LoadGame<B>>),
    /// Use this ticket for downloads from now on.
    DownloadTicket(String),
    /// Replace the socket to the relay, which the gateway has lost.
    ReconnectRelay,
    /// Pass this command to the runner.
    Runner(RunnerCommand),

    /// The game has entered this phase, perhaps once more.
    Phase(GamePhase),
    /// Dispatch a `propchange`.
    PropChanged(Prop, Value),
    /// Dispatch a `gameevent`.
    GameEvent(GameEventCode, String),
    /// Log the technical text of a problem, which the screen does not show.
    Log(String),

    /// Store a backlog under this key, or delete the key if there is no backlog.
    StoreBacklog(String, Option<EventBacklog>),
    /// Deliver the backlog of a game that has just ended, with the credential that the game had.
    DeliverOwnBacklog(BacklogFilter),
    /// Deliver stored backlogs over the present connection.
    DeliverBacklogs(BacklogFilter),

    /// List the local store.
    ListLocalSaves,
    /// Store a save locally. With `true`, the page may be closing, so it must not wait for its turn.
    StoreLocally(PendingSave<B>, bool),
    /// Upload this account's waiting saves, and [those](super::GameSession::unsent_saves) that the
    /// session still has when the job's turn comes.
    UploadSaves(String),
    /// Fetch these saves for the run with this number.
    FetchSaves(u32, Vec<SaveEntry>),
    /// Delete every local version of the first entry's slot, and then the second on the gateway.
    DeleteSave(SaveEntry, Option<SaveEntry>),
    /// Hand a game over, as a job that runs last, and tell the caller the result.
    SendHandOver(HandOver<B>),
    /// Tell the caller of the hand-over with this number that it has failed.
    RefuseHandOver(u32),
    /// Store an accepted game and delete its offer, as a job that runs last.
    TakeOver(PendingSave<B>, SaveEntry),
}
