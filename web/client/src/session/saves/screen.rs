//! The screen's text about saves: the games to continue, offers, questions and the status.

use tagfrag_engine::props::Output;
use tagfrag_protocol::SaveSlot;

use crate::saves::{SaveBytes, SaveEntry};
use crate::session::GameSession;

/// What the screen shows about saves.
#[derive(Debug, Default, PartialEq)]
pub struct SavesScreen {
    /// The slot and the label of each game that can be continued.
    pub games: Vec<(SaveSlot, String)>,
    /// Whether the first of those games is the one that the cover asks about.
    pub has_latest: bool,
    /// The question before a deletion, and whether a yes is accepted by now.
    pub delete_prompt: Option<(String, bool)>,
    /// Where saves go, or what became of the last save.
    pub status: String,
    /// A colleague's offer, and whether it can be accepted here.
    pub offer: Option<(String, bool)>,
    /// Whether the button for a hand-over is shown.
    pub can_hand_over: bool,
    /// Whether the form that asks for the recipient is shown.
    pub is_hand_over_form_open: bool,
}

/// Such as `5 min ago`.
fn age(entry: &SaveEntry, now_ms: f64) -> String {
    match ((now_ms - entry.saved_at) / 60_000.0) as u32 {
        0 => "just now".into(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

/// Such as `E1M3, 5 min ago`, or `E1M3 from Ann, 5 min ago`.
fn summary(entry: &SaveEntry, now_ms: f64) -> String {
    let (map, age) = (&entry.description, age(entry, now_ms));
    match entry.slot.sender() {
        Some(sender) => format!("{map} from {sender}, {age}"),
        None => format!("{map}, {age}"),
    }
}

impl<B: SaveBytes> GameSession<B> {
    pub(in crate::session) fn saves_screen(&self, now_ms: f64) -> SavesScreen {
        let saves = &self.saves;
        let (mut games, mut latest) = (Vec::new(), None);
        if self.offers_saved_games() {
            latest = self.latest_game();
            for entry in self.saved_games() {
                let is_earlier = matches!(entry.slot, SaveSlot::Earlier(_));
                let action = if is_earlier {
                    "Earlier game"
                } else {
                    "Continue"
                };
                let row = (
                    entry.slot.clone(),
                    format!("{action} ({})", summary(entry, now_ms)),
                );
                games.insert(
                    if Some(entry) == latest {
                        0
                    } else {
                        games.len()
                    },
                    row,
                );
            }
        }
        let delete_prompt = saves.delete_prompt.as_ref().map(|prompt| {
            let question = match prompt.start {
                Some(_) => "There is no room for another earlier game. Delete the oldest",
                None => "Delete this game",
            };
            let game = summary(&prompt.entry, now_ms);
            (
                format!("{question} ({game})? It is the only copy."),
                prompt.is_armed,
            )
        });
        let offer = self
            .shown_offer()
            .filter(|_| self.accepts_start_choice() && delete_prompt.is_none());
        let offer = offer.map(|(entry, fits)| {
            let (sender, map) = (entry.slot.sender().unwrap_or_default(), &entry.description);
            let mut text = format!(
                "{sender} handed you a game ({map}, {}).",
                age(entry, now_ms)
            );
            if !fits {
                text += &format!(" Accept it in a view that plays {}.", entry.label);
            }
            if let more @ 1.. = self.offers().count() - 1 {
                text += &format!(" {more} more waiting.");
            }
            (text, fits)
        });

        let status = saves.status.clone().filter(|_| !saves.is_locked);
        let status = status.unwrap_or_else(|| match self.props.get(Output::SaveOwner).text() {
            _ if !self.props.is_single_player() => String::new(),
            _ if saves.is_locked => "Waiting for a sign-in".into(),
            "" if !saves.is_current => String::new(),
            "" => "Saves stay in this browser".into(),
            name => format!("Saves follow {name}"),
        });
        SavesScreen {
            games,
            has_latest: latest.is_some(),
            delete_prompt,
            status,
            offer,
            // It would be mistaken for the button that passes the controls to a waiting watcher.
            can_hand_over: !saves.is_hand_over_form_open
                && self.props.get(Output::NextPlayer).text().is_empty()
                && self.hand_over_obstacle().is_none(),
            is_hand_over_form_open: saves.is_hand_over_form_open,
        }
    }
}
