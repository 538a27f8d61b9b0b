//! Uploads a single player's log, from which the gateway records the game and shows it to watchers.
//!
//! The session keeps each log whole until the gateway has its end, because after an outage or a crash the
//! gateway says where to go on. So an upload may outlast its game.

use tagfrag_engine::props::{Config, Output};
use tagfrag_protocol::{
    Audience, MAX_APPEND_BYTES, RecordClaim, Reply, Request, Sharing, is_connection_error,
};

use super::GameSession;
use super::io::{RequestKey, SessionOutput, SessionTimer};
use crate::runner::RunnerCommand;
use crate::saves::SaveBytes;

const UNWATCHED_INTERVAL_MS: u32 = 500;
/// Two tics.
const WATCHED_INTERVAL_MS: u32 = 57;
/// With more games waiting for the end of an outage, the oldest is given up.
const MAX_UPLOADS: usize = 8;
/// The refusals of a gateway that is busy, after which the log is opened again. The parts that were on
/// their way at that moment get `not_joined`.
const TRANSIENT_REFUSALS: [&str; 5] = [
    "rate_exceeded",
    "full",
    "recordings_unavailable",
    "stopping",
    "not_joined",
];
const RETRY_MS: u32 = 3000;

pub struct Upload {
    pub claim: RecordClaim,
    /// Whose game it is. It must not go to a socket on which somebody else has signed in.
    account: String,
    /// How much of the log an earlier player has made.
    start: usize,
    log: Vec<u8>,
    /// How much of `log` the present socket has been given, once the gateway has said where to start.
    sent: Option<usize>,
    has_sent_end: bool,
}

impl Upload {
    pub fn key(&self) -> RequestKey {
        RequestKey::Record(self.claim.serial)
    }

    pub fn is_sent(&self) -> bool {
        self.sent == Some(self.log.len())
    }

    fn request(&self) -> Request {
        let claim = Box::new(self.claim.clone());
        Request::Record { id: 0, claim }
    }

    fn next_part(&mut self, has_ended: bool) -> Option<Request> {
        let offset = self.sent?;
        let rest = self.log.get(offset..)?;
        let bytes = rest.get(..MAX_APPEND_BYTES).unwrap_or(rest);
        let last = has_ended && bytes.len() == rest.len();
        if self.has_sent_end || bytes.is_empty() && !last {
            return None;
        }
        (self.sent, self.has_sent_end) = (Some(offset + bytes.len()), last);
        Some(Request::Append {
            id: 0,
            offset: (self.start + offset) as u32,
            bytes: bytes.into(),
            last,
        })
    }
}

impl<B: SaveBytes> GameSession<B> {
    /// A game with no telemetry has no player, and so nobody by whose tags the right to see it could go.
    pub(super) fn sharing(&self) -> Sharing {
        let is_on = |prop: Config| {
            self.props.get(prop).is_true() && self.props.get(Config::PublishTelemetry).is_true()
        };
        Sharing {
            record: is_on(Config::Record),
            watchable: is_on(Config::Watchable),
        }
    }

    /// The upload of the game that is being played.
    pub(super) fn own_upload(&mut self) -> Option<&mut Upload> {
        let serial = self.run.as_ref()?.serial;
        self.uploads.iter_mut().find(|it| it.claim.serial == serial)
    }

    pub(super) fn on_log(&mut self, part: &[u8]) {
        if let Some(upload) = self.own_upload() {
            upload.log.extend_from_slice(part);
        }
    }

    pub(super) fn sync_uploads(&mut self) {
        self.sync_record_claim();
        if !self.saves.is_user_known() {
            return;
        }
        while let Some(upload) = (self.uploads.iter()).find(|it| it.account != self.saves.account())
        {
            self.drop_upload(upload.claim.serial);
        }
        let running = self.run.as_ref().map(|run| run.serial);
        for upload in &mut self.uploads {
            while let Some(part) = upload.next_part(running != Some(upload.claim.serial)) {
                (self.outputs).push_back(SessionOutput::Send(upload.key(), part));
            }
        }
    }

