//! One tag in the store.

use tagfrag_protocol::{Quality, Value};

use super::Reading;
use crate::alarms::{Activation, AlarmState};
use crate::tags::{Origin, Property, TagDefinition};

/// A tag with its present value and the state of its alarms.
#[derive(Debug)]
pub struct Tag {
    definition: TagDefinition,
    pub(super) reading: Reading,
    /// Its first reading counts as a change, whatever that reading is.
    pub(super) is_new: bool,
    pub(super) alarms: Vec<AlarmState>,
    pub(super) alarms_moved_at: i64,
}

impl Tag {
    pub(super) fn new(definition: TagDefinition, now: i64) -> Self {
        let reading = match &definition.origin {
            Origin::Memory { initial, .. } if *initial != Value::Null => {
                Reading::new(initial.clone(), Quality::GOOD, now)
            }
            _ => Reading::new(Value::Null, Quality::UNCERTAIN_INITIAL_VALUE, now),
        };
        let alarms = definition.alarms.iter().cloned().map(AlarmState::new);
        Self {
            reading,
            is_new: true,
            alarms: alarms.collect(),
            alarms_moved_at: now,
            definition,
        }
    }

    /// The tag as declared.
    pub fn definition(&self) -> &TagDefinition {
        &self.definition
    }

    /// The present state of one property.
    pub fn read(&self, property: Property) -> Reading {
        let sample = &self.reading.sample;
        let count = |counts: fn(&&Activation) -> bool| {
            let count = Value::Int(self.activations().filter(counts).count() as i64);
            Reading::new(count, Quality::GOOD, self.alarms_moved_at)
        };
        match property {
            Property::Value => self.reading.clone(),
            Property::Quality => {
                let code = Value::Int(sample.quality.0.into());
                Reading::new(code, Quality::GOOD, sample.timestamp)
            }
            Property::AlarmActiveCount => count(|each| each.active),
            Property::AlarmActiveUnackCount => count(|each| each.active && !each.acked),
            Property::AlarmUnackCount => count(|each| !each.acked),
        }
    }

    pub(super) fn activations(&self) -> impl Iterator<Item = &Activation> {
        self.alarms.iter().flat_map(AlarmState::activations)
    }
}
