//! Handles the requests with which a page uploads a single player's log.

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_games::players::Roster;
use tagfrag_games::recordings::{Participant, Payer, SoloClaim};
use tagfrag_protocol::{Id, MAX_APPEND_BYTES, RecordClaim};
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::mpsc::{self, Sender};

use super::PageSession;
use super::upload::{Upload, UploadInput};

const MAX_LOGS: usize = 32;
/// Tickets and ids are made from a component's secret, so it must be too long to guess.
const MIN_SECRET_BYTES: usize = 16;
/// This many of a log's requests may wait while the disk is read. They hold a day of ordinary play.
const MAX_WAITING: usize = 1024;

/// A log that the page has open. Dropping it leaves the game live for a while.
pub(super) struct OpenLog {
    session: String,
    claim: SoloClaim,
    inputs: Sender<UploadInput>,
}

impl PageSession {
    /// The page's component that has the secret `session`.
    pub(super) fn participant(&self, session: &str) -> Result<Participant, ApiError> {
        if session.len() < MIN_SECRET_BYTES {
            return Err(ErrorCode::BadValue.because(format!(
                "Give `session` at least {MIN_SECRET_BYTES} random characters."
            )));
        }
        let (access, payer) = (&self.gateway.access, Payer::of(&self.caller, self.address));
        Ok(Participant::new(access, &self.caller, payer, session))
    }

    /// The name of the tag folder that this component has joined.
    fn folder_of(&self, session: &str) -> Option<String> {
        let mut folders = self.folder_names.values();
        let found = folders.find(|(secret, _)| secret == session);
        found.map(|(_, name)| name.clone())
    }

    pub(super) fn permitted_name(&self, requested: &str) -> Result<String, ApiError> {
        let roster = Roster::new(self.gateway.access.users()?);
        Ok(roster.permitted_name(self.caller.identity(), requested))
    }

    pub(super) fn record(&mut self, id: Id, claim: RecordClaim) -> Result<(), ApiError> {
        self.gateway.tags.check_can_play(&self.caller)?;
        // A log that has ended has told the page so, and its id is free again.
        self.logs.retain(|_, log| !log.inputs.is_closed());
        let folder = self.folder_of(&claim.session);
        let solo = SoloClaim {
            participant: (self.participant(&claim.session)?).with_sharing(claim.sharing),
            serial: claim.serial,
            has_folder: folder.is_some(),
            name: folder.map_or_else(|| self.permitted_name(&claim.player), Ok)?,
            game: claim.game,
            continues: claim.continues,
        };
        if let Some(log) = self.logs.get_mut(&id) {
            if (&log.session, log.claim.serial) != (&claim.session, claim.serial) {
                return Err(ErrorCode::BadRequest.because(format!(
                    "The id {id} is in use for another game; close it first, or choose another."
                )));
            }
            log.claim = solo.clone();
            return self.send_to_log(id, UploadInput::Update(solo.into()));
        }
        self.check_can_open(id, self.logs.len(), MAX_LOGS, "logs")?;
        let (inputs, inbox) = mpsc::channel(MAX_WAITING);
        let upload = Upload {
            recordings: self.gateway.recordings.clone(),
            mailbox: self.mailbox(),
            id,
        };
        (self.gateway.watching).spawn(upload.run(solo.clone(), inbox));
        let log = OpenLog {
            session: claim.session,
            claim: solo,
            inputs,
        };
        self.logs.insert(id, log);
        Ok(())
    }

    /// Gives a component's open logs the name of the folder that it has just joined.
    pub(super) fn rename_logs(&mut self, session: &str, name: &str) {
        for log in self.logs.values_mut().filter(|log| log.session == session) {
            (log.claim.name, log.claim.has_folder) = (name.into(), true);
            let _ = (log.inputs).try_send(UploadInput::Update(log.claim.clone().into()));
        }
    }

    pub(super) fn append(
        &mut self,
        id: Id,
        offset: u32,
        bytes: Vec<u8>,
        is_last: bool,
    ) -> Result<(), ApiError> {
        let checked = self
            .gateway
            .tags
            .check_can_play(&self.caller)
            .and_then(|()| {
                let advice = format!("Append at most {MAX_APPEND_BYTES} bytes at a time.");
                let fits = bytes.len() <= MAX_APPEND_BYTES;
                fits.then_some(())
                    .ok_or(ErrorCode::TooLarge.because(advice))
            });
        checked.inspect_err(|_| self.end_log(id))?;
        let input = UploadInput::Append {
            offset,
            bytes,
            is_last,
        };
        self.send_to_log(id, input)
    }

    pub(super) fn pass_controls(&mut self, id: Id) -> Result<(), ApiError> {
        self.gateway.tags.check_can_play(&self.caller)?;
        match self.hosted_seats.get(&id) {
            Some(seat) => seat.pass_controls(id, self.mailbox()),
            None => self.send_to_log(id, UploadInput::PassControls)?,
        }
        Ok(())
    }

    fn send_to_log(&mut self, id: Id, input: UploadInput) -> Result<(), ApiError> {
        let error = match self.logs.get(&id).map(|log| log.inputs.try_send(input)) {
            Some(Ok(())) => return Ok(()),
            Some(Err(TrySendError::Full(_))) => ErrorCode::RateExceeded.because(format!(
                "{MAX_WAITING} requests of this log are waiting. Wait a moment, and send `record` again."
            )),
            Some(Err(TrySendError::Closed(_))) | None => ErrorCode::NotJoined.because(format!(
                "No log on this socket has the id {id}; send `record` first."
            )),
        };
        self.logs.remove(&id);
        Err(error)
    }

    /// Ends the game whose log is open as `id`, once what has been sent is appended.
    pub(super) fn end_log(&mut self, id: Id) {
        if let Some(log) = self.logs.remove(&id) {
            // If the queue is full, the game ends by itself a little later.
            let _ = log.inputs.try_send(UploadInput::End);
        }
    }
}
