//! Handles the `ghost` request in a task of its own, which sends a ghost's way in paced parts.

use std::sync::Arc;
use std::time::Duration;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::Game;
use tagfrag_engine::recording::Pose;
use tagfrag_games::recordings::{GameLog, Viewer};
use tagfrag_protocol::{GhostClaim, GhostTrack, Id, Reply};
use tagfrag_tags::fold_case;
use tagfrag_tags::players::name;
use tokio::sync::Semaphore;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::{Mailbox, PageSession, error_reply};
use crate::gateway::Gateway;
use crate::replays::{LiveGhost, StoredGhost};

const MAX_GHOSTS: usize = 16;
/// About 15 KB as JSON, which is all that a pause can have to wait behind.
const MAX_POSES_PER_PART: usize = 500;
/// The wait after a full part. A way then arrives 57 times as fast as it is played.
const PART_INTERVAL: Duration = Duration::from_millis(250);
/// How often a live player's way is sent, and the right to see it is checked.
const LIVE_INTERVAL: Duration = Duration::from_millis(100);
/// How often a player who is not playing is looked for.
const SEARCH_INTERVAL: Duration = Duration::from_millis(500);

/// One page's ghosts.
pub(super) struct OpenGhosts {
    pub tasks: std::collections::HashMap<Id, AbortOnDropHandle<()>>,
    /// A page's recordings are traced one at a time, so that it cannot take every engine.
    turn: Arc<Semaphore>,
}

impl Default for OpenGhosts {
    fn default() -> Self {
        Self {
            tasks: Default::default(),
            turn: Arc::new(Semaphore::new(1)),
        }
    }
}

enum GhostSource {
    /// The level's record, or this player's best time.
    Ranked(Option<String>),
    /// A recording's id, and the one of its players to race. If that is empty, it is the best.
    Recording(String, String),
    Player(String),
}

struct GhostSender {
    gateway: Arc<Gateway>,
    mailbox: Arc<Mailbox>,
    id: Id,
    claim: GhostClaim,
    viewer: Viewer,
    turn: Arc<Semaphore>,
}

impl PageSession {
    pub(super) fn follow_ghost(&mut self, id: Id, claim: GhostClaim) -> Result<(), ApiError> {
        let viewer = self.gateway.viewer(self.caller.clone())?;
        self.check_can_open(id, self.ghosts.tasks.len(), MAX_GHOSTS, "ghosts")?;
        let game = tagfrag_games::parse_game(&claim.game)?;
        let source = match claim.source.split_once(':') {
            None if claim.source == "best" => GhostSource::Ranked(None),
            None if claim.source == "mine" && claim.player.is_empty() => {
                GhostSource::Ranked(Some(self.permitted_name("")?))
            }
            None if claim.source == "mine" => GhostSource::Ranked(Some(claim.player.clone())),
            Some(("recording", rest)) => {
                let (id, player) = rest.split_once('/').unwrap_or((rest, ""));
                GhostSource::Recording(id.to_ascii_lowercase(), player.into())
            }
            Some(("player", player)) => {
                let player = name::escape(player)?;
                viewer.check_player(&player)?;
                GhostSource::Player(player)
            }
            _ => {
                return Err(ErrorCode::BadValue
                    .because("Give the ghost as best, mine, recording:<id> or player:<name>."));
            }
        };
        let sender = GhostSender {
            gateway: self.gateway.clone(),
            mailbox: self.mailbox(),
            id,
            claim,
            viewer,
            turn: self.ghosts.turn.clone(),
        };
        let task = tokio::spawn(async move {
            let outcome = match source {
                GhostSource::Ranked(player) => sender.send_ranked(game, player.as_deref()).await,
                GhostSource::Recording(id, player) => sender.send_recorded(&id, &player).await,
                GhostSource::Player(player) => sender.send_live(&player).await,
            };
            if let Err(error) = outcome {
                sender.mailbox.push(error_reply(id, &error));
            }
        });
        self.ghosts.tasks.insert(id, AbortOnDropHandle::new(task));
        Ok(())
    }
}

impl GhostSender {
    async fn send_part(&self, player: &str, from: usize, poses: &[Pose]) {
        while self.mailbox.has_unsent_ghost(self.id) {
            sleep(LIVE_INTERVAL).await;
        }
        let track = GhostTrack {
            player: player.into(),
            from: from as u32,
            poses: poses.as_flattened().into(),
        };
        self.mailbox.push(Reply::Ghost { id: self.id, track });
        if poses.len() == MAX_POSES_PER_PART {
            sleep(PART_INTERVAL).await;
        }
    }

