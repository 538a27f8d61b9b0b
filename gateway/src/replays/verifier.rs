//! Decides which recording's times are verified next.
//!
//! Claims wait on the disk until they have been dealt with, so a restart loses none. Each player has
//! one recording in verification at most, and the players take turns.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_games::recordings::Completion;
use tagfrag_tags::fold_case;

use super::Replays;
use super::verification::{Claims, Progress};

const MAX_RUNNING: usize = 4;
/// This many engines wait in games that go on, so that a run's next level is not replayed from the start.
const MAX_PARKED: usize = 4;
const MAX_REJECTED: usize = 256;
/// How many of the oldest claims are looked at.
const MAX_CLAIMS: usize = 4096;
/// The wait after a fault that may pass, and between looks for engines whose games have ended.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Verifier {
    /// The case-folded player of each recording that has claims.
    players: HashMap<String, String>,
    /// The recordings that are being verified.
    running: Vec<String>,
    /// The number of each waiting player's last turn.
    turns: HashMap<String, u64>,
    last_turn: u64,
    /// What is known from earlier claims of a recording, oldest first.
    known: VecDeque<(String, Progress)>,
}

impl Verifier {
    /// Takes the oldest recording of the player whose last turn was longest ago.
    fn next(&mut self, waiting: &mut Vec<Claims>) -> Option<(Claims, Progress)> {
        let player = |recording: &String| self.players.get(recording);
        let is_free = |claims: &Claims| {
            (self.running.iter()).all(|other| player(other) != player(&claims.recording))
        };
        let turn = |claims: &Claims| player(&claims.recording).and_then(|it| self.turns.get(it));
        let free = waiting.iter().enumerate().filter(|(_, it)| is_free(it));
        let (index, _) = free.min_by_key(|(_, claims)| turn(claims))?;
        let claims = waiting.remove(index);
        self.last_turn += 1;
        (self.turns).insert(player(&claims.recording)?.clone(), self.last_turn);
        self.running.push(claims.recording.clone());
        let index = self
            .known
            .iter()
            .position(|(id, _)| *id == claims.recording);
        let known = index.and_then(|index| self.known.remove(index));
        Some((claims, known.map_or(Progress::None, |(_, it)| it)))
    }

    fn finish(&mut self, recording: String, progress: Progress) {
        self.running.retain(|id| *id != recording);
        let kind = std::mem::discriminant(&progress);
        let max = match progress {
            Progress::None => return,
            Progress::Parked(_) => MAX_PARKED,
            Progress::Rejected => MAX_REJECTED,
        };
        let is_alike = |(_, other): &(String, Progress)| std::mem::discriminant(other) == kind;
        if self.known.iter().filter(|it| is_alike(it)).count() >= max {
            let oldest = self.known.iter().position(is_alike);
            oldest.and_then(|index| self.known.remove(index));
        }
        self.known.push_back((recording, progress));
    }
}

impl Replays {
    /// Notes that a referee has ended a co-op level with this player in it.
    pub fn claim_hosted_time(&self, recording: &str, player: &str) {
        self.feed.add_hosted_claim(recording, player);
        self.new_claims.notify_one();
    }

    /// Verifies times until it is dropped.
    pub async fn run_verifier(self: &Arc<Self>) {
        self.on_rankings_changed();
        let (mut verifier, mut jobs) = (Verifier::default(), FuturesUnordered::new());
        let mut completions = self.recordings.watch_completions();
        loop {
            completions.mark_unchanged();
            if jobs.len() < MAX_RUNNING {
                // The store reports its own faults.
                let mut waiting = self.waiting_claims(&mut verifier).await.unwrap_or_default();
                while jobs.len() < MAX_RUNNING
                    && let Some((claims, known)) = verifier.next(&mut waiting)
                {
                    let job = tokio::spawn(self.clone().run_job(claims, known));
                    jobs.push(tokio_util::task::AbortOnDropHandle::new(job));
                }
            }
            tokio::select! {
                Some(Ok((recording, progress))) = jobs.next() => verifier.finish(recording, progress),
                _ = completions.changed() => {}
                () = self.new_claims.notified() => {}
                () = tokio::time::sleep(RETRY_INTERVAL) => {}
            }
            verifier.known.retain(|(id, progress)| {
                matches!(progress, Progress::Rejected) || self.recordings.live(id).is_some()
            });
        }
    }

    async fn run_job(self: Arc<Self>, claims: Claims, known: Progress) -> (String, Progress) {
        let outcome = self.verify(&claims, known).await;
        if let Err(error) = &outcome {
            let recording = &claims.recording;
            tracing::warn!("The times of the recording {recording} have to wait. {error}");
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
        (claims.recording, outcome.unwrap_or(Progress::None))
    }

    /// The claims by their recordings, oldest first.
    async fn waiting_claims(&self, verifier: &mut Verifier) -> Result<Vec<Claims>, ApiError> {
        let solo = self.recordings.run(|it| it.pending_completions(MAX_CLAIMS));
        let waiting = Claims::group(solo.await?, self.feed.hosted_claims());
        let Verifier {
            players,
            running,
            turns,
            ..
        } = verifier;
        let recordings = waiting.iter().map(|claims| &claims.recording);
        let recordings: HashSet<_> = recordings.chain(&*running).collect();
        players.retain(|id, _| recordings.contains(id));
        let names: HashSet<_> = players.values().collect();
        turns.retain(|player, _| names.contains(player));
        for claims in &waiting {
            if !players.contains_key(&claims.recording) {
                let player = match claims.solo.first() {
                    Some(completion) => self.claimant(completion.clone()).await?,
                    None => claims.hosted.concat(),
                };
                players.insert(claims.recording.clone(), fold_case(&player));
            }
        }
        Ok(waiting)
    }

    async fn claimant(
        &self,
        Completion { recording, tic, .. }: Completion,
    ) -> Result<String, ApiError> {
        match self
            .recordings
            .run(move |it| it.timeline(&recording, None))
            .await
        {
            Ok((_, header)) => Ok(header.player_at(0, tic).unwrap_or_default().into()),
            Err(error) if error.code == ErrorCode::NotFound => Ok(String::new()),
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_players_backlog_does_not_hold_up_another_player() {
        let (mut verifier, mut waiting) = (Verifier::default(), Vec::new());
        for recording in ["a1", "a2", "a3", "b1", "b2"] {
            waiting.push(Claims {
                recording: recording.into(),
                ..Claims::default()
            });
            (verifier.players).insert(recording.into(), recording[..1].into());
        }
        let mut next = |verifier: &mut Verifier| Some(verifier.next(&mut waiting)?.0.recording);
        assert_eq!(next(&mut verifier).unwrap(), "a1");
        verifier.finish("a1".into(), Progress::None);
        assert_eq!(next(&mut verifier).unwrap(), "b1");
        assert_eq!(next(&mut verifier).unwrap(), "a2");
        assert_eq!(next(&mut verifier), None);
    }
}
