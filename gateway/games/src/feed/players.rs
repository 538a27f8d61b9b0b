//! Tracks who is playing what, and publishes each player's events.
//!
//! A game keeps running when its page loses the connection. So `player_left` is published at once,
//! but `game_ended` only if the player does not reconnect in time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::tics_to_seconds;
use tagfrag_protocol::SEAT_HOLD_MS;
use tagfrag_protocol::{GameEvent, GameFiles};
use tagfrag_tags::fold_case;

use super::checked_event::{CheckedEvent, not_the_host};
use super::event::{FeedEvent, FileNames, LeaveReason, PlayerEvent};
use super::event_log::EventLog;
use super::json::merged;
use super::leaderboard::{BoardId, Leaderboard};
use super::matches::Matches;
use super::positions::PositionTracker;
use super::{FeedState, PauseDetails};

const RECONNECT_TIMEOUT: Duration = Duration::from_millis(SEAT_HOLD_MS as u64);
/// When this many players are waiting to reconnect, a further lost connection ends its game at
/// once.
const MAX_DISCONNECTED: usize = 1024;

/// The online players and those who may still reconnect, keyed by their reporter's key.
#[derive(Default)]
pub(super) struct PlayerRegistry {
    pub online: HashMap<String, (Player, PositionTracker)>,
    disconnected: HashMap<String, (Player, Instant)>,
    /// The keys of the online players, by case-folded name.
    names: HashMap<String, String>,
}

/// One player's state. This type is stored, so its field names are fixed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Player {
    key: String,
    pub name: String,
    game: String,
    #[serde(rename = "data")]
    files: GameFiles,
    pub map: Option<String>,
    skill: Option<i32>,
    /// The running game's arena. It is kept here because the seat may end before the game does.
    arena: Option<String>,
    pause: Option<PauseDetails>,
    is_playing: bool,
    is_online: bool,
    /// Whether this player only stands for a past game whose backlog is arriving. Such a player is
    /// not stored.
    #[serde(skip)]
    is_late: bool,
    /// The arena of the hosted match in which the player has a place.
    #[serde(skip)]
    pub hosted_arena: Option<String>,
}

impl Player {
    pub(super) fn late(name: &str, game: &str, arena: Option<String>) -> Self {
        Self {
            name: name.into(),
            game: game.into(),
            arena,
            is_late: true,
            ..Self::default()
        }
    }

    fn publish(&self, event: PlayerEvent, log: &mut EventLog) {
        self.publish_in(self.map.as_deref(), event, log);
    }

    /// Publishes an event that happened in `map`, and stores the player's state with it.
    fn publish_in(&self, map: Option<&str>, event: PlayerEvent, log: &mut EventLog) {
        log.append(&FeedEvent::Player {
            player: &self.name,
            game: &self.game,
            arena: self.arena.as_deref(),
            map,
            late: self.is_late,
            event,
        });
        if self.is_late {
            return;
        }
        if self.is_online || self.is_playing {
            log.put_state(format!("player/{}", self.key), self);
        } else {
            log.remove_state(format!("player/{}", self.key));
        }
    }

    fn file_names(&self) -> FileNames<'_> {
        FileNames::from(&self.files)
    }

    pub(super) fn end_game(&mut self, log: &mut EventLog) {
        if std::mem::take(&mut self.is_playing) {
            self.publish(PlayerEvent::GameEnded {}, log);
            (self.pause, self.skill, self.arena) = (None, None, None);
        }
    }

    fn present_arena(&self, matches: &Matches) -> Option<String> {
        (self.hosted_arena.clone()).or_else(|| matches.arena_of(&self.name))
    }

    pub(super) fn describe(&self, matches: &Matches) -> Value {
        let own = json!({
            "player": self.name, "game": self.game, "map": self.map, "skill": self.skill,
            "arena": self.present_arena(matches), "playing": self.is_playing,
            "paused": self.pause.is_some(),
        });
        let pause = self.pause.clone().unwrap_or_default();
        merged(merged(own, json!(self.file_names())), json!(pause))
    }
}

impl PlayerRegistry {
    pub(super) fn restore(&mut self, player: Player) {
        let key = player.key.clone();
        self.disconnected.insert(key, (player, Instant::now()));
    }

    /// Publishes `player_left` for the players who were online when the gateway last stopped.
    pub(super) fn publish_left_after_restart(&mut self, log: &mut EventLog) {
        for (player, _) in self.disconnected.values_mut() {
            if std::mem::take(&mut player.is_online) {
                let reason = LeaveReason::Lost;
                player.publish(PlayerEvent::Left { reason }, log);
            }
        }
    }

    pub(super) fn join(
        &mut self,
        (key, name, game): (&str, &str, &str),
        tracker: PositionTracker,
        log: &mut EventLog,
    ) {
        // A new socket takes over from one whose loss has not been noticed yet.
        if let Some((player, old)) = self.online.get_mut(key)
            && (player.name.as_str(), player.game.as_str()) == (name, game)
        {
            *old = tracker;
            return;
        }
        let folded = fold_case(name);
        self.leave(key, LeaveReason::Closed, log);
        if let Some(same_name) = self.names.remove(&folded) {
            self.leave(&same_name, LeaveReason::Closed, log);
        }
        self.names.insert(folded.clone(), key.to_owned());
        let earlier = self.disconnected.remove(key);
        // End any disconnected game of the same name now. A later `game_ended` would look like the
        // end of the new game.
        let same_names = (self.disconnected).extract_if(|_, (it, _)| fold_case(&it.name) == folded);
        same_names.for_each(|(_, (mut lost, _))| lost.end_game(log));
        let mut player = earlier.map(|(player, _)| player).unwrap_or_default();
        if player.game != game {
            player.end_game(log);
            player = Player::default();
        }
        (player.key, player.name, player.game) = (key.into(), name.into(), game.into());
        (player.is_online, player.hosted_arena) = (true, None);
        player.publish(PlayerEvent::Joined {}, log);
        self.online.insert(key.to_owned(), (player, tracker));
    }

