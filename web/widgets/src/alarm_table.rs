//! `<tagfrag-alarm-table>`: every alarm that is active or unacknowledged.

use tagfrag_dom::{Listener, Shadow, set_attribute, set_flag, set_text};
use tagfrag_protocol::{Alarm, Reply, Request, Source};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event};

use crate::link::{Channel, Reading};
use crate::{Host, append, time_of_day};

/// The most urgent ones are shown, and the rest are counted.
const MAX_ROWS: usize = 200;

const MARKUP: &str = r#"<div class="alarms"><table>
  <thead><tr><th>Priority</th><th>Since</th><th>Alarm</th><th>State</th><th aria-label="Action"></th></tr></thead>
  <tbody></tbody>
</table><div class="note" role="status"></div></div><div class="refusal" role="alert"></div>"#;

pub fn mount(host: &Host) -> Result<(Shadow, Listener), JsValue> {
    let shadow = host.fill(MARKUP)?;
    let [body, note, refusal] = ["tbody", ".note", ".refusal"].map(|part| shadow.find(part));

    let rows = body.clone();
    let channel = Channel::subscribe(&host.gateway, Source::Alarms, move |reply| {
        // An empty table must never be mistaken for a quiet plant.
        set_flag(
            &note,
            "data-doubtful",
            !matches!(reply, Reply::Alarms { .. }),
        );
        let (alarms, text) = match reply {
            Reply::Alarms { alarms, .. } => {
                let text = match alarms.len() {
                    0 => "No alarms".into(),
                    1..=MAX_ROWS => String::new(),
                    count => format!("And {} more", count - MAX_ROWS),
                };
                (alarms, text)
            }
            other => (
                Vec::new(),
                format!("Alarms unknown. {}", Reading::of(other).detail),
            ),
        };
        set_text(&note, &text);
        let _ = show(&rows, &alarms[..alarms.len().min(MAX_ROWS)]);
    });

    let listener = Listener::new(&body, "click", move |event: Event| {
        let target = event
            .target()
            .and_then(|target| target.dyn_into::<Element>().ok());
        if let Some(id) = target.and_then(|button| button.get_attribute("data-alarm")) {
            let (alarms, refusal) = (vec![id], refusal.clone());
            channel.ask(&Request::Acknowledge { id: 0, alarms }, move |why| {
                set_text(&refusal, &why.unwrap_or_default());
            });
        }
    });
    Ok((shadow, listener))
}

/// Rows that have not changed stay as they are, so that another alarm's chatter loses no click.
fn show(body: &Element, alarms: &[Alarm]) -> Result<(), JsValue> {
    let key = |alarm: &Alarm| format!("{} {} {}", alarm.id, alarm.active, alarm.acked);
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

    append(&append(&row, "td", "")?, "b", alarm.priority.name())?;
    append(&row, "td", &time_of_day(alarm.active_at as f64))?;
    let name = append(&row, "td", &alarm.name)?;
    set_attribute(
        &append(&name, "small", &alarm.source)?,
        "title",
        &alarm.source,
    );
    let state = append(&row, "td", if alarm.active { "Active" } else { "Cleared" })?;
    append(
        &state,
        "small",
        if alarm.acked {
            "Acknowledged"
        } else {
            "Unacknowledged"
        },
    )?;
    let action = append(&row, "td", "")?;
    if !alarm.acked {
        set_attribute(
            &append(&action, "button", "Acknowledge")?,
            "data-alarm",
            &alarm.id,
        );
    }
    Ok(row)
}
