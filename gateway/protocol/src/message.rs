//! The requests and replies of the page socket.

use serde::{Deserialize, Serialize};

use crate::{
    Alarm, AlarmRow, Audience, EventReport, FileHash, GameDataRequest, GameEvent, GhostClaim,
    GhostTrack, Id, LoadPlan, Lobby, MatchView, PastGame, PlayClaim, Priority, Quality,
    RecordClaim, SaveInfo, SaveOwner, SeatClaim, Turn, Value, WatchClaim, WatchView,
};

/// What a subscription follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SubscriptionSource {
    /// A tag or one of its properties, by path. It need not exist yet.
    Tag(String),
    /// An expression, which the gateway evaluates.
    Expr(String),
    /// The whole list of alarms.
    Alarms,
    /// The first rows of the alarm list, sent as changes to the previous rows.
    AlarmTable {
        /// How many rows the page shows.
        rows: u32,
        /// Only the alarms in this provider or folder.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        folder: Option<String>,
        /// Only the alarms of this priority or a higher one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        priority: Option<Priority>,
    },
}

/// A message from a page to the gateway.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Request {
    /// Starts the session, with a credential if the page has one.
    Hello { token: Option<String> },
    /// Asks for the source's present state and then for every change, until `Close`.
    Subscribe { id: Id, source: SubscriptionSource },
    /// Like `Subscribe`, but each sample has [`SampleDetails`], and a change of those is sent too.
    Follow { id: Id, source: SubscriptionSource },
    /// Asks why the project's `[play]` rules hold every game, now and after each change, until
    /// `Close`. It needs no role. The answer is `PlayRules`.
    PlayRules { id: Id },
    /// Writes a tag. The answer is `Done` or `Refused`.
    Write { id: Id, path: String, value: Value },
    /// Writes a tag and holds it. The gateway writes the release after `Release`, when the socket is
    /// lost, or when `Renew` stops coming. The answer is `Done` or `Refused`.
    Press { id: Id, path: String, value: Value },
    /// Keeps a press active. The answer is `Done`, or `Refused` if the press has ended.
    Renew { id: Id, path: String },
    /// Ends a press. The answer is `Done` or `Refused`.
    Release { id: Id, path: String },
    /// Acknowledges alarms by their ids. The answer is `Done` or `Refused`.
    Acknowledge { id: Id, alarms: Vec<String> },
    /// Shelves the alarms of these activations, or unshelves them if `seconds` is 0. The answer is
    /// `Done` or `Refused`.
    Shelve {
        id: Id,
        alarms: Vec<String>,
        seconds: u32,
    },
    /// Asks which files a game is to load. The answer is `LoadPlan` or `Refused`.
    #[serde(rename = "plan")]
    LoadPlan {
        id: Id,
        #[serde(rename = "wish")]
        data_request: GameDataRequest,
    },
    /// Claims a player's tag folder until `Close`. An empty `player` asks for the default name.
    /// `session` is a random secret that the component keeps. After a reconnection the secret lets
    /// the component take over its folder from the dead socket, instead of becoming `Player1-2`.
    /// The answer is `Joined` or `Refused`.
    Join {
        id: Id,
        player: String,
        game: String,
        session: String,
    },
    /// Reports the changed stats of the player who joined as `id`, by their output names. The first
    /// `Stats` after `Join` has every stat. The only possible answer is `Refused`.
    Stats {
        id: Id,
        values: Vec<(String, Value)>,
    },
    /// Reports a [`GameEvent`]. The answer is `EventAck`. Until that arrives, the page sends the
    /// event again after each `Joined` or `Seated`. An event with number 0 restates the current
    /// state: it gets no answer, and the feed publishes it only if the gateway did not know that
    /// state.
    #[serde(rename = "happened")]
    Event(EventReport),
    /// Opens `id` for the events that an earlier game could not deliver, without bringing that
    /// game's player online. The answer is `Done`. `Event` and `Close` requests follow under the
    /// same id.
    Backlog { id: Id, game: Box<PastGame> },
    /// Reports the position of the player who joined as `id`, while `TrackPosition` asks for it.
    /// The values are x, y and z in 16.16 fixed point, the angle (2^32 is a full circle), and the
    /// three velocities per tic.
    Position { id: Id, values: Vec<i32> },
    /// Holds a ticket for the operator's WADs, which stays valid until `Close`, or until 30 seconds
    /// after the socket is lost. The answer is `Ticket` or `Refused`.
    Ticket { id: Id },
    /// Asks for the caller's saves, now and after each change, until `Close`. The answer is `Saves`.
    Saves { id: Id },
    /// Delays the gateway's shutdown. The gateway sends `Stopping` first, and then keeps serving
    /// until `Close`, for at most three seconds.
    #[serde(rename = "linger")]
    DelayShutdown { id: Id },
    /// Asks for `SignedIn` and `SigningOut`, until `Close`.
    SignIns { id: Id },
    /// Takes a seat in an arena until `Close`. If `id` is already open, updates that seat's claim.
    /// The answer is `Seated`, followed by a `Lobby` for each change. `Refused` ends the seat.
    Seat { id: Id, claim: Box<SeatClaim> },
    /// Takes a seat in an arena's hosted match until `Close`, and does what `Join` does. If `id` is
    /// already open, updates the claim's `hold`. The answers are `Joined` and `Seated`, and then a
    /// `Match` for each change. `Refused` ends the claim.
    Play { id: Id, claim: Box<PlayClaim> },
    /// Opens the log of a single player's game until `Close`, which ends that game's recording. If `id`
    /// is already open, updates the claim. The answer to a new `id` is `Recording`, and then an
    /// `Audience` for each change.
    Record { id: Id, claim: Box<RecordClaim> },
    /// Adds to the log that is open as `id`. `offset` is the log's length before these bytes. If they are
    /// the `last`, the answer is `Done`.
    Append {
        id: Id,
        offset: u32,
        bytes: Vec<u8>,
        last: bool,
    },
    /// Passes the controls of the `Record` or `Play` with this `id` to the audience's `next`. The answer
    /// is `Passed`.
    PassControls { id: Id },
    /// Watches until `Close`. If `id` is already open, updates the claim. The answer is a `Watching` for
    /// each change, and perhaps `Turn`.
    Watch { id: Id, claim: Box<WatchClaim> },
    /// Follows a ghost until `Close`. The answer is a `Ghost` for each part of its way.
    Ghost { id: Id, claim: Box<GhostClaim> },
    /// Follows the tags of a plant map until `Close`. The answer is a `Plant` for each change. A `Position`
    /// with this `id` puts the player in the map's zones, and one with no values takes them out.
    Plant { id: Id, map: FileHash },
    /// Ends a long-lived request: it unsubscribes, takes a player offline, revokes a ticket or
    /// gives up a seat.
    Close { id: Id },
}

