//! Replays one recording, and ranks the times that its engine confirms.
//!
//! A claim only says where to look. The map, the skill, the time and the counts come from the engine.

use std::collections::HashMap;
use std::time::Duration;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::TICS_PER_SECOND;
use tagfrag_games::feed::BoardId;
use tagfrag_games::recordings::Completion;
use tagfrag_protocol::{GameFiles, Level};
use tagfrag_recording::{Header, MarkKind};
use tagfrag_replay::recorded::{Attempt, game_of};

use super::trace::{Trace, sole_player};
use super::{Replays, board_of, unplayable};

/// A page marks its log straight after the tic of the exit.
const MAX_MARK_DELAY_TICS: u32 = TICS_PER_SECOND;
/// A hosted match may announce its level's end just before it records that.
const RECORDER_WAIT: Duration = Duration::from_millis(100);
const MAX_RECORDER_WAITS: usize = 50;
/// A file may be unreadable for a moment, while it is being replaced.
const FILE_RETRY_INTERVAL: Duration = Duration::from_secs(5);
const MAX_FILE_RETRIES: usize = 3;

/// The times that one recording is said to hold.
#[derive(Default)]
pub(super) struct Claims {
    pub recording: String,
    pub solo: Vec<Completion>,
    /// The players who were in a co-op level at its end.
    pub hosted: Vec<String>,
}

/// What a recording's next claims can start from.
pub(super) enum Progress {
    None,
    Parked(Box<Trace>),
    /// No later time in this recording can rank.
    Rejected,
}

impl Claims {
    /// Groups claims by their recordings, in the order of each recording's first.
    pub fn group(solo: Vec<Completion>, hosted: Vec<(String, String)>) -> Vec<Self> {
        let (mut all, mut indexes) = (Vec::<Self>::new(), HashMap::new());
        let solo = (solo.into_iter()).map(|claim| (claim.recording.clone(), Some(claim), None));
        let hosted =
            (hosted.into_iter()).map(|(recording, player)| (recording, None, Some(player)));
        for (recording, claim, player) in solo.chain(hosted) {
            let index = *indexes.entry(recording.clone()).or_insert(all.len());
            if index == all.len() {
                all.push(Self {
                    recording,
                    ..Self::default()
                });
            }
            all[index].solo.extend(claim);
            all[index].hosted.extend(player);
        }
        all
    }

    /// Only a claimed time ranks, so that a later replay does not bring a removed time back.
    fn covers(&self, attempt: &Attempt, player: &str) -> bool {
        let tics = attempt.last_tic..=attempt.last_tic + MAX_MARK_DELAY_TICS;
        self.solo.iter().any(|claim| tics.contains(&claim.tic))
            || self.hosted.iter().any(|name| name == player)
    }
}

impl Replays {
    /// Deals with `claims` for good, unless the error is one that may pass.
    pub(super) async fn verify(
        &self,
        claims: &Claims,
        known: Progress,
    ) -> Result<Progress, ApiError> {
        let recording = &claims.recording;
        let mut outcome = self.rank_claims(claims, known).await;
        for _ in 0..MAX_FILE_RETRIES {
            if (outcome.as_ref()).is_err_and(|error| error.code == ErrorCode::WadUnavailable) {
                tokio::time::sleep(FILE_RETRY_INTERVAL).await;
                outcome = self.rank_claims(claims, Progress::None).await;
            }
        }
        let progress = match outcome {
            Ok(progress) => progress,
            Err(error) => match error.code {
                ErrorCode::RecordingsUnavailable | ErrorCode::DiskFull | ErrorCode::Stopping => {
                    return Err(error);
                }
                code => {
                    tracing::info!("A time in the recording {recording} does not rank. {error}");
                    // A missing file may be back for the next level.
                    let is_final = matches!(code, ErrorCode::BadLog | ErrorCode::TooLarge);
                    if is_final {
                        Progress::Rejected
                    } else {
                        Progress::None
                    }
                }
            },
        };
        self.feed.remove_hosted_claims(recording, &claims.hosted);
        self.feed.stored().await;
        let numbers = Vec::from_iter(claims.solo.iter().map(|claim| claim.number));
        let finishing = (self.recordings).run(move |it| {
            numbers
                .iter()
                .try_for_each(|&number| it.finish_completion(number))
        });
        finishing.await?;
        Ok(progress)
    }