    pub(super) fn leave(&mut self, key: &str, reason: LeaveReason, log: &mut EventLog) {
        let Some((mut player, _)) = self.online.remove(key) else {
            return;
        };
        self.names.remove(&fold_case(&player.name));
        if reason == LeaveReason::Closed || self.disconnected.len() >= MAX_DISCONNECTED {
            player.end_game(log);
        }
        player.is_online = false;
        player.publish(PlayerEvent::Left { reason }, log);
        if player.is_playing {
            self.disconnected
                .insert(key.to_owned(), (player, Instant::now()));
        }
    }

    /// Ends the games of the players who have not reconnected in time.
    pub(super) fn expire(&mut self, log: &mut EventLog) {
        let gone =
            (self.disconnected).extract_if(|_, (_, since)| since.elapsed() >= RECONNECT_TIMEOUT);
        for (_, (mut player, _)) in gone {
            player.end_game(log);
        }
    }

    /// Ends the game of the player `key` now, if that player is disconnected.
    pub(super) fn end_disconnected_game(&mut self, key: &str, log: &mut EventLog) {
        if let Some((mut player, _)) = self.disconnected.remove(key) {
            player.end_game(log);
        }
    }

    /// Whether `event` only restates the current state of the player `key`.
    pub(super) fn is_restatement(&self, key: &str, event: &GameEvent) -> bool {
        self.online.get(key).is_some_and(|(player, _)| match event {
            GameEvent::GameStarted(_) => player.is_playing,
            GameEvent::Paused(_) => player.pause.is_some(),
            _ => false,
        })
    }

    pub(super) fn named(&self, name: &str) -> Option<&(Player, PositionTracker)> {
        self.online.get(self.names.get(&fold_case(name))?)
    }

    pub(super) fn describe(&self, matches: &Matches) -> Vec<Value> {
        let mut players: Vec<_> = self.online.values().map(|(player, _)| player).collect();
        players.sort_by_cached_key(|player| fold_case(&player.name));
        players.iter().map(|it| it.describe(matches)).collect()
    }
}

impl FeedState {
    /// Handles an event of the online player `key`.
    pub(super) fn on_player_event(
        &mut self,
        key: &str,
        mut checked: CheckedEvent,
    ) -> Result<(), ApiError> {
        for name in checked.pause.by.clone() {
            let other = self.players.named(&name);
            if let Some(theirs) = other.and_then(|(other, _)| other.pause.as_ref()) {
                checked.pause.add_alarms_of(theirs);
            }
        }
        let (player, _) = self.players.online.get_mut(key).ok_or_else(|| {
            ErrorCode::NotJoined.because("The player has left; send `join` and then the report.")
        })?;
        let log = &mut self.log;
        if matches!(checked.event, GameEvent::GameStarted(_)) {
            player.end_game(log);
        }
        player.arena = player.present_arena(&self.matches).or(player.arena.take());
        player.apply(checked, &self.leaderboard, log)
    }
}

impl Player {
    /// Updates this player from `event`, and publishes the feed's event for it.
    pub(super) fn apply(
        &mut self,
        CheckedEvent { event, pause }: CheckedEvent,
        leaderboard: &Leaderboard,
        log: &mut EventLog,
    ) -> Result<(), ApiError> {
        match event {
            GameEvent::Playing(context) => (self.files, self.map) = (context.files, context.map),
            GameEvent::GameStarted(context) => {
                (self.files, self.map, self.is_playing) = (context.files, context.map, true);
                self.publish(PlayerEvent::GameStarted(self.file_names()), log);
            }
            GameEvent::LevelStarted(level) => {
                (self.map, self.skill) = (Some(level.map), Some(level.skill));
                let (files, skill) = (self.file_names(), level.skill);
                self.publish(PlayerEvent::LevelStarted { files, skill }, log);
            }
            GameEvent::LevelCompleted(level, stats) => {
                // This is only a report. A time ranks once the gateway has replayed its recording.
                let board = leaderboard.level(&BoardId {
                    game: self.game.clone(),
                    files: self.files.clone(),
                    level: level.clone(),
                    is_coop: false,
                });
                let event = PlayerEvent::LevelCompleted {
                    files: self.file_names(),
                    skill: level.skill,
                    stats,
                    seconds: tics_to_seconds(stats.tics.into()),
                    leaderboard: board.map_or(&[], |level| &level.board.times),
                };
                self.publish_in(Some(&level.map), event, log);
            }
            GameEvent::Death { map, cause, weapon } => {
                let (cause, weapon) = (cause.name(), weapon.as_str());
                self.publish_in(Some(&map), PlayerEvent::Death { cause, weapon }, log);
            }
            GameEvent::Paused(_) => {
                self.pause = Some(pause.clone());
                self.publish(PlayerEvent::Paused(&pause), log);
            }
            GameEvent::Resumed => {
                let ended = self.pause.take().unwrap_or_default();
                self.publish(PlayerEvent::Resumed(&ended), log);
            }
            GameEvent::Saved { slot, description } => {
                let description = description.as_str();
                self.publish(PlayerEvent::Saved { slot, description }, log);
            }
            GameEvent::Frag(_) => return Err(not_the_host()),
        }
        Ok(())
    }
}
