//! Lists and loads recordings. Everything here blocks, so async code goes through [`Recordings::run`].

use std::sync::Arc;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_protocol::RosterEntry;
use tagfrag_recording::{Header, Recording};

use super::budget::Allowance;
use super::game_log::{GameLog, LogState};
use super::store::StoredRecording;
use super::{Completion, Payer, Recordings, Summary, Viewer, error};

/// One request for a list looks at no more than this many recordings, which its caller may not see.
const MAX_EXAMINED: usize = 5000;
const BATCH_ROWS: usize = 100;

/// Which recordings to list.
#[derive(Clone, Debug, Default)]
pub struct ListQuery {
    /// Only those in which this player can be seen.
    pub player: Option<String>,
    /// Only those of the game with this id.
    pub game: Option<String>,
    /// Only those of the arena with this key.
    pub arena: Option<String>,
    /// Only those that were being played at some moment between these two times.
    pub during: Option<(i64, i64)>,
    /// Only those that come after this place in the list.
    pub before: Option<ListCursor>,
    /// At most this many.
    pub limit: usize,
}

/// A place in the list: a recording's start, and its id.
pub type ListCursor = (i64, String);

/// A part of the list, newest first.
#[derive(Default)]
pub struct ListPage {
    /// Each recording, with the roster that the caller may see.
    pub recordings: Vec<(Summary, Vec<RosterEntry>)>,
    /// Where the list goes on, if it may.
    pub next: Option<ListCursor>,
}

/// A recording's file, which counts in its caller's share of the memory until it has been sent.
pub struct Download {
    file: Vec<u8>,
    _allowance: Allowance,
}

impl AsRef<[u8]> for Download {
    fn as_ref(&self) -> &[u8] {
        &self.file
    }
}

impl Recordings {
    /// The recordings that `viewer` may see. A game is listed within a second of being kept.
    pub fn list(&self, viewer: &Viewer, mut query: ListQuery) -> Result<ListPage, ApiError> {
        let mut page = ListPage::default();
        let player = query.player.as_deref().map(tagfrag_tags::fold_case);
        let is_wanted = |roster: &Vec<RosterEntry>| {
            let mut names = roster.iter().map(|it| tagfrag_tags::fold_case(&it.player));
            player.is_none() || names.any(|name| Some(name) == player)
        };
        for _ in 0..MAX_EXAMINED / BATCH_ROWS {
            let rows = self.with_store(|store| store.list(&query, BATCH_ROWS))?;
            let is_last = rows.len() < BATCH_ROWS;
            for stored in rows {
                let place = (stored.started_at, stored.id.clone());
                // What a live game's players allow takes effect before it is stored.
                let open = self.registry.lock().open.get(&stored.id).cloned();
                let summary = open.map_or(Some(stored), |log| kept_summary(&log));
                if let Some(summary) = summary
                    && let Some(roster) = viewer.roster(&summary, false).filter(is_wanted)
                {
                    if page.recordings.len() == query.limit {
                        page.next = query.before;
                        return Ok(page);
                    }
                    page.recordings.push((summary, roster));
                }
                query.before = Some(place);
            }
            if is_last {
                return Ok(page);
            }
        }
        page.next = query.before;
        Ok(page)
    }

    /// What is kept of a recording, with its log if that `is_needed`.
    fn find(&self, id: &str, is_needed: bool) -> Result<StoredRecording, ApiError> {
        let open = self.registry.lock().open.get(id).cloned();
        let found = match open {
            Some(log) => kept_part(&log, is_needed),
            None if is_needed => self.with_store(|store| store.load(id))?,
            None => self.with_store(|store| store.timeline(id))?,
        };
        let found = found.ok_or_else(|| error::not_found(id))?;
        if is_needed && found.log.is_empty() {
            return Err(ErrorCode::BadLog.because(
                "This recording was damaged on the gateway's disk; restore a backup, or delete it.",
            ));
        }
        Ok(found)
    }