    fn sync_record_claim(&mut self) {
        let (sharing, is_watching) = (self.sharing(), self.is_watching());
        let player = String::from(self.props.get(Config::Player).text());
        if let Some(upload) = self.own_upload() {
            if (upload.claim.sharing, &upload.claim.player) != (sharing, &player) {
                (upload.claim.sharing, upload.claim.player) = (sharing, player);
                let amend = SessionOutput::Amend(upload.key(), upload.request());
                self.emit(amend);
            }
            return;
        }
        let Some(run) = self.run.as_mut().filter(|run| {
            let is_alone = run.settings.net.is_none() && !is_watching;
            is_alone && run.has_played && !run.has_upload && (sharing.record || sharing.watchable)
        }) else {
            return;
        };
        run.has_upload = true;
        let (continues, start) = run.taken_over.clone().unzip();
        let upload = Upload {
            claim: RecordClaim {
                session: self.player.secret.clone(),
                serial: run.serial,
                player,
                game: run.game.clone(),
                sharing,
                continues,
            },
            account: self.saves.account().into(),
            start: start.unwrap_or(0) as usize,
            log: Vec::new(),
            sent: None,
            has_sent_end: false,
        };
        if let [oldest, ..] = &self.uploads[..]
            && self.uploads.len() == MAX_UPLOADS
        {
            self.drop_upload(oldest.claim.serial);
        }
        self.emit(SessionOutput::Open(upload.key(), upload.request()));
        self.uploads.push(upload);
        self.command_runner(RunnerCommand::LogIntervalMs(UNWATCHED_INTERVAL_MS));
    }

    /// During an outage, the connection asks again by itself.
    pub(super) fn retry_uploads(&mut self) {
        let is_connected = self.is_connected();
        for upload in self
            .uploads
            .iter()
            .filter(|it| is_connected && it.sent.is_none())
        {
            (self.outputs).push_back(SessionOutput::Amend(upload.key(), upload.request()));
        }
    }

    pub(super) fn drop_upload(&mut self, serial: u32) {
        if self
            .own_upload()
            .is_some_and(|it| it.claim.serial == serial)
        {
            self.set_audience(Audience::default());
            self.command_runner(RunnerCommand::LogIntervalMs(0));
            self.set_output(Output::Recording, "");
        }
        self.uploads.retain(|it| it.claim.serial != serial);
        self.close(RequestKey::Record(serial));
    }

    pub(super) fn drop_uploads(&mut self) {
        while let Some(upload) = self.uploads.last() {
            self.drop_upload(upload.claim.serial);
        }
    }

    pub(super) fn on_record_reply(&mut self, serial: u32, reply: Reply) {
        let is_own = self.run.as_ref().is_some_and(|run| run.serial == serial);
        let Some(upload) = self.uploads.iter_mut().find(|it| it.claim.serial == serial) else {
            return;
        };
        match reply {
            Reply::Recording {
                recording, length, ..
            } => {
                (upload.sent, upload.has_sent_end) =
                    ((length as usize).checked_sub(upload.start), false);
                if is_own {
                    self.set_output(Output::Recording, &recording);
                }
            }
            Reply::Done { .. } => self.drop_upload(serial),
            Reply::Refused { code, .. }
                if is_connection_error(&code) || TRANSIENT_REFUSALS.contains(&&*code) =>
            {
                upload.sent = None;
                self.emit(SessionOutput::SetTimer(SessionTimer::RecordRetry, RETRY_MS));
                if is_own {
                    self.set_audience(Audience::default());
                }
            }
            Reply::Refused { message, .. } => {
                self.emit(SessionOutput::Log(["No recording:", &message].join(" ")));
                self.drop_upload(serial);
            }
            Reply::Audience { audience, .. } if is_own => {
                let is_watched = audience.watchers > 0;
                self.command_runner(RunnerCommand::LogIntervalMs(if is_watched {
                    WATCHED_INTERVAL_MS
                } else {
                    UNWATCHED_INTERVAL_MS
                }));
                self.set_audience(audience);
            }
            Reply::Passed { player, .. } if is_own => self.on_passed(&player),
            _ => {}
        }
    }
}
