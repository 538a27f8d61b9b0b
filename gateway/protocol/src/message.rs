//! What travels over the page socket.

use serde::{Deserialize, Serialize};

use crate::{
    Alarm, AlarmRow, Lobby, Owner, PastGame, Plan, Quality, SaveInfo, SeatClaim, Value, Wish,
};

/// Chosen by the page to name a request, and repeated in each reply to it.
pub type Id = u32;

/// The id to use after `last`. When the count wraps, it skips 0 and the ids that are still open.
pub fn next_id(last: Id, is_open: impl Fn(Id) -> bool) -> Id {
    let mut id = last.wrapping_add(1);
    while id == 0 || is_open(id) {
        id = id.wrapping_add(1);
    }
    id
}

/// What a subscription follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// A tag or one of its properties, by path. It need not exist yet.
    Tag(String),
    /// An expression, which the gateway evaluates.
    Expr(String),
    /// The whole list of alarms.
    Alarms,
    /// The first rows of the list of alarms, as changes.
    AlarmTable {
        /// How many rows the page shows.
        rows: u32,
    },
}

/// From a page to the gateway.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Request {
    /// Opens the conversation, with a credential if the page has one.
    Hello { token: Option<String> },
    /// Asks for the source's present state and then for every change, until `Close`.
    Subscribe { id: Id, source: Source },
    /// Writes a tag. The answer is `Done` or `Refused`.
    Write { id: Id, path: String, value: Value },
    /// Writes a tag and holds it. The gateway writes the release after `Release`, when the socket is
    /// lost, or when `Renew` stops coming. The answer is `Done` or `Refused`.
    Press { id: Id, path: String, value: Value },
    /// Says that a press goes on. The answer is `Done`, or `Refused` if the press has ended.
    Renew { id: Id, path: String },
    /// Ends a press. The answer is `Done` or `Refused`.
    Release { id: Id, path: String },
    /// Acknowledges alarms by their ids. The answer is `Done` or `Refused`.
    Acknowledge { id: Id, alarms: Vec<String> },
    /// Shelves the alarms of these activations, or with 0 `seconds` brings them back. The answer is
    /// `Done` or `Refused`.
    Shelve {
        id: Id,
        alarms: Vec<String>,
        seconds: u32,
    },
    /// Asks which files a game is to load. The answer is `Plan` or `Refused`.
    Plan { id: Id, wish: Wish },
    /// Claims a player's folder until `Close`. An empty `player` asks for the default name.
    /// `session` is a random label that the component keeps, so that after a lost link it takes
    /// its folder back from the dead socket instead of becoming `Player1-2`. The answer is
    /// `Joined` or `Refused`.
    Join {
        id: Id,
        player: String,
        game: String,
        session: String,
    },
    /// The stats that changed for the player who joined as `id`, by their names as outputs. The
    /// first after `Join` carries them all. There is no answer unless it is `Refused`.
    Stats {
        id: Id,
        values: Vec<(String, Value)>,
    },
    /// Something happened to the player who joined as `id`, or in the match that the seat `id` hosts.
    /// `number` rises with each report of one `session` or one seat. The answer is `Noted`, and until
    /// then the page sends it again after each `Joined` or `Seated`. Number 0 says how things
    /// stand: it is not answered, and makes an event only if that is news.
    Happened {
        id: Id,
        number: u32,
        kind: String,
        facts: Vec<(String, Value)>,
    },
    /// Opens `id` for the reports that an earlier game could not deliver, without bringing its
    /// player online. The answer is `Done`. `Happened` and `Close` follow under that id.
    Backlog { id: Id, game: Box<PastGame> },
    /// Where the player who joined as `id` is, for as long as `Track` asks: x, y and z in 16.16 fixed
    /// point, the angle where 2^32 is a circle, and the three velocities per tic.
    Position { id: Id, values: Vec<i32> },
    /// Holds a ticket for the operator's WADs, which stays valid until `Close`, or until 30 seconds
    /// after the socket is lost. The answer is `Ticket` or `Refused`.
    Ticket { id: Id },
    /// Asks for the caller's saves, now and after each change, until `Close`. The answer is `Saves`.
    Saves { id: Id },
    /// Asks to be told before the gateway stops. It then says `Stopping`, and serves on until `Close`
    /// or for three seconds.
    Linger { id: Id },
    /// Asks for `SignedIn` and `SigningOut`, until `Close`.
    SignIns { id: Id },
    /// Takes a seat in an arena until `Close`, or with an `id` that is open, changes the claim. The
    /// answer is `Seated` and then each new `Lobby`, or `Refused`, which also ends a seat.
    Seat { id: Id, claim: Box<SeatClaim> },
    /// Ends any standing request: it takes a player offline, revokes a ticket and gives up a seat.
    Close { id: Id },
}

