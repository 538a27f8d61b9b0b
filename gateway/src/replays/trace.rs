//! Replays a log on the replay thread, and collects its attempts.

use tagfrag_base::api_error::ApiError;
use tagfrag_protocol::GameFiles;
use tagfrag_recording::{Header, Recording};
use tagfrag_replay::recorded::{Attempt, AttemptTracer, Replayer};

use super::thread::Budget;
use super::{Replays, unplayable};

/// An engine that is somewhere in a log.
pub(super) struct Trace {
    pub tracer: AttemptTracer,
    /// It may be replaced by a longer one of the same game.
    pub log: Vec<u8>,
    /// The gateway's own names for the game's files.
    pub files: GameFiles,
    /// The attempts that have ended and have not been taken yet.
    pub ended: Vec<Attempt>,
    /// Whether the last slice stopped only because its time was over.
    pub has_more: bool,
    budget: Budget,
}

/// The player who had the attempt's seat throughout, if there is one whom the roster names.
pub(super) fn sole_player<'a>(header: &'a Header, attempt: &Attempt) -> Option<&'a str> {
    let during = attempt.first_tic + 1..attempt.last_tic;
    let mut changes = header.roster.iter().filter(|it| it.seat == attempt.seat);
    let has_changed = changes.any(|entry| during.contains(&entry.tic));
    (header.player_at(attempt.seat, attempt.first_tic)).filter(|_| !has_changed)
}

impl Replays {
    /// Starts an engine at the beginning of a recording. Poses are kept only in `posed_map`.
    pub(super) async fn start_trace(
        &self,
        Recording { header, log }: Recording,
        posed_map: Option<String>,
    ) -> Result<Box<Trace>, ApiError> {
        let (source, plan) = self.load(&header.game).await?;
        let start = move || {
            let replayer = Replayer::start(&source, &header.game, false).map_err(unplayable)?;
            Ok(Box::new(Trace {
                tracer: AttemptTracer::new(replayer, &header.map, posed_map.as_deref()),
                log,
                files: GameFiles::from(&plan),
                ended: Vec::new(),
                has_more: true,
                budget: Budget::default(),
            }))
        };
        self.thread.run(start).await
    }

    /// Runs one slice of the log, but not past `last_tic`.
    pub(super) async fn advance(
        &self,
        mut trace: Box<Trace>,
        last_tic: u32,
    ) -> Result<Box<Trace>, ApiError> {
        let slice = move || {
            let Trace {
                tracer,
                log,
                ended,
                budget,
                ..
            } = &mut *trace;
            trace.has_more = budget.run_slice(|| {
                Ok(tracer.tic() < last_tic
                    && (tracer.run_tic(log, |attempt| ended.push(attempt))).map_err(unplayable)?)
            })?;
            Ok(trace)
        };
        self.thread.run(slice).await
    }
}