impl Request {
    /// The request that reports `event`.
    pub fn event(id: Id, number: u32, event: &GameEvent) -> Self {
        Self::Event(EventReport::new(id, number, event))
    }

    /// The request's id. Only `Hello` has none.
    pub fn id_mut(&mut self) -> Option<&mut Id> {
        match self {
            Self::Hello { .. } => None,
            Self::Subscribe { id, .. }
            | Self::Follow { id, .. }
            | Self::PlayRules { id }
            | Self::Write { id, .. }
            | Self::Press { id, .. }
            | Self::Renew { id, .. }
            | Self::Release { id, .. }
            | Self::Acknowledge { id, .. }
            | Self::Shelve { id, .. }
            | Self::LoadPlan { id, .. }
            | Self::Join { id, .. }
            | Self::Stats { id, .. }
            | Self::Event(EventReport { id, .. })
            | Self::Backlog { id, .. }
            | Self::Position { id, .. }
            | Self::Ticket { id }
            | Self::Seat { id, .. }
            | Self::Play { id, .. }
            | Self::Record { id, .. }
            | Self::Append { id, .. }
            | Self::Watch { id, .. }
            | Self::Ghost { id, .. }
            | Self::Plant { id, .. }
            | Self::PassControls { id }
            | Self::Saves { id }
            | Self::DelayShutdown { id }
            | Self::SignIns { id }
            | Self::Close { id } => Some(id),
        }
    }
}

/// A tag's value with its quality and timestamp.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Sample {
    /// The value. Do not rely on it unless the quality is good.
    pub value: Value,
    /// The value's quality code.
    pub quality: Quality,
    /// When the source produced the value, in epoch milliseconds.
    pub timestamp: i64,
}

/// What a screen needs to know about a followed value, beside the value itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SampleDetails {
    /// The tag's engineering unit.
    pub unit: Option<String>,
    /// The tag's description.
    pub description: Option<String>,
    /// The low end of the tag's range.
    pub min: Option<f64>,
    /// The high end of the tag's range.
    pub max: Option<f64>,
    /// Whether the tag is writable, and this caller may write it.
    pub writable: bool,
    /// The most urgent alarm behind the value.
    pub alarm: Option<AlarmCause>,
    /// The value that a schedule will cause within a minute, if nothing else changes.
    pub upcoming: Option<Value>,
    /// The player in whose folder the tag is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player: Option<String>,
}

/// An alarm that a value counts, or that is active on a tag from which the value comes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlarmCause {
    /// The alarm's name.
    pub name: String,
    /// The alarm's priority.
    pub priority: Priority,
    /// Whether the alarm is on a tag that the subscription names, and not on one further upstream.
    pub direct: bool,
}

