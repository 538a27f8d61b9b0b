//! Follows the project's `[play]` rules, and says why the plant holds the game or soon will.

use tagfrag_engine::props::{BindingId, Output, Value};
use tagfrag_protocol::{Reply, Request, is_connection_error};

use super::GameSession;
use super::io::{RequestKey, SessionOutput};
use super::props::PAUSED;
use crate::saves::SaveBytes;

/// The rules hold the pause as a binding does. The ids of bindings start at 1.
const RULES: BindingId = 0;

/// The reason of a rule or a binding that gives none, and has no alarm behind it.
pub const NO_REASON: &str = "Paused by the plant";
const NO_GATEWAY: &str = "No connection to the gateway";

/// What the gateway last said about the `[play]` rules.
#[derive(Default)]
pub struct PlayRules {
    /// Whether the project has a rule. Without one, a game plays on through an outage.
    exist: bool,
    /// Whether the game is held because the state of the rules is unknown.
    pub is_cut_off: bool,
    reasons: Vec<String>,
    warnings: Vec<String>,
}

/// Joins the texts, each once. If all of them are empty, the result is [`NO_REASON`].
fn join(texts: Vec<String>) -> String {
    let mut distinct: Vec<&str> = Vec::new();
    for text in &texts {
        if !text.is_empty() && !distinct.contains(&&**text) {
            distinct.push(text);
        }
    }
    if distinct.is_empty() && !texts.is_empty() {
        distinct.push(NO_REASON);
    }
    distinct.join("; ")
}

/// Turns the cause of a binding's problem, which is worded to follow "Paused:", into a reason.
fn as_reason(cause: &str) -> String {
    let mut reason = cause.strip_suffix('.').unwrap_or(cause).to_owned();
    if let Some(first) = reason.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    reason
}

impl<B: SaveBytes> GameSession<B> {
    /// Asks for the rules. Until the answer comes, an earlier hold stays.
    pub(super) fn open_play_rules(&mut self) {
        let request = Request::PlayRules { id: 0 };
        self.emit(SessionOutput::Open(RequestKey::PlayRules, request));
    }

    pub(super) fn close_play_rules(&mut self) {
        self.close(RequestKey::PlayRules);
        self.set_play_rules(PlayRules::default());
    }

    pub(super) fn on_play_rules_reply(&mut self, reply: Reply) {
        let rules = match reply {
            Reply::PlayRules {
                rules,
                reasons,
                warnings,
                ..
            } => PlayRules {
                exist: rules > 0,
                is_cut_off: false,
                reasons,
                warnings,
            },
            Reply::Refused { code, .. } => {
                // A gateway that refuses to answer may well have rules.
                let exist = self.play_rules.exist || !is_connection_error(&code);
                PlayRules {
                    exist,
                    is_cut_off: exist,
                    ..PlayRules::default()
                }
            }
            _ => return,
        };
        self.set_play_rules(rules);
    }

    fn set_play_rules(&mut self, rules: PlayRules) {
        let holds = rules.is_cut_off || !rules.reasons.is_empty();
        self.play_rules = rules;
        if self.props.bind(RULES, PAUSED, Value::Bool(holds), false) {
            self.propagate(PAUSED);
        }
    }

    /// Why the plant holds the game. Without `with_faults`, this leaves out what the screen shows as
    /// a notice: an outage, and a binding whose source is bad.
    pub(super) fn pause_reason(&self, with_faults: bool) -> String {
        let mut reasons = self.play_rules.reasons.clone();
        if with_faults && self.play_rules.is_cut_off {
            reasons.push(NO_GATEWAY.into());
        }
        reasons.extend(self.hosted().and_then(|hosted| hosted.view.pause.clone()));
        self.add_own_reasons(with_faults, &mut reasons);
        join(reasons)
    }

    /// The part of that reason which is about this game alone, for the other players of its match.
    pub(super) fn bindings_pause_reason(&self) -> String {
        let mut reasons = Vec::new();
        self.add_own_reasons(true, &mut reasons);
        reasons.retain(|reason| !reason.is_empty());
        join(reasons)
    }

    fn add_own_reasons(&self, with_faults: bool, reasons: &mut Vec<String>) {
        reasons.extend(self.host_reasons());
        for binding in self.bindings.iter().filter(|binding| binding.holds_pause()) {
            if !binding.pauses_to_fail_safe() {
                let reason = binding.spec.reason.as_ref().or(binding.alarm.as_ref());
                reasons.push(reason.cloned().unwrap_or_default());
            } else if with_faults {
                let cause = binding.problem.as_ref().map(|problem| &*problem.summary);
                reasons.push(as_reason(cause.unwrap_or(NO_GATEWAY)));
            }
        }
    }

    pub(super) fn sync_pause_outputs(&mut self) {
        let mut warnings = self.play_rules.warnings.clone();
        for binding in self.bindings.iter().filter(|binding| binding.pauses_soon) {
            warnings.push(binding.spec.reason.clone().unwrap_or_default());
        }
        self.set_output(Output::PauseReason, &self.pause_reason(true));
        self.set_output(Output::PauseWarning, &join(warnings));
    }

    /// The banner over the picture of a game that is about to be paused.
    pub(super) fn pause_warning_text(&self) -> String {
        match self.props.get(Output::PauseWarning).text() {
            "" => String::new(),
            NO_REASON => "The game pauses within a minute".into(),
            reason => ["The game pauses within a minute: ", reason].concat(),
        }
    }
}

/// "Paused: …" for a reason, which may be empty.
pub fn paused_text(reason: &str) -> String {
    match reason {
        "" | NO_REASON => reason.into(),
        _ => ["Paused: ", reason].concat(),
    }
}