    async fn rank_claims(&self, claims: &Claims, known: Progress) -> Result<Progress, ApiError> {
        if matches!(known, Progress::Rejected) {
            return Ok(known);
        }
        let header = self.header_with_claims(claims).await?;
        if !header.game.extra_args.is_empty() && !header.game.hosted {
            return Err(unplayable("It was played with extraArgs."));
        }
        let game = game_of(&header.game).map_err(unplayable)?;
        let board = |level| board_of(game, &header.game.files, level, header.game.hosted);
        let would_count = |claim: &&Completion| {
            let (map, skill) = (claim.map.clone(), claim.skill);
            let (board, player) = (board(Level { map, skill }), header.player_at(0, claim.tic));
            player.is_some_and(|it| self.feed.would_keep_time(&board, it, claim.tics.into()))
        };
        let last_solo = claims
            .solo
            .iter()
            .filter(would_count)
            .map(|it| it.tic)
            .max();
        let Some(last_tic) = last_solo.or(claims.hosted.first().map(|_| header.tics)) else {
            return Ok(known);
        };

        let id = claims.recording.clone();
        let recording = self.recordings.run(move |it| it.load(&id, None)).await?;
        let mut trace = match known {
            Progress::Parked(mut trace) if recording.log.starts_with(&trace.log) => {
                trace.log = recording.log;
                trace
            }
            _ => self.start_trace(recording, None).await?,
        };
        loop {
            trace = self.advance(trace, last_tic).await?;
            for attempt in std::mem::take(&mut trace.ended) {
                if attempt.completion.is_some_and(|it| it.has_cheated) {
                    return Err(unplayable("A cheat was used."));
                } else if attempt.completion.is_some_and(|it| it.has_plant_inputs) {
                    return Err(unplayable("Tags moved its map."));
                }
                let board = board(attempt.level.clone());
                self.rank(claims, &header, &attempt, board, &trace.files)
                    .await?;
            }
            if !trace.has_more {
                return Ok(if header.game.hosted {
                    Progress::None
                } else {
                    Progress::Parked(trace)
                });
            }
        }
    }

    async fn header_with_claims(&self, claims: &Claims) -> Result<Header, ApiError> {
        let mut waits = 0;
        loop {
            let id = claims.recording.clone();
            let (summary, header) = self
                .recordings
                .run(move |it| it.timeline(&id, None))
                .await?;
            let has_end = header.marks.iter().any(|it| it.kind == MarkKind::Completed);
            if has_end || !summary.is_live || waits == MAX_RECORDER_WAITS {
                return Ok(header);
            }
            waits += 1;
            tokio::time::sleep(RECORDER_WAIT).await;
        }
    }

    async fn rank(
        &self,
        claims: &Claims,
        header: &Header,
        attempt: &Attempt,
        board: BoardId,
        files: &GameFiles,
    ) -> Result<(), ApiError> {
        let (Some(completion), Some(player)) = (attempt.completion, sole_player(header, attempt))
        else {
            return Ok(());
        };
        if completion.has_loaded_save || !attempt.is_from_start || !claims.covers(attempt, player) {
            return Ok(());
        }
        let (files, id) = (files.clone(), header.id.clone());
        let board = BoardId { files, ..board };
        (self.feed).add_verified_time(&board, player, &completion.stats, &id);
        self.on_rankings_changed();
        // The recording may have been deleted while it was being replayed.
        let found = self.recordings.run(move |it| it.timeline(&id, None)).await;
        if found
            .as_ref()
            .is_err_and(|it| it.code == ErrorCode::NotFound)
        {
            self.remove_times_of(&header.id);
        }
        found.map(drop)
    }
}
