//! The activations of one alarm.

use tagfrag_protocol::{Quality, Sample};

use super::{AckMode, AlarmDefinition};

/// Past this many, a chattering alarm forgets its oldest cleared activation.
const MAX_ACTIVATIONS: usize = 16;

/// Hands out ids that no other activation has had.
#[derive(Debug)]
pub struct ActivationIds {
    run: u64,
    count: u64,
}

impl ActivationIds {
    /// `run` must differ from one start of the gateway to the next, so that an id kept by a page
    /// across a restart names nothing.
    pub fn new(run: u64) -> Self {
        Self { run, count: 0 }
    }

    fn next(&mut self) -> String {
        self.count += 1;
        format!("{:x}-{}", self.run, self.count)
    }
}

/// One occasion on which an alarm's condition held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activation {
    /// Names this occasion alone.
    pub id: String,
    /// Whether the condition still holds.
    pub active: bool,
    /// Whether it has been acknowledged.
    pub acked: bool,
    /// When it began, in epoch milliseconds.
    pub active_at: i64,
}

/// An alarm with the activations that are still active or unacknowledged, oldest first.
#[derive(Debug)]
pub struct AlarmState {
    definition: AlarmDefinition,
    activations: Vec<Activation>,
}

impl AlarmState {
    /// The alarm in its normal state.
    pub fn new(definition: AlarmDefinition) -> Self {
        Self {
            definition,
            activations: Vec::new(),
        }
    }

    /// The alarm as declared.
    pub fn definition(&self) -> &AlarmDefinition {
        &self.definition
    }

    /// What an operator has to see.
    pub fn activations(&self) -> &[Activation] {
        &self.activations
    }

    /// Takes the tag's new sample, and says whether the alarm moved.
    pub fn observe(&mut self, sample: &Sample, ids: &mut ActivationIds) -> bool {
        let uncertain = Quality::UNCERTAIN_LAST_KNOWN_VALUE;
        let usable = uncertain.worst(sample.quality) == uncertain;
        let current = self.activations.last_mut().filter(|last| last.active);
        match (self.definition.holds(&sample.value), current) {
            (Some(true), None) if sample.quality.is_good() => {
                if self.activations.len() == MAX_ACTIVATIONS {
                    self.activations.remove(0);
                }
                self.activations.push(Activation {
                    id: ids.next(),
                    active: true,
                    acked: self.definition.ack == AckMode::Unused,
                    active_at: sample.timestamp,
                });
            }
            (Some(false), Some(current)) if usable => {
                current.active = false;
                current.acked |= self.definition.ack == AckMode::Auto;
                self.forget_finished();
            }
            _ => return false,
        }
        true
    }

    /// Acknowledges the activation with this id, and says whether the alarm moved.
    pub fn acknowledge(&mut self, id: &str) -> bool {
        let mut waiting = self.activations.iter_mut().filter(|each| !each.acked);
        let Some(activation) = waiting.find(|each| each.id == id) else {
            return false;
        };
        activation.acked = true;
        self.forget_finished();
        true
    }

    fn forget_finished(&mut self) {
        self.activations.retain(|each| each.active || !each.acked);
    }
}

#[cfg(test)]
mod tests {
    use tagfrag_protocol::{Priority, Value};

    use super::AckMode::{Auto, Manual, Unused};
    use super::*;
    use crate::alarms::Mode;

    /// Plays `events` on an alarm above 10. An event is a value, with `?` for uncertain or `!` for
    /// bad quality, or `ackN`. Each activation comes back as its number and its state.
    fn play(ack: AckMode, events: &str) -> Vec<String> {
        let mut ids = ActivationIds::new(0);
        let mut alarm = AlarmState::new(AlarmDefinition {
            name: "Hot".into(),
            priority: Priority::High,
            mode: Mode::Above,
            setpoint: Value::Int(10),
            ack,
        });
        for event in events.split_whitespace() {
            let before = alarm.activations().to_vec();
            let moved = if let Some(number) = event.strip_prefix("ack") {
                alarm.acknowledge(&format!("0-{number}"))
            } else {
                let sample = Sample {
                    value: serde_json::from_str(event.trim_end_matches(['?', '!'])).unwrap(),
                    quality: match event.chars().last() {
                        Some('?') => Quality::UNCERTAIN_INITIAL_VALUE,
                        Some('!') => Quality::BAD_STALE,
                        _ => Quality::GOOD,
                    },
                    timestamp: 0,
                };
                alarm.observe(&sample, &mut ids)
            };
            assert_eq!(moved, before != alarm.activations(), "{event} in {events}");
        }
        let show = |each: &Activation| {
            let state = if each.active { "active" } else { "clear" };
            let acked = if each.acked { " acked" } else { "" };
            format!("{} {state}{acked}", &each.id[2..])
        };
        alarm.activations().iter().map(show).collect()
    }

    #[test]
    fn events_lead_to_their_states() {
        for (ack, events, expected) in [
            (Manual, "10", ""),
            (Manual, "11 12", "1 active"),
            (Manual, "11 ack1 ack1", "1 active acked"),
            (Manual, "11 ack1 0", ""),
            (Manual, "11 0", "1 clear"),
            (Manual, "11 0 ack1", ""),
            (Manual, "11 0 11", "1 clear, 2 active"),
            (Manual, "11 0 11 ack1 ack1", "2 active"),
            (Manual, "11? 11! null?", ""),
            (Manual, "11 0! null?", "1 active"),
            (Manual, "11 0?", "1 clear"),
            (Auto, "11", "1 active"),
            (Auto, "11 0", ""),
            (Unused, "11", "1 active acked"),
            (Unused, "11 0", ""),
        ] {
            assert_eq!(play(ack, events).join(", "), expected, "{ack:?}: {events}");
        }
    }

    #[test]
    fn a_chattering_alarm_keeps_its_newest_activations() {
        let kept = play(Manual, &"0 11 ".repeat(20));
        assert_eq!(kept.len(), MAX_ACTIVATIONS);
        assert_eq!([&kept[0], &kept[15]], ["5 clear", "20 active"]);
    }
}
