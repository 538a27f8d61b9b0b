//! `<tagfrag-alarm-table>`: the alarms that need an operator, or the journal of all.

mod journal;
mod list;

use std::rc::Rc;

use tagfrag_dom::{Listener, Shadow, set_attribute, set_flag, set_text};
use tagfrag_protocol::{Reply, Request, Source};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event, HtmlSelectElement};

use crate::link::{Channel, Reading};
use crate::{Host, append};
use journal::Journal;

pub fn mount(host: &Host) -> Result<(Shadow, Vec<Listener>), JsValue> {
    let shadow = host.fill(include_str!("table.html"))?;
    let [body, note, refusal, toggle] =
        [".list tbody", ".list .note", ".refusal", ".toggle"].map(|part| shadow.find(part));
    let journal = Journal::new(&host.gateway, &shadow);

    let (rows, follower, back) = (body.clone(), journal.clone(), shadow.find(".back"));
    let channel = Rc::new(Channel::subscribe(
        &host.gateway,
        Source::Alarms,
        move |reply| {
            // An empty table must never be mistaken for a quiet plant.
            let is_known = matches!(reply, Reply::Alarms { .. });
            set_flag(&note, "data-doubtful", !is_known);
            let (alarms, text) = match reply {
                Reply::Alarms { alarms, .. } => {
                    let text = match alarms.len() {
                        0 => "No alarms".into(),
                        1..=list::MAX_ROWS => String::new(),
                        count => format!("And {} more", count - list::MAX_ROWS),
                    };
                    (alarms, text)
                }
                other => (
                    Vec::new(),
                    format!("Alarms unknown. {}", Reading::of(other).detail),
                ),
            };
            set_text(&note, &text);
            let _ = list::show(&rows, &alarms[..alarms.len().min(list::MAX_ROWS)]);

            // Nor may the journal hide an alarm that is waiting.
            let waiting = alarms
                .iter()
                .filter(|a| !a.acked && a.shelved_until.is_none());
            let count = if is_known {
                waiting.count().to_string()
            } else {
                "?".into()
            };
            set_text(&back, &format!("Alarms ({count})"));
            set_flag(&back, "data-abnormal", count != "0");
            follower.refresh();
        },
    ));

    let on_action = move |event: Event| {
        if let Some(request) = requested(&event) {
            let refusal = refusal.clone();
            channel.ask(&request, move |why| {
                set_text(&refusal, &why.unwrap_or_default())
            });
        }
    };
    let switch = |button: &Element, open: bool| {
        let (journal, list) = (journal.clone(), shadow.find(".list"));
        let other = shadow.find(if open { ".back" } else { ".toggle" });
        Listener::new(button, "click", move |_: Event| {
            set_flag(&list, "hidden", open);
            journal.show(open);
            let _ = other.focus();
        })
    };
    let pager = journal.clone();
    let listeners = vec![
        Listener::new(&body, "click", on_action.clone()),
        Listener::new(&body, "change", on_action),
        switch(&toggle, true),
        switch(&shadow.find(".back"), false),
        Listener::new(&shadow.find(".older"), "click", move |_: Event| {
            pager.show_more()
        }),
    ];
    Ok((shadow, listeners))
}

/// What a click on a row's button, or a choice in its menu, asks of the gateway.
fn requested(event: &Event) -> Option<Request> {
    let control: Element = event.target()?.dyn_into().ok()?;
    let alarms = vec![control.get_attribute("data-alarm")?];
    let seconds = match control.dyn_ref::<HtmlSelectElement>() {
        Some(menu) if event.type_() == "change" => {
            let seconds = menu.value().parse().ok()?;
            menu.set_selected_index(0);
            seconds
        }
        Some(_) => return None,
        None if control.has_attribute("data-unshelve") => 0,
        None => return Some(Request::Acknowledge { id: 0, alarms }),
    };
    Some(Request::Shelve {
        id: 0,
        alarms,
        seconds,
    })
}

/// A cell with an alarm's name, and its tag below.
fn append_name(row: &Element, name: &str, source: &str) -> Result<(), JsValue> {
    let tag = append(&append(row, "td", name)?, "small", source)?;
    set_attribute(&tag, "title", source);
    Ok(())
}
