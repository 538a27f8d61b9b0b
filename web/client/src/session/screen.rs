//! The text on the player's screen.
//!
//! All of it is for an operator, so it has no backticks, flags, prop names or exception texts. Those
//! go to the log, to `gameevent` and to the outputs.

use tagfrag_engine::props::{Config, Output, Prop};

use super::GameSession;
use super::bindings::{Binding, SETUP_ERROR};
use super::match_screen::MatchScreen;
use super::pause::{NO_REASON, paused_text};
use super::phase::GamePhase;
use super::saves::SavesScreen;
use super::sharing_screen::SharingScreen;
use crate::connection::NO_CONNECTION;
use crate::problem::operator_text;
use crate::saves::SaveBytes;

/// Everything that a session has to show.
#[derive(Debug, Default, PartialEq)]
pub struct Screen {
    /// The value of `output.state`, or `lobby`.
    pub state: &'static str,
    /// The state in words.
    pub status: String,
    /// The game's name.
    pub title: &'static str,
    /// The text on the cover, which hides the picture while no game is being played.
    pub message: String,
    /// The label of the button that starts a game.
    pub button: Option<String>,
    /// How much of the game data has arrived, in percent.
    pub progress: Option<u8>,
    /// The text over the picture: why the game is paused, or that it soon will be.
    pub banner: String,
    /// Each present problem, once.
    pub notices: Vec<String>,
    /// The part about saves.
    pub saves: SavesScreen,
    /// The part about a netgame.
    pub netgame: MatchScreen,
    /// The part about watchers, turns and ghosts.
    pub sharing: SharingScreen,
}

impl<B: SaveBytes> GameSession<B> {
    /// What to show at `now_ms`, in epoch milliseconds.
    pub fn screen(&self, now_ms: f64) -> Screen {
        let is_stopped = self.is_stopped_by_a_binding();
        let (is_watching, watch_notice) = (self.is_watching(), self.watch_notice());
        let label = self.props.get(Config::PlayLabel);
        let is_plain_watcher = is_watching && *label == Prop::from(Config::PlayLabel).default();
        let play_label = if is_plain_watcher {
            "Click to watch"
        } else {
            label.text()
        };
        let (netgame, saves) = (self.match_screen(), self.saves_screen(now_ms));
        let held = paused_text(self.props.get(Output::PauseReason).text());
        let held_at_start = paused_text(&self.pause_reason(false));
        let (status, message, button) = match self.phase {
            GamePhase::Idle if is_stopped => ("Stopped by the plant", "", None),
            GamePhase::Idle | GamePhase::OfferingResume => {
                ("Ready", &*held_at_start, Some(play_label))
            }
            GamePhase::WaitingForBindings => ("Loading", "Waiting for the gateway…", None),
            GamePhase::Loading(_) if self.seat.as_ref().is_some_and(|it| it.awaits_next_match) => (
                "Waiting",
                "You will join the next match in this arena.",
                None,
            ),
            GamePhase::Loading(_) if !watch_notice.is_empty() => ("Waiting", &*watch_notice, None),
            GamePhase::Loading(_) => ("Loading", "Loading the game…", None),
            GamePhase::Lobby => ("Lobby", &*netgame.message, None),
            GamePhase::Running if is_watching => ("Watching", "", None),
            GamePhase::Running => ("Running", "", None),
            GamePhase::Paused if !held.is_empty() => (&*held, "", None),
            GamePhase::Paused => ("Paused", "", None),
            GamePhase::Exited if is_watching => ("Ended", &*self.end_reason, Some("Watch")),
            GamePhase::Exited => ("Ended", &*self.end_reason, Some("Play again")),
            GamePhase::Failed | GamePhase::Unreachable => {
                ("Error", &*self.end_reason, Some("Restart"))
            }
        };
        let button = saves.has_latest.then_some("New game").or(button);
        Screen {
            state: if self.phase == GamePhase::Lobby {
                "lobby"
            } else {
                self.phase.name()
            },
            status: status.into(),
            banner: match self.banner(&netgame.paused_by) {
                banner if banner.is_empty() && self.phase.is_playing() => watch_notice.clone(),
                banner => banner,
            },
            title: self.props.game().info().title,
            message: message.into(),
            button: button.filter(|_| !is_stopped).map(String::from),
            progress: match self.phase {
                GamePhase::Loading(percent) => Some(percent).filter(|_| watch_notice.is_empty()),
                _ => netgame.progress,
            },
            notices: self.notices(message, &netgame.notice),
            saves,
            netgame,
            sharing: self.sharing_screen(),
        }
    }

    /// `paused_by` says who holds the pause of a netgame.
    fn banner(&self, paused_by: &str) -> String {
        let reason = self.pause_reason(false);
        match self.phase {
            GamePhase::Running => self.pause_warning_text(),
            GamePhase::Paused if paused_by.is_empty() => paused_text(&reason),
            GamePhase::Paused if matches!(&*reason, "" | NO_REASON) => paused_by.into(),
            GamePhase::Paused => [paused_by, &reason].join(": "),
            _ => String::new(),
        }
    }

    /// Leaves out a notice that the cover already shows as its `message`.
    fn notices(&self, message: &str, about_match: &str) -> Vec<String> {
        let mut notices = Vec::new();
        let mut add = |notice: String| {
            if !notice.is_empty() && notice != message && !notices.contains(&notice) {
                notices.push(notice);
            }
        };
        let pauses = |binding: &Binding| self.phase.is_playing() && binding.pauses_to_fail_safe();
        let mut is_paused_by_outage = self.phase.is_playing() && self.play_rules.is_cut_off;
        for binding in &self.bindings {
            let Some(problem) = &binding.problem else {
                is_paused_by_outage |= pauses(binding);
                continue;
            };
            // Many bindings may share one cause, which is shown once.
            let has_same_cause = |other: &&Binding| {
                other
                    .problem
                    .as_ref()
                    .is_some_and(|other| other.summary == problem.summary)
            };
            let is_pausing = self.bindings.iter().filter(has_same_cause).any(pauses);
            add([
                if is_pausing { "Paused:" } else { "Warning:" },
                &problem.summary,
            ]
            .join(" "));
        }
        if is_paused_by_outage && self.connection_notice == NO_CONNECTION {
            add("Paused: no connection to the gateway. Trying again…".into());
        } else if self.host.blocker.is_none() {
            add(self.connection_notice.clone());
        }
        add(about_match.into());
        add(self.ghost.refusal.clone());
        if self.player.is_refused {
            add("Warning: your scores are not being recorded.".into());
        }
        for notice in self.saves.notices() {
            add(notice.into());
        }
        if !self.prop_errors.is_empty() {
            add(["Warning:", SETUP_ERROR].join(" "));
        }
        add(operator_text(self.props.get(Output::WadError).text()));
        // After an error, that output has the technical text of what the cover says.
        if !self.phase.is_error() {
            add(operator_text(self.props.get(Output::NetError).text()));
        }
        notices
    }
}
