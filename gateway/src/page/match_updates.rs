//! Passes on what a hosted match says: its status to the page, and the referee's reports to the
//! player's tags and to the feed.

use std::sync::Arc;

use tagfrag_access::{Action, Caller};
use tagfrag_base::api_error::ApiError;
use tagfrag_engine::{Rules, Stat, StatKind, Stats};
use tagfrag_games::feed::Reporter;
use tagfrag_games::matches::{Hold, LinkId, MatchStatus, MemberUpdate, PlayerStatus};
use tagfrag_games::players::FolderLease;
use tagfrag_protocol::{GameContext, GameEvent, GameFiles, Id, MatchView, Reply, Score, Value};
use tokio::sync::watch;

use super::{Mailbox, error_reply};
use crate::gateway::Gateway;
use crate::matches::MemberUpdates;

pub(super) struct MatchUpdates {
    gateway: Arc<Gateway>,
    caller: Caller,
    mailbox: Arc<Mailbox>,
    id: Id,
    link: LinkId,
    /// `None` for a player without telemetry.
    player: Option<(FolderLease, Arc<Reporter>)>,
    /// Is told which seat the player has.
    seat: watch::Sender<Option<u8>>,
    has_sent_settings: bool,
    has_started: bool,
    view: Option<MatchView>,
    stats: Option<Stats>,
}

fn tag_value(stat: Stat, number: i32) -> Value {
    match stat.kind() {
        StatKind::Integer => Value::Int(number.into()),
        StatKind::Boolean => Value::Bool(number != 0),
        StatKind::Name(names) => Value::Text(
            names
                .get(number as usize)
                .copied()
                .unwrap_or_default()
                .into(),
        ),
    }
}

impl MatchUpdates {
    pub fn new(
        gateway: Arc<Gateway>,
        caller: Caller,
        mailbox: Arc<Mailbox>,
        (id, link): (Id, LinkId),
        player: Option<(FolderLease, Arc<Reporter>)>,
        seat: watch::Sender<Option<u8>>,
    ) -> Self {
        Self {
            gateway,
            caller,
            mailbox,
            id,
            link,
            player,
            seat,
            has_sent_settings: false,
            has_started: false,
            view: None,
            stats: None,
        }
    }

    /// Runs until the page loses its place, and then tells the page why.
    pub async fn run(
        mut self,
        mut status: watch::Receiver<Arc<MatchStatus>>,
        mut updates: MemberUpdates,
    ) {
        let why = loop {
            tokio::select! {
                update = updates.next() => {
                    let latest = status.borrow().clone();
                    if let Err(why) = self.on_update(update, &latest) {
                        break why;
                    }
                }
                Ok(()) = status.changed() => {
                    let latest = status.borrow_and_update().clone();
                    self.send_view(&latest);
                }
            }
        };
        if !self.gateway.shutdown.is_stopping() {
            self.mailbox.push(error_reply(self.id, &why));
        }
    }

    fn on_update(&mut self, update: MemberUpdate, status: &MatchStatus) -> Result<(), ApiError> {
        let Some((folder, reporter)) = &self.player else {
            return if let MemberUpdate::Dismissed(why) = update {
                Err(why)
            } else {
                Ok(())
            };
        };
        let is_in_level = match &update {
            MemberUpdate::Stats(stats) => stats.get(Stat::InLobby) == 0,
            other => matches!(other, MemberUpdate::Event(_)),
        };
        if is_in_level && !std::mem::replace(&mut self.has_started, true) {
            let mut names = status
                .data
                .iter()
                .flat_map(|data| &data.files)
                .map(|file| file.name.clone());
            let files = GameFiles {
                id: None,
                iwad: names.next(),
                pwads: names.collect(),
            };
            reporter.report_from_referee(GameEvent::GameStarted(GameContext {
                files,
                map: Some(status.map.clone()),
            }));
        }
        match update {
            MemberUpdate::Dismissed(why) => return Err(why),
            MemberUpdate::Position(values) => reporter.position(values),
            MemberUpdate::Event(event) => {
                let is_coop = status.settings.rules == Rules::Coop;
                let has_time = is_coop && matches!(event, GameEvent::LevelCompleted(..));
                reporter.report_from_referee(event);
                let own = status.players.iter().find(|it| it.link == Some(self.link));
                if let Some(own) = own.filter(|_| has_time) {
                    (self.gateway.replays).claim_hosted_time(&status.recording, &own.name);
                }
            }
            MemberUpdate::Stats(stats) => {
                let before = self
                    .stats
                    .replace(stats)
                    .filter(|it| it.get(Stat::InLobby) == stats.get(Stat::InLobby));
                let is_news = |&&stat: &&Stat| {
                    (is_in_level || stat.is_known_in_a_lobby())
                        && before.is_none_or(|it| it.get(stat) != stats.get(stat))
                };
                let values = Stat::ALL
                    .iter()
                    .filter(is_news)
                    .map(|&stat| (stat.name().into(), tag_value(stat, stats.get(stat))));
                // This fails once the player is evicted or may no longer play, which the session handles.
                let _ = self
                    .gateway
                    .tags
                    .report_stats(&self.caller, folder, values.collect());
            }
        }
        Ok(())
    }

    /// The reason for a pause, if this page's user may read the tags that it is about.
    fn reason(&self, hold: &Hold) -> String {
        let may_read = |tag| {
            self.gateway
                .access
                .check(&self.caller, Action::Read(tag))
                .is_ok()
        };
        if hold.tags.iter().all(may_read) {
            hold.reason.clone()
        } else {
            String::new()
        }
    }

    fn note(&self, player: &PlayerStatus) -> String {
        match (&player.hold, player.is_away) {
            _ if player.link.is_none() && player.is_away && !player.is_bot => {
                "away: no connection".into()
            }
            _ if !player.has_entered => "joining".into(),
            (Some(hold), _) if hold.is_by_plant => match &*self.reason(hold) {
                "" => "away: paused by the plant".into(),
                reason => format!("away: {reason}"),
            },
            (Some(_), true) => "away: paused".into(),
            (Some(_), false) => "stepping away".into(),
            (None, true) => "away: no connection".into(),
            (None, false) => String::new(),
        }
    }

    fn send_view(&mut self, status: &MatchStatus) {
        let is_own = |player: &PlayerStatus| player.link == Some(self.link);
        let seat = status
            .players
            .iter()
            .find(|it| is_own(it))
            .and_then(|it| it.seat);
        (self.seat).send_if_modified(|old| std::mem::replace(old, seat) != seat);
        let place_in_queue = status
            .queue
            .iter()
            .position(is_own)
            .map_or(0, |index| index as u32 + 1);
        if place_in_queue == 0 && !status.players.iter().any(is_own) {
            return;
        }
        let score = |player: &PlayerStatus| Score {
            player: player.name.clone(),
            frags: player.frags,
            own: is_own(player),
            note: self.note(player),
        };
        let mut view = MatchView {
            settings: None,
            map: status.map.clone(),
            seconds_left: status.seconds_left,
            frag_limit: status.settings.frag_limit,
            pause: status.pause.as_ref().map(|hold| self.reason(hold)),
            scores: status.players.iter().map(score).collect(),
            place_in_queue,
        };
        if self.view.replace(view.clone()).as_ref() != Some(&view) {
            view.settings = status
                .data
                .clone()
                .filter(|_| !std::mem::replace(&mut self.has_sent_settings, true));
            self.mailbox.push(Reply::Match {
                id: self.id,
                view: Box::new(view),
            });
        }
    }
}
