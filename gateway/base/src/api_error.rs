//! Why a request was not carried out, in the one form that routes and the page socket share.

/// A stable code for programs and a sentence for people.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub struct ApiError {
    /// The kind of error.
    pub code: ErrorCode,
    /// The cause, and what to do about it.
    pub detail: String,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $code:ident $name:literal,)*) => {
        /// The kinds of error. Users' programs match on their names, so these never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ErrorCode {
            $($(#[$doc])* $code,)*
        }

        impl ErrorCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$code,)*];

            /// The code's name on the wire.
            pub fn name(self) -> &'static str {
                match self { $(Self::$code => $name,)* }
            }
        }
    };
}

codes! {
    /// The body, query or frame cannot be read.
    BadRequest "bad_request",
    /// A tag path is malformed.
    BadPath "bad_path",
    /// An expression is malformed.
    BadExpression "bad_expression",
    /// A value does not fit its tag.
    BadValue "bad_value",
    /// A time or a range of time cannot be read.
    BadTime "bad_time",
    /// The request asks for something that this version does not do.
    Unsupported "unsupported",
    /// The credential is not known.
    UnknownToken "unknown_token",
    /// The user name or the password is wrong.
    BadLogin "bad_login",
    /// The ticket is missing, or no longer good.
    BadTicket "bad_ticket",
    /// The gateway does not answer to that name.
    UnknownHost "unknown_host",
    /// There were too many failed logins.
    RateLimited "rate_limited",
    /// The caller's role is too low.
    Forbidden "forbidden",
    /// The request came from another site's page.
    ForeignOrigin "foreign_origin",
    /// Nothing is served at that address.
    NotFound "not_found",
    /// There is no such tag.
    TagNotFound "tag_not_found",
    /// No listed alarm has that id.
    AlarmNotFound "alarm_not_found",
    /// The route does not take that method.
    MethodNotAllowed "method_not_allowed",
    /// The body did not arrive in time.
    Timeout "timeout",
    /// The range of bytes starts past the end of the file.
    BadRange "bad_range",
    /// A file in the wads folder cannot be read just now.
    WadUnavailable "wad_unavailable",
    /// The tag cannot be written.
    ReadOnly "read_only",
    /// The tag exists and keeps no history.
    NoHistory "no_history",
    /// The socket holds no player under that id.
    NotJoined "not_joined",
    /// An administrator ended the player's connection.
    Evicted "evicted",
    /// The request is beyond a stated limit.
    TooLarge "too_large",
    /// The gateway has reached its limit for what was requested.
    Full "full",
    /// The write took effect, but is not in history yet.
    NotStored "not_stored",
    /// The historian cannot use its database.
    HistorianUnavailable "historian_unavailable",
    /// The accounts database cannot be used.
    AccountsUnavailable "accounts_unavailable",
    /// The caller is anonymous, so the gateway keeps no saves for them.
    NoOwner "no_owner",
    /// The request was meant for another account's saves.
    WrongOwner "wrong_owner",
    /// The name of the set of saves is not valid, or some of its game data is missing.
    BadShelf "bad_shelf",
    /// The save slot is not valid, or the caller may not write to it.
    BadSlot "bad_slot",
    /// A game cannot be handed over to that user.
    BadRecipient "bad_recipient",
    /// The body is not one whole save of that game.
    BadSave "bad_save",
    /// The save has a file that its game would not write.
    BadFileName "bad_file_name",
    /// The body does not have the stated SHA-256.
    BadChecksum "bad_checksum",
    /// The slot does not have that version.
    SaveNotFound "save_not_found",
    /// The slot holds another save than the one that was to be deleted.
    SaveChanged "save_changed",
    /// A user or a file already has this name.
    NameTaken "name_taken",
    /// The uploaded file is not game data that can be used.
    BadWad "bad_wad",
    /// The stored save no longer has its SHA-256.
    SaveDamaged "save_damaged",
    /// The caller has as many bytes or slots as they may.
    QuotaExceeded "quota_exceeded",
    /// The disk did not take the save.
    DiskFull "disk_full",
    /// The saves database cannot be used.
    SavesUnavailable "saves_unavailable",
    /// The recordings database cannot be used.
    RecordingsUnavailable "recordings_unavailable",
    /// A game's log is damaged, or is past a limit.
    BadLog "bad_log",
    /// No demo can hold what happens in the recording.
    NoDemo "no_demo",
    /// A file that a recording was played with is not on the gateway.
    WadMissing "wad_missing",
    /// That is not an arena's name.
    BadArena "bad_arena",
    /// The relay was offered no ticket.
    NoTicket "no_ticket",
    /// The seat's ticket is unknown, expired or revoked, or the seat has ended.
    TicketExpired "ticket_expired",
    /// The ticket is for another arena or role, or for none.
    WrongArena "wrong_arena",
    /// The arena has no seat left.
    ArenaFull "arena_full",
    /// The arena has a host.
    HostTaken "host_taken",
    /// The arena has no host.
    NoHost "no_host",
    /// The arena, or the gateway, has as many bots as it may.
    TooManyBots "too_many_bots",
    /// The arena's match has begun.
    MatchStarted "match_started",
    /// The gateway, or the caller, has as many arenas as it may.
    TooManyArenas "too_many_arenas",
    /// A frame for the relay is past the limit.
    FrameTooLarge "frame_too_large",
    /// The gateway hosts as many matches as it may.
    TooManyMatches "too_many_matches",
    /// A hosted match could not start, or its engine has stopped.
    MatchFailed "match_failed",
    /// The match of a standing arena has failed. It may work again later.
    ArenaClosed "arena_closed",
    /// The project has changed what a hosted match's arena plays.
    MatchRestarted "match_restarted",
    /// A seat in a hosted match has gone to a player who was waiting.
    SeatGivenUp "seat_given_up",
    /// A seat sent faster than it may.
    RateExceeded "rate_exceeded",
    /// A newer socket has the seat.
    Superseded "superseded",
    /// A joiner's game, engine or files are not the host's.
    DataMismatch "data_mismatch",
    /// The tag's device is not connected, so nothing was written.
    DeviceUnavailable "device_unavailable",
    /// The device answered the write with an error.
    DeviceRefused "device_refused",
    /// The device did not answer the write, which may or may not have taken effect.
    WriteUnconfirmed "write_unconfirmed",
    /// The gateway has been told to stop.
    Stopping "stopping",
    /// A part of the gateway has stopped making progress.
    Stalled "stalled",
    /// The port takes only HTTPS.
    HttpsRequired "https_required",
}

impl ErrorCode {
    /// An error with this code. `detail` names the cause and the fix.
    pub fn because(self, detail: impl ToString) -> ApiError {
        ApiError {
            code: self,
            detail: detail.to_string(),
        }
    }
}

/// Fails if a list is empty or longer than `max`. `what` names its items, in the plural.
pub fn check_count(count: usize, max: usize, what: &str) -> Result<(), ApiError> {
    if count == 0 {
        Err(ErrorCode::BadRequest.because(format!("The request has no {what}; give at least one.")))
    } else if count > max {
        Err(ErrorCode::TooLarge.because(format!(
            "The request has {count} {what}; send at most {max} at a time."
        )))
    } else {
        Ok(())
    }
}

/// Quotes a user's text for a message, cut short so that a mistake is never echoed at any length.
pub fn quote(text: &str) -> String {
    const MAX_CHARACTERS: usize = 120;
    let mut shown = String::new();
    for character in text.chars().take(MAX_CHARACTERS) {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    let more = text.chars().nth(MAX_CHARACTERS).map_or("", |_| "…");
    format!("`{shown}{more}`")
}