/// A message from the gateway to a page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Reply {
    /// Answers `Hello`. `notice` explains a role that is lower than the project asked for.
    Welcome {
        role: String,
        notice: Option<String>,
    },
    /// A subscription's value. `problem` is a sentence about a missing tag or a failed evaluation.
    Sample {
        id: Id,
        sample: Sample,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        problem: Option<String>,
        /// The device whose lost connection has made the value bad.
        #[serde(rename = "disconnectedDevice")]
        #[serde(default, skip_serializing_if = "Option::is_none")]
        disconnected_device: Option<String>,
        /// The tag behind the value whose publisher could die unnoticed. Such a value must not hold
        /// a control.
        #[serde(rename = "unsupervisedSource")]
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unsupervised_source: Option<String>,
        /// Present in the answers to `Follow`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        details: Option<Box<SampleDetails>>,
    },
    /// The state of the `[play]` rules. `rules` is how many the project has. `reasons` has a text for
    /// each that holds the games now, and `warnings` for each that a schedule is about to make true.
    /// A text is empty if there is nothing to say.
    PlayRules {
        id: Id,
        rules: u32,
        reasons: Vec<String>,
        warnings: Vec<String>,
    },
    /// Every alarm that is active or unacknowledged, most urgent first.
    Alarms { id: Id, alarms: Vec<Alarm> },
    /// A change to the first rows of the alarm list. The page removes the rows whose ids are in
    /// `remove`, and then inserts each row of `insert`, in order. The `first` reply starts from an
    /// empty table. `total` counts the whole list, and `waiting` counts the alarms that are neither
    /// acknowledged nor shelved.
    AlarmTable {
        id: Id,
        first: bool,
        total: u32,
        waiting: u32,
        remove: Vec<String>,
        insert: Vec<AlarmRow>,
    },
    /// The files to load.
    #[serde(rename = "plan")]
    LoadPlan { id: Id, plan: Box<LoadPlan> },
    /// Answers `Join` with the name of the player's tag folder.
    Joined { id: Id, player: String },
    /// The events up to and including `number` need not be sent again.
    #[serde(rename = "noted")]
    EventAck { id: Id, number: u32 },
    /// Sets how often the page sends `Position`. 0 means never, and is the setting after `Joined`.
    #[serde(rename = "track")]
    TrackPosition {
        id: Id,
        #[serde(rename = "every")]
        interval_ms: u32,
    },
    /// The ticket to send with downloads.
    Ticket { id: Id, ticket: String },
    /// All of the caller's saves, in every save set. `owner` is `None` for an anonymous caller.
    Saves {
        id: Id,
        owner: Option<SaveOwner>,
        saves: Vec<SaveInfo>,
    },
    /// Answers `Seat` or `Play` with the ticket for the seat's socket. `peer` is a relay's peer id.
    Seated { id: Id, ticket: String, peer: u32 },
    /// The arena's current state.
    Lobby { id: Id, lobby: Box<Lobby> },
    /// The current state of a hosted match.
    Match { id: Id, view: Box<MatchView> },
    /// Answers `Record`. The gateway has `length` bytes of the log, and `Append` goes on from there.
    Recording {
        id: Id,
        recording: String,
        length: u32,
    },
    /// Who is watching the player of a `Record` or a `Play`.
    Audience { id: Id, audience: Audience },
    /// Answers `PassControls` with who has the controls now. `player` is empty if nobody wants them any more.
    Passed { id: Id, player: String },
    /// The game to show, or `None` while the player or the arena has none.
    Watching {
        id: Id,
        view: Option<Box<WatchView>>,
    },
    /// The watcher has been given the controls.
    Turn { id: Id, turn: Turn },
    /// More of a ghost's way.
    Ghost { id: Id, track: GhostTrack },
    /// Inputs for the objects of a plant map, which only the engine reads. `when_cut_off` has the inputs
    /// that take their place while the gateway cannot be heard, whenever those may have changed.
    Plant {
        id: Id,
        inputs: Vec<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        when_cut_off: Option<Vec<u8>>,
    },
    /// The gateway is about to stop.
    Stopping { id: Id },
    /// Somebody has signed in, perhaps in this page's browser.
    SignedIn { id: Id },
    /// This socket's sign-in is about to end. It stays valid until `Close`, for at most three
    /// seconds.
    SigningOut { id: Id },
    /// The request was carried out.
    Done { id: Id },
    /// The request was not carried out. `id` is 0 when the frame could not be read at all.
    Refused {
        id: Id,
        code: String,
        message: String,
    },
    /// Shows that the gateway is alive when it has nothing else to send.
    #[serde(rename = "beat")]
    Heartbeat,
}

impl Reply {
    /// The id of the request that this reply answers.
    pub fn id(&self) -> Option<Id> {
        match self {
            Self::Welcome { .. } | Self::Heartbeat => None,
            Self::Sample { id, .. }
            | Self::PlayRules { id, .. }
            | Self::Alarms { id, .. }
            | Self::AlarmTable { id, .. }
            | Self::LoadPlan { id, .. }
            | Self::Joined { id, .. }
            | Self::EventAck { id, .. }
            | Self::TrackPosition { id, .. }
            | Self::Ticket { id, .. }
            | Self::Saves { id, .. }
            | Self::Seated { id, .. }
            | Self::Lobby { id, .. }
            | Self::Match { id, .. }
            | Self::Recording { id, .. }
            | Self::Audience { id, .. }
            | Self::Passed { id, .. }
            | Self::Watching { id, .. }
            | Self::Turn { id, .. }
            | Self::Ghost { id, .. }
            | Self::Plant { id, .. }
            | Self::Stopping { id }
            | Self::SignedIn { id }
            | Self::SigningOut { id }
            | Self::Done { id }
            | Self::Refused { id, .. } => Some(*id),
        }
    }
}
