//! The screen's text about watchers, turns and ghosts.

use tagfrag_engine::props::{Config, Output, State};
use tagfrag_protocol::display_name;

use super::GameSession;
use super::match_screen::MatchScreen;
use super::watching::Watch;
use crate::saves::SaveBytes;

/// What the screen shows about the people around a game. Each text may be empty.
#[derive(Debug, Default, PartialEq)]
pub struct SharingScreen {
    /// How many are watching the player.
    pub watchers: String,
    /// The label of the button that passes the controls, or asks for them.
    pub turn_button: String,
    /// How the race against a ghost stands.
    pub ghost: String,
    /// Whether the player is ahead in that race.
    pub is_ahead: bool,
}

impl Watch {
    /// Whether the player in view is one of the match's own bots, which never passes the controls.
    fn shows_a_bot(&self) -> bool {
        let seat_and_view = self.playback.seat.zip(self.view.as_ref());
        seat_and_view.is_some_and(|(seat, view)| view.bot_seats.contains(&seat))
    }

    /// A watched match's scoreboard, with the player in view marked.
    pub(super) fn scores(&self) -> MatchScreen {
        let mut scores: Vec<(i32, (String, String))> = Vec::new();
        for &(seat, frags) in &self.playback.frags {
            let name = match self.player_in(seat) {
                "" => "Another player".into(),
                name => display_name(name),
            };
            let mark = if self.playback.seat == Some(seat) {
                " ◂"
            } else {
                ""
            };
            let rank = scores.iter().filter(|other| other.0 >= frags).count();
            scores.insert(rank, (frags, ([&name, mark].concat(), frags.to_string())));
        }
        MatchScreen {
            scores: scores.into_iter().map(|(_, row)| row).collect(),
            ..MatchScreen::default()
        }
    }
}

impl<B: SaveBytes> GameSession<B> {
    pub(super) fn sharing_screen(&self) -> SharingScreen {
        let text = |output: Output| self.props.get(output).text();
        let gap_ms = self.props.get(Output::GhostGapMs).int();
        let tenths = (gap_ms.unsigned_abs() + 50) / 100;
        let can_ask = self.phase.is_playing()
            && self.props.get(Output::Live).is_true()
            && self.watch.as_ref().is_some_and(|watch| {
                let is_asking = self.props.get(State::WantsControls).is_true();
                watch.is_live && (is_asking || !watch.shows_a_bot())
            });
        SharingScreen {
            watchers: match self.props.get(Output::Watchers).int() {
                0 => String::new(),
                count => format!("{count} watching"),
            },
            turn_button: match text(Output::NextPlayer) {
                "" if !can_ask => String::new(),
                "" if self.props.get(State::WantsControls).is_true() => "Stop asking".into(),
                "" => "Ask to play".into(),
                next => ["Pass to ", &display_name(next)].concat(),
            },
            ghost: match text(Output::Ghost) {
                _ if self.ghost.is_absent => "No ghost for this level".into(),
                name if name.is_empty() || !self.ghost.has_gap => String::new(),
                name => {
                    let side = if gap_ms > 0 { "behind" } else { "ahead of" };
                    format!(
                        "{}.{} s {side} {}",
                        tenths / 10,
                        tenths % 10,
                        display_name(name)
                    )
                }
            },
            is_ahead: self.ghost.has_gap && gap_ms <= 0,
        }
    }

    /// Why a watcher's picture is missing or stands still, other than for a pause.
    pub(super) fn watch_notice(&self) -> String {
        let Some(watch) = self.watch.as_ref().filter(|_| self.is_watching()) else {
            return String::new();
        };
        let (playback, source) = (&watch.playback, self.props.get(Config::Watch).text());
        let (kind, name) = source.split_once(':').unwrap_or_default();
        match kind {
            _ if watch.view.is_none() && !self.connection_notice.is_empty() => {
                self.connection_notice.clone()
            }
            "arena" if watch.is_between_games => ["Waiting for a match in ", name, "."].concat(),
            _ if watch.is_between_games => {
                ["Waiting for ", &display_name(name), " to play."].concat()
            }
            _ if playback.is_seeking && watch.is_live => "Catching up…".into(),
            _ if playback.is_seeking => "Seeking…".into(),
            _ if playback.is_at_end() && !watch.is_live => "The recording ends here.".into(),
            _ if playback.tics > 0 && playback.seat.is_none() => {
                "Nobody is playing whom you may watch.".into()
            }
            _ if playback.is_waiting => "Waiting for the game to go on.".into(),
            _ => String::new(),
        }
    }
}
