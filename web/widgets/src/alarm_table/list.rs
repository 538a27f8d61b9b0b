//! The rows of the alarms that are active, unacknowledged or shelved.

use tagfrag_dom::{set_attribute, set_flag};
use tagfrag_protocol::Alarm;
use wasm_bindgen::prelude::*;
use web_sys::Element;

use super::append_name;
use crate::{append, moment};

/// The most urgent ones are shown, and the rest are counted.
pub const MAX_ROWS: usize = 200;

const SHELVES: [(&str, &str); 4] = [
    ("Shelve", ""),
    ("15 min", "900"),
    ("1 h", "3600"),
    ("8 h", "28800"),
];

/// Rows that have not changed stay as they are, so that another alarm's chatter loses no click.
pub fn show(body: &Element, alarms: &[Alarm]) -> Result<(), JsValue> {
    let key = |alarm: &Alarm| {
        let shelf = alarm.shelved_until.unwrap_or(0);
        let priority = alarm.priority.name();
        format!(
            "{} {} {} {shelf} {priority}",
            alarm.id, alarm.active, alarm.acked
        )
    };
    let key_of = |row: &Element| row.get_attribute("data-key").unwrap_or_default();
    let rows = std::iter::successors(body.first_element_child(), Element::next_element_sibling);
    let (mut kept, gone): (Vec<_>, _) =
        rows.partition(|row| alarms.iter().any(|a| key(a) == key_of(row)));
    gone.iter().for_each(Element::remove);

    for alarm in alarms {
        let row = match kept.iter().position(|row| key_of(row) == key(alarm)) {
            Some(0) => {
                kept.remove(0);
                continue;
            }
            Some(index) => kept.remove(index),
            None => new_row(body, alarm, &key(alarm))?,
        };
        body.insert_before(&row, kept.first().map(|next| &**next))?;
    }
    Ok(())
}

fn new_row(body: &Element, alarm: &Alarm, key: &str) -> Result<Element, JsValue> {
    let row = append(body, "tr", "")?;
    set_attribute(&row, "data-key", key);
    set_attribute(&row, "data-priority", alarm.priority.name());
    set_flag(&row, "data-active", alarm.active);
    set_flag(&row, "data-acked", alarm.acked);
    set_flag(&row, "data-shelved", alarm.shelved_until.is_some());

    append(&append(&row, "td", "")?, "b", alarm.priority.name())?;
    append(&row, "td", &moment(alarm.active_at as f64))?;
    append_name(&row, &alarm.name, &alarm.source)?;
    let condition = if alarm.active { "Active" } else { "Cleared" };
    let (state, detail) = match (alarm.shelved_until, alarm.acked) {
        (Some(end), _) => ("Shelved", format!("until {}", moment(end as f64))),
        (None, true) => (condition, "Acknowledged".into()),
        (None, false) => (condition, "Unacknowledged".into()),
    };
    append(&append(&row, "td", state)?, "small", &detail)?;

    let actions = append(&row, "td", "")?;
    let control = |name, text| {
        append(&actions, name, text).inspect(|made| set_attribute(made, "data-alarm", &alarm.id))
    };
    if alarm.shelved_until.is_some() {
        set_flag(&control("button", "Unshelve")?, "data-unshelve", true);
        return Ok(row);
    }
    if !alarm.acked {
        control("button", "Acknowledge")?;
    }
    let menu = control("select", "")?;
    set_attribute(&menu, "aria-label", &format!("Shelve {}", alarm.name));
    for (label, seconds) in SHELVES {
        set_attribute(&append(&menu, "option", label)?, "value", seconds);
    }
    Ok(row)
}