    async fn send_none(&self) {
        self.send_part("", 0, &[]).await;
    }

    async fn send_whole(&self, ghost: &StoredGhost) {
        for (index, part) in ghost.poses.chunks(MAX_POSES_PER_PART).enumerate() {
            (self.send_part(&ghost.player, index * MAX_POSES_PER_PART, part)).await;
        }
    }

    /// A level that has no time yet may get one, such as the run that its player has just finished.
    async fn send_ranked(&self, game: Game, player: Option<&str>) -> Result<(), ApiError> {
        let replays = &self.gateway.replays;
        let (mut rankings, mut has_answered) = (replays.watch_rankings(), false);
        loop {
            let turn = self.turn.acquire().await;
            self.viewer.check_role()?;
            let ghost = (replays.ranked_ghost(game, &self.claim, player, &self.viewer)).await?;
            drop(turn);
            if let Some(ghost) = ghost {
                self.send_whole(&ghost).await;
                return Ok(());
            } else if !std::mem::replace(&mut has_answered, true) {
                self.send_none().await;
            }
            let _ = rankings.changed().await;
        }
    }

    async fn send_recorded(&self, id: &str, player: &str) -> Result<(), ApiError> {
        let (replays, turn) = (&self.gateway.replays, self.turn.acquire().await);
        let ghost = replays
            .recorded_ghost(id, player, &self.claim, &self.viewer)
            .await?;
        drop(turn);
        match ghost {
            Some(ghost) => self.send_whole(&ghost).await,
            None => self.send_none().await,
        }
        Ok(())
    }

    /// The seat and the exact name of `player` in `log`, if this page may watch them.
    fn find_seat(&self, log: &GameLog, player: &str) -> Option<(u8, String)> {
        let (roster, wanted) = (log.roster_for(&self.viewer)?, fold_case(player));
        let index = roster
            .iter()
            .rposition(|it| fold_case(&it.player) == wanted)?;
        let (entry, later) = (&roster[index], &roster[index + 1..]);
        (later.iter().all(|it| it.seat != entry.seat)).then(|| (entry.seat, entry.player.clone()))
    }

    async fn send_live(&self, player: &str) -> Result<(), ApiError> {
        let (recordings, replays) = (&self.gateway.recordings, &self.gateway.replays);
        self.send_none().await;
        loop {
            self.viewer.check_role()?;
            self.viewer.check_player(player)?;
            if let Some(log) = recordings.live_of_player(player)
                && let Some(seat) = self.find_seat(&log, player)
                && let Some(ghost) = replays.live_ghost(&log, &self.claim)?
            {
                self.follow(&log, &ghost, seat).await;
            }
            sleep(SEARCH_INTERVAL).await;
        }
    }

    /// Sends one seat's way until its player has left `log`. The last way stays, so that it can be raced
    /// to its end, unless the player may no longer be watched.
    async fn follow(&self, log: &Arc<GameLog>, ghost: &LiveGhost, seat: (u8, String)) {
        // A racer counts as a watcher, which also makes the player's page upload without delay.
        let _watcher = log.audience().enter();
        let (mut attempt, mut sent, player) = (None, 0, &seat.1);
        loop {
            let present = self.gateway.recordings.live_of_player(player);
            if self.viewer.check_role().is_err()
                || self.find_seat(log, player).as_ref() != Some(&seat)
            {
                if attempt.is_some() {
                    self.send_none().await;
                }
                return;
            }
            let is_over = ghost.ways.has_changed().is_err();
            let part = ghost.ways.borrow().0.get(&seat.0).map(|way| {
                if attempt.replace(way.first_tic) != Some(way.first_tic) {
                    sent = 0;
                }
                Vec::from_iter(
                    way.poses
                        .iter()
                        .skip(sent)
                        .take(MAX_POSES_PER_PART)
                        .copied(),
                )
            });
            if let Some(part) = part.filter(|part| !part.is_empty()) {
                self.send_part(player, sent, &part).await;
                sent += part.len();
            } else if present.map_or(is_over, |present| !Arc::ptr_eq(&present, log)) {
                return;
            }
            sleep(LIVE_INTERVAL).await;
        }
    }
}
