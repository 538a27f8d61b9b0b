//! Writes how many players are in the zones of plant maps.

use tagfrag_protocol::{Quality, Value};
use tagfrag_tags::{DataType, TagOrigin, TagPath};

use super::TagService;

impl TagService {
    /// Sets each of these tags that is a memory tag. No other tag is touched, so nothing reaches a device.
    /// A boolean tag says whether anybody is there.
    pub fn set_zone_counts(&self, counts: Vec<(TagPath, i64)>) {
        let (mut state, now) = self.lock();
        let typed = |(path, count): (TagPath, i64)| {
            let tag = state.store.get(&path)?.definition();
            let value = match (&tag.origin, tag.data_type) {
                (TagOrigin::Memory { .. }, DataType::Boolean) => Value::Bool(count > 0),
                (TagOrigin::Memory { .. }, DataType::Integer) => Value::Int(count),
                (TagOrigin::Memory { .. }, DataType::Float) => Value::Float(count as f64),
                _ => return None,
            };
            Some((path, value, Quality::GOOD))
        };
        let set = counts.into_iter().filter_map(typed).collect();
        state.set_values(set, now);
    }
}
