//! Opens the log of a single player's game, which its page uploads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::secret;
use tagfrag_engine::recording::{LogKind, LogScanner};
use tagfrag_protocol::RecordedGame;

use super::game_log::{GameLog, LogState};
use super::{LogWriter, Participant, Recordings, Summary, error};
use crate::parse_game;

/// A log stays live for this long without a page: after a lost connection, and for the watcher who has
/// been given the controls.
pub(super) const HOLD_TIME: Duration = Duration::from_secs(60);
const ID_CHARACTERS: usize = 16;
const MAX_FILES: usize = 256;
const MAX_ARGUMENTS: usize = 256;
/// The size limit of a game's description as JSON.
const MAX_GAME_BYTES: usize = 32 << 10;

/// A page's claim to the log of one game.
#[derive(Clone, Debug)]
pub struct SoloClaim {
    /// The page's component, with what it allows.
    pub participant: Participant,
    /// Tells this game from the component's other games.
    pub serial: u32,
    /// The player's name.
    pub name: String,
    /// Whether that is the name of a tag folder which the component has joined.
    pub has_folder: bool,
    /// How the game was started.
    pub game: RecordedGame,
    /// The recording whose controls have been passed to the component.
    pub continues: Option<String>,
}

pub(super) struct SoloState {
    pub scanner: LogScanner,
    /// Counts the log's writers. Only the latest may append.
    pub generation: u64,
    /// Since when the log has had no writer.
    pub unattended_since: Option<Instant>,
    pub serial: u32,
    pub has_folder: bool,
    /// The component has begun a later game, so this one is only being delivered.
    pub is_overtaken: bool,
}

impl SoloState {
    /// What makes this more likely than another game to be the one that its player is playing.
    pub fn standing(&self) -> [bool; 3] {
        let is_attended = self.unattended_since.is_none();
        [!self.is_overtaken, is_attended, self.has_folder]
    }
}

fn check_game(game: &RecordedGame) -> Result<(), ApiError> {
    parse_game(&game.game)?;
    let is_hash = |text: &str| text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let advice = if game.hosted {
        "The gateway records hosted matches itself; set `hosted` to false."
    } else if !(1..=5).contains(&game.skill) {
        "Give `skill` from 1 to 5."
    } else if game.files.is_empty() || !game.files.iter().all(|file| is_hash(&file.sha256)) {
        "Give `files` as the IWAD and the add-ons, each with its SHA-256 in hexadecimal."
    } else if game.files.len() > MAX_FILES
        || game.extra_args.len() > MAX_ARGUMENTS
        || serde_json::json!(game).to_string().len() > MAX_GAME_BYTES
    {
        return Err(ErrorCode::TooLarge.because(format!(
            "Give `game` at most {MAX_FILES} files and {MAX_ARGUMENTS} arguments, in at most {MAX_GAME_BYTES} bytes."
        )));
    } else {
        return Ok(());
    };
    Err(ErrorCode::BadValue.because(advice))
}

impl Recordings {
    /// Opens the claim's log: a new one, or the one that it had before a reconnection or a restart. An
    /// earlier writer of that log can no longer append. This blocks.
    pub fn open_solo(self: &Arc<Self>, claim: SoloClaim) -> Result<LogWriter, ApiError> {
        check_game(&claim.game)?;
        let own_id = || {
            let digest = secret::hex_digest(&format!("{} {}", claim.participant.key, claim.serial));
            digest[..ID_CHARACTERS].to_owned()
        };
        let id = claim.continues.clone().unwrap_or_else(own_id);
        let mut restored = None;
        // The registry is not locked while the disk is read, so it is looked at again afterwards.
        let (log, generation) = loop {
            let mut registry = self.registry.lock();
            let Some(log) = registry.open.get(&id).cloned().or(restored.take()) else {
                drop(registry);
                restored = Some(self.restore_solo(&id, &claim)?);
                continue;
            };
            let mut state = log.state.lock();
            let is_own = state.summary.writer == claim.participant.key;
            let Some(solo) = state.solo.as_mut().filter(|_| is_own) else {
                return Err(error::superseded());
            };
            solo.generation += 1;
            (solo.unattended_since, solo.serial) = (None, claim.serial);
            let generation = solo.generation;
            log.publish(&state, false);
            drop(state);
            registry.loaded.remove(&id);
            registry.open.insert(id, log.clone());
            break (log, generation);
        };
        self.mark_overtaken_games(&claim.participant.key);
        let writer = LogWriter::new(self.clone(), log, generation);
        writer.update(claim)?;
        self.notify_change();
        Ok(writer)
    }

    /// The log as far as the disk has it, which may be not at all.
    fn restore_solo(&self, id: &str, claim: &SoloClaim) -> Result<Arc<GameLog>, ApiError> {
        let (stored, is_deleted) = self.with_store(|it| Ok((it.load(id)?, it.is_deleted(id)?)))?;
        let mut state = match stored {
            Some(stored) if stored.summary.game.hosted => return Err(error::superseded()),
            Some(stored) => LogState::from_stored(stored),
            None if claim.continues.is_some() => return Err(error::not_found(id)),
            None => LogState::new(Summary {
                id: id.into(),
                game: claim.game.clone(),
                skill: claim.game.skill,
                writer: claim.participant.key.clone(),
                ..Summary::default()
            }),
        };
        let mut scanner = LogScanner::new(LogKind::Solo);
        let scanned = scanner.scan(&state.bytes, |_, _| {});
        scanned.map_err(super::log_writer::damaged)?;
        let payer = &claim.participant.payer;
        state.allowance = Some(self.budgets.allow(payer, state.bytes.len())?);
        (state.summary.is_live, state.is_deleted) = (true, is_deleted);
        // The row has to be marked as open again, even if no more of the log comes.
        state.version += 1;
        state.solo = Some(SoloState {
            scanner,
            generation: 0,
            unattended_since: None,
            serial: claim.serial,
            has_folder: false,
            is_overtaken: false,
        });
        Ok(GameLog::new(state, Arc::default(), false))
    }

    /// Keeps a game that arrives late, after an outage, from being taken for the component's present one.
    fn mark_overtaken_games(&self, key: &str) {
        let serial = |log: Arc<GameLog>| {
            let state = log.state.lock();
            let solo = state.solo.as_ref().filter(|_| state.summary.writer == key);
            let serial = solo?.serial;
            drop(state);
            Some((serial, log))
        };
        let own = Vec::from_iter(self.open_logs().into_iter().filter_map(serial));
        let latest = own.iter().map(|(serial, _)| *serial).max();
        for (serial, log) in own {
            if let Some(solo) = &mut log.state.lock().solo {
                solo.is_overtaken = Some(serial) < latest;
            }
        }
    }
}
