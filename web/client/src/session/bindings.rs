//! Keeps props and tags in step, and gives a prop its fail-safe value while its source is bad.

use tagfrag_engine::props::{BindingId, Prop, PropKind, Value};
use tagfrag_protocol::{Quality, Reply, Request, is_connection_error};

use super::GameSession;
use super::binding_spec::BindingSpec;
use super::io::{GameEventCode, RequestKey, SessionOutput};
use super::phase::GamePhase;
use super::props::{HOLD, PAUSED, RUNNING};
use crate::problem::Problem;
use crate::saves::SaveBytes;
use crate::values::{to_prop_value, to_tag_value};

/// More than one for every prop. Later bindings are ignored, and the first of those says so.
const MAX_BINDINGS: usize = 128;

// The causes of a binding's problem. The screen puts "Paused:" or "Warning:" in front.
pub const SETUP_ERROR: &str = "this screen has a setup error. Tell an engineer.";
const BAD_SIGNAL: &str = "a signal from the plant is not valid.";
const NO_DEVICE: &str = "no connection to a plant device.";
const NO_RIGHTS: &str = "you may not see the plant's signals. Sign in first.";
const WRITE_REFUSED: &str = "the plant did not accept a value from the game.";

#[derive(Default)]
pub struct Binding {
    pub id: BindingId,
    pub spec: BindingSpec,
    /// The prop that `spec` names. Finding it is a search, and every change of a prop needs it.
    prop: Option<Prop>,
    /// Whether the binding has had a first answer, good or bad.
    pub has_first_value: bool,
    /// Whether the gateway has the source, so that it can be written.
    is_writable: bool,
    /// Whether the prop has its fail-safe value.
    is_failing_safe: bool,
    /// The last value that the binding gave its prop.
    last_value: Option<Value>,
    /// The writes that have no answer yet. Samples that arrive meanwhile are their echoes, which
    /// would replay each press, so only the last sample is kept for afterwards.
    pending_writes: u32,
    deferred_value: Option<Value>,
    pub problem: Option<Problem>,
    /// The name of the most urgent alarm behind the value of a pause's source.
    pub alarm: Option<String>,
    /// Whether a schedule will make this binding pause the game within a minute.
    pub pauses_soon: bool,
}

impl Binding {
    pub fn holds_pause(&self) -> bool {
        self.prop == Some(PAUSED) && self.last_value == Some(Value::Bool(true))
    }

    /// Whether the game is paused because this binding's source is bad.
    pub fn pauses_to_fail_safe(&self) -> bool {
        self.is_failing_safe && self.holds_pause()
    }

    /// Whether the source says that the game must not run.
    pub fn says_stop(&self) -> bool {
        self.prop == Some(RUNNING) && self.last_value == Some(Value::Bool(false))
    }
}

/// The gateway's reason for a refusal. An outage is shown once, not for each binding.
fn refusal(reply: Reply, cause: &str) -> Option<Problem> {
    match reply {
        Reply::Refused { code, message, .. } if !is_connection_error(&code) => {
            Some(Problem::new(cause, message))
        }
        _ => None,
    }
}

fn bad_quality(quality: Quality, message: Option<String>, device: Option<String>) -> Problem {
    let summary = match (quality, device) {
        (_, Some(device)) => format!("no connection to {device}."),
        (Quality::BAD_NOT_CONNECTED, None) => NO_DEVICE.into(),
        (Quality::BAD_NOT_FOUND, None) => SETUP_ERROR.into(),
        _ => BAD_SIGNAL.into(),
    };
    let (level, code) = (quality.level(), quality.0);
    let detail = message.unwrap_or_else(|| format!("The source's quality is {level} ({code})."));
    Problem { summary, detail }
}

impl<B: SaveBytes> GameSession<B> {
    pub(super) fn is_bound(&self, prop: Prop) -> bool {
        self.bindings
            .iter()
            .any(|binding| binding.prop == Some(prop))
    }