impl Request {
    /// Its id, which every request but `Hello` has.
    pub fn id_mut(&mut self) -> Option<&mut Id> {
        match self {
            Self::Hello { .. } => None,
            Self::Subscribe { id, .. }
            | Self::Write { id, .. }
            | Self::Press { id, .. }
            | Self::Renew { id, .. }
            | Self::Release { id, .. }
            | Self::Acknowledge { id, .. }
            | Self::Shelve { id, .. }
            | Self::Plan { id, .. }
            | Self::Join { id, .. }
            | Self::Stats { id, .. }
            | Self::Happened { id, .. }
            | Self::Backlog { id, .. }
            | Self::Position { id, .. }
            | Self::Ticket { id }
            | Self::Seat { id, .. }
            | Self::Saves { id }
            | Self::Linger { id }
            | Self::SignIns { id }
            | Self::Close { id } => Some(id),
        }
    }
}

/// A value at a moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Sample {
    /// The value, which means little unless the quality is good.
    pub value: Value,
    /// How far to trust it.
    pub quality: Quality,
    /// When the source produced it, in epoch milliseconds.
    pub timestamp: i64,
}

/// From the gateway to a page.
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
    },
    /// Every alarm that is active or unacknowledged, most urgent first.
    Alarms { id: Id, alarms: Vec<Alarm> },
    /// A change to the first rows of the list. The rows with the ids in `remove` go, and then each of
    /// `insert` is put in, in order. The `first` reply starts from an empty table. `total` counts
    /// the whole list, and `waiting` those that are neither acknowledged nor shelved.
    AlarmTable {
        id: Id,
        first: bool,
        total: u32,
        waiting: u32,
        remove: Vec<String>,
        insert: Vec<AlarmRow>,
    },
    /// The files to load.
    Plan { id: Id, plan: Box<Plan> },
    /// The name of the folder that the player got.
    Joined { id: Id, player: String },
    /// The reports up to this number are stored.
    Noted { id: Id, number: u32 },
    /// How often the player's `Position` is wanted, in milliseconds. 0, as after `Joined`, is never.
    Track { id: Id, every: u32 },
    /// The ticket to send with downloads.
    Ticket { id: Id, ticket: String },
    /// Every slot of the caller's, on every shelf. An anonymous caller is no `owner`.
    Saves {
        id: Id,
        owner: Option<Owner>,
        saves: Vec<SaveInfo>,
    },
    /// The ticket for the relay, and the seat's id there.
    Seated { id: Id, ticket: String, peer: u32 },
    /// The arena as it is now.
    Lobby { id: Id, lobby: Box<Lobby> },
    /// The gateway is about to stop.
    Stopping { id: Id },
    /// Somebody has signed in, perhaps in this page's browser.
    SignedIn { id: Id },
    /// This socket's sign-in is about to end. It holds until `Close`, or for three seconds.
    SigningOut { id: Id },
    /// The request was carried out.
    Done { id: Id },
    /// The request was not carried out. `id` is 0 when the frame could not be read at all.
    Refused {
        id: Id,
        code: String,
        message: String,
    },
    /// The gateway is alive and has nothing else to say.
    Beat,
}

impl Reply {
    /// The id of the request that it answers.
    pub fn id(&self) -> Option<Id> {
        match self {
            Self::Welcome { .. } | Self::Beat => None,
            Self::Sample { id, .. }
            | Self::Alarms { id, .. }
            | Self::AlarmTable { id, .. }
            | Self::Plan { id, .. }
            | Self::Joined { id, .. }
            | Self::Noted { id, .. }
            | Self::Track { id, .. }
            | Self::Ticket { id, .. }
            | Self::Saves { id, .. }
            | Self::Seated { id, .. }
            | Self::Lobby { id, .. }
            | Self::Stopping { id }
            | Self::SignedIn { id }
            | Self::SigningOut { id }
            | Self::Done { id }
            | Self::Refused { id, .. } => Some(*id),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_wrap_past_zero_and_past_those_that_are_open() {
        let is_open = |id| [1, 2, 4].contains(&id);
        assert_eq!(next_id(Id::MAX - 1, is_open), Id::MAX);
        assert_eq!(next_id(Id::MAX, is_open), 3);
        assert_eq!(next_id(3, is_open), 5);
    }

    #[test]
    fn messages_have_their_documented_shape() {
        let request = Request::Subscribe {
            id: 1,
            source: Source::Tag("[default]A".into()),
        };
        assert_eq!(
            serde_json::to_string(&request).unwrap(),
            r#"{"subscribe":{"id":1,"source":{"tag":"[default]A"}}}"#
        );
        let replies = [
            Reply::Sample {
                id: 1,
                sample: Sample {
                    value: Value::Bool(true),
                    quality: Quality::GOOD,
                    timestamp: 5,
                },
                problem: None,
            },
            Reply::Beat,
        ];
        assert_eq!(
            serde_json::to_string(&replies).unwrap(),
            r#"[{"sample":{"id":1,"sample":{"value":true,"quality":192,"timestamp":5}}},"beat"]"#
        );
    }
}