    /// With no `viewer`, the roster has every recorded player.
    fn roster_for(
        viewer: Option<&Viewer>,
        summary: &Summary,
    ) -> Result<Vec<RosterEntry>, ApiError> {
        let roster = match viewer {
            Some(viewer) => viewer.roster(summary, false),
            None => Some(summary.roster.entries(|_| true)),
        };
        roster.ok_or_else(|| error::not_found(&summary.id))
    }

    /// A recording's summary and header, as `viewer` may see them. With no `viewer`, no rights apply.
    pub fn timeline(
        &self,
        id: &str,
        viewer: Option<&Viewer>,
    ) -> Result<(Summary, Header), ApiError> {
        let found = self.find(id, false)?;
        let roster = Self::roster_for(viewer, &found.summary)?;
        let header = (found.summary.clone()).into_header(roster, found.clock, found.marks);
        Ok((found.summary, header))
    }

    /// What is kept of a live or stored recording, as `viewer` may see it. With no `viewer`, no rights
    /// apply.
    pub fn load(&self, id: &str, viewer: Option<&Viewer>) -> Result<Recording, ApiError> {
        // The rights come first, so that a refusal is cheap.
        self.timeline(id, viewer)?;
        let found = self.find(id, true)?;
        let roster = Self::roster_for(viewer, &found.summary)?;
        Ok(Recording {
            header: found.summary.into_header(roster, found.clock, found.marks),
            log: found.log,
        })
    }

    /// The file of a live or stored recording, as `viewer` may see it.
    pub fn download(&self, id: &str, viewer: &Viewer, payer: &Payer) -> Result<Download, ApiError> {
        let file = self.load(id, Some(viewer))?.encode();
        let _allowance = self.budgets.allow(payer, file.len())?;
        Ok(Download { file, _allowance })
    }

    /// A recording that is not live, in memory for as long as somebody watches it. Its first watcher
    /// pays for that memory.
    pub fn open_stored(
        &self,
        id: &str,
        viewer: &Viewer,
        payer: &Payer,
    ) -> Result<Arc<GameLog>, ApiError> {
        let (summary, _) = self.timeline(id, Some(viewer))?;
        let shared = self
            .registry
            .lock()
            .loaded
            .get(id)
            .and_then(|it| it.upgrade());
        if let Some(log) = shared.filter(|log| log.progress().bytes == summary.bytes) {
            return Ok(log);
        }
        let allowance = Some(self.budgets.allow(payer, summary.bytes)?);
        let state = LogState::from_stored(self.find(id, true)?);
        let is_final = !state.summary.is_live;
        let log = GameLog::new(LogState { allowance, ..state }, Arc::default(), true);
        let loaded = &mut self.registry.lock().loaded;
        loaded.retain(|_, log| log.strong_count() > 0);
        loaded.extend(is_final.then(|| (id.into(), Arc::downgrade(&log))));
        Ok(log)
    }

    /// Is told whenever there are new [`pending_completions`](Self::pending_completions).
    pub fn watch_completions(&self) -> tokio::sync::watch::Receiver<()> {
        self.completions.subscribe()
    }

    /// The oldest of the levels that single players' stored logs claim to have completed. Each stays
    /// here, also across a restart, until it is [finished](Self::finish_completion).
    pub fn pending_completions(&self, limit: usize) -> Result<Vec<Completion>, ApiError> {
        self.with_store(|store| store.completions(limit))
    }

    /// Notes that the completion with this number has been dealt with.
    pub fn finish_completion(&self, number: i64) -> Result<(), ApiError> {
        self.with_store(|store| store.finish_completion(number))
    }
}

fn kept_summary(log: &GameLog) -> Option<Summary> {
    let summary = log.state.lock().kept_summary()?;
    let is_live = !log.progress().has_ended;
    Some(Summary { is_live, ..summary })
}

fn kept_part(log: &GameLog, with_log: bool) -> Option<StoredRecording> {
    let state = log.state.lock();
    let is_live = !log.progress().has_ended;
    let summary = state.kept_summary()?;
    let (clock, marks) = (state.kept_clock(), state.marks[..state.kept.marks].to_vec());
    drop(state);
    Some(StoredRecording {
        log: log.read(0, if with_log { summary.bytes } else { 0 }),
        summary: Summary { is_live, ..summary },
        clock,
        marks,
    })
}