    /// Replaces the bindings. With `resubscribe`, those that are unchanged start afresh too.
    pub(super) fn set_bindings(&mut self, specs: Vec<BindingSpec>, resubscribe: bool) {
        let mut removed = std::mem::take(&mut self.bindings);
        let mut added = Vec::new();
        for spec in specs.into_iter().take(MAX_BINDINGS + 1) {
            let prop = spec.prop();
            let is_same = |old: &Binding| old.spec.element == spec.element && old.prop == prop;
            let id = match removed
                .iter()
                .position(is_same)
                .map(|index| removed.remove(index))
            {
                Some(old) if !resubscribe && old.spec == spec => {
                    self.bindings.push(old);
                    continue;
                }
                // A binding that only changes its source keeps its id, and with that its hold.
                Some(old) => old.id,
                None => self.next_serial(),
            };
            // A page that renders its bindings again must not let the game out of an alarm's pause.
            if prop == Some(PAUSED)
                && self.props.is_held(PAUSED)
                && spec.fail_safe_value(&self.props) == Some(Value::Bool(true))
            {
                self.props.bind(id, PAUSED, Value::Bool(true), false);
            }
            added.push(self.bindings.len());
            self.bindings.push(Binding {
                id,
                spec,
                prop,
                ..Binding::default()
            });
        }
        for binding in removed {
            self.close(RequestKey::Binding(binding.id));
            if let Some(prop) = self.props.unbind(binding.id) {
                self.propagate(prop);
            }
        }
        for index in added {
            self.subscribe(index);
        }
    }

    fn subscribe(&mut self, index: usize) {
        let key = RequestKey::Binding(self.bindings[index].id);
        let source = match index {
            MAX_BINDINGS => Err(format!(
                "A game takes {MAX_BINDINGS} bindings; remove some."
            )),
            _ => self.bindings[index].spec.source(&self.props),
        };
        match source {
            Ok(source)
                if self.bindings[index].prop == Some(PAUSED)
                    && self.bindings[index].spec.explains_pause =>
            {
                self.emit(SessionOutput::Open(key, Request::Follow { id: 0, source }));
            }
            Ok(source) => self.emit(SessionOutput::Open(
                key,
                Request::Subscribe { id: 0, source },
            )),
            Err(message) => {
                self.close(key);
                self.fail_safe(index, Some(Problem::new(SETUP_ERROR, message)));
            }
        }
    }

    /// Writes a prop's value to the tags of its two-way and output bindings, if the value `differs`
    /// from the prop's, or may differ from a write that is still on its way.
    pub(super) fn write_to_bound_tags(&mut self, prop: Prop, value: &Value, differs: bool) {
        for index in 0..self.bindings.len() {
            let binding = &mut self.bindings[index];
            if binding.prop == Some(prop)
                && binding.is_writable
                && (differs || binding.pending_writes > 0)
                && let Some(path) = binding.spec.write_target()
            {
                let (id, path, value) = (binding.id, path.into(), to_tag_value(value));
                binding.pending_writes += 1;
                self.emit(SessionOutput::Write(
                    id,
                    Request::Write { id: 0, path, value },
                ));
            }
        }
    }

    pub(super) fn on_write_reply(&mut self, id: BindingId, reply: Reply) {
        let Some(index) = self.binding_index(id) else {
            return;
        };
        self.set_binding_problem(index, refusal(reply, WRITE_REFUSED));
        let binding = &mut self.bindings[index];
        binding.pending_writes = binding.pending_writes.saturating_sub(1);
        if let Some(value) = binding
            .deferred_value
            .take_if(|_| binding.pending_writes == 0)
        {
            self.apply_binding_value(index, value);
        }
    }

    pub(super) fn on_binding_reply(&mut self, id: BindingId, mut reply: Reply) {
        let Some(index) = self.binding_index(id) else {
            return;
        };
        let binding = &mut self.bindings[index];
        let Some(prop) = binding.prop else { return };
        binding.has_first_value = true;
        let is_writable = matches!(reply, Reply::Sample { problem: None, .. });
        let was_writable = std::mem::replace(&mut binding.is_writable, is_writable);
        (binding.alarm, binding.pauses_soon) = (None, false);
        if let Reply::Sample {
            details: Some(details),
            ..
        } = &mut reply
        {
            binding.alarm = details.alarm.take().map(|alarm| alarm.name);
            let upcoming = details
                .upcoming
                .take()
                .map(|next| to_prop_value(&self.props, prop, next));
            binding.pauses_soon = upcoming == Some(Ok(Value::Bool(true)));
        }

        match reply {
            _ if is_writable && prop.is_output() => {
                if !was_writable {
                    self.set_binding_problem(index, None);
                    self.write_current_output(prop);
                }
            }
            Reply::Sample {
                unsupervised_source: Some(tag),
                ..
            } if matches!(prop, Prop::Control(_)) => {
                let detail = format!(
                    "The gateway would not notice if the publisher of {tag} died, so that tag \
                     cannot hold a control; add `stale_after` or `availability_topic` to it."
                );
                self.fail_safe(index, Some(Problem::new(SETUP_ERROR, detail)));
            }
            Reply::Sample { sample, .. } if sample.quality.is_good() => {
                match to_prop_value(&self.props, prop, sample.value) {
                    Ok(value) => self.on_good_value(index, value),
                    Err(error) => {
                        let problem = Some(Problem::new(BAD_SIGNAL, error.to_string()));
                        // A switch that reads as neither on nor off is no safer than a dead one.
                        if prop.kind() == PropKind::Bool || prop == HOLD {
                            self.fail_safe(index, problem);
                        } else {
                            self.set_binding_problem(index, problem);
                        }
                    }
                }
            }
            Reply::Sample {
                sample,
                problem,
                disconnected_device,
                ..
            } => {
                let problem = bad_quality(sample.quality, problem, disconnected_device);
                self.fail_safe(index, Some(problem));
            }
            Reply::Refused { code, message, .. } if code == "forbidden" => {
                self.fail_safe(index, Some(Problem::new(NO_RIGHTS, message)));
            }
            reply => self.fail_safe(index, refusal(reply, SETUP_ERROR)),
        }
    }

    fn on_good_value(&mut self, index: usize, value: Value) {
        self.set_binding_problem(index, None);
        let binding = &mut self.bindings[index];
        binding.is_failing_safe = false;
        if binding.pending_writes > 0 {
            binding.deferred_value = Some(value);
        } else {
            self.apply_binding_value(index, value);
        }
    }

    /// Before a game has run, its stats are only defaults, and no tag should get those.
    fn write_current_output(&mut self, prop: Prop) {
        if self.phase.is_playing() || !matches!(prop, Prop::Stat(_)) {
            self.write_to_bound_tags(prop, &self.props.get(prop).clone(), true);
        }
    }

    fn fail_safe(&mut self, index: usize, problem: Option<Problem>) {
        self.set_binding_problem(index, problem);
        let binding = &mut self.bindings[index];
        (binding.has_first_value, binding.is_failing_safe) = (true, true);
        binding.deferred_value = None;
        if let Some(value) = binding.spec.fail_safe_value(&self.props) {
            self.apply_binding_value(index, value);
        }
    }

    fn apply_binding_value(&mut self, index: usize, value: Value) {
        let binding = &mut self.bindings[index];
        let is_repeat = binding.last_value.replace(value.clone()).as_ref() == Some(&value);
        let Some(prop) = binding.prop else { return };
        // A reconnection repeats every value, which is no order to restart a game that somebody ended.
        if is_repeat && self.phase == GamePhase::Exited && prop == RUNNING {
            return;
        }
        if self
            .props
            .bind(binding.id, prop, value, binding.spec.two_way)
        {
            self.propagate(prop);
        }
    }

    fn set_binding_problem(&mut self, index: usize, mut problem: Option<Problem>) {
        let binding = &mut self.bindings[index];
        if let Some(Problem { detail, .. }) = &mut problem {
            *detail = format!("Binding of \"{:.80}\": {detail}", binding.spec.prop);
        }
        if std::mem::replace(&mut binding.problem, problem.clone()) != problem
            && let Some(problem) = problem
        {
            self.notify(GameEventCode::BindingProblem, &problem.detail);
        }
    }

    fn binding_index(&self, id: BindingId) -> Option<usize> {
        self.bindings.iter().position(|binding| binding.id == id)
    }
}
