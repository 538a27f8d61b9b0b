//! The alarm table's journal view, which shows the latest entries and refreshes while it is open.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use serde::Deserialize;
use tagfrag_dom::{GatewayEndpoint, Shadow, Timer, set_attribute, set_flag, set_text};
use tagfrag_protocol::{JournalEventKind, Priority, Value, display_name};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event, HtmlElement};

use super::name_cell::append_name;
use crate::html::{append, format_time};
use crate::subscription::number;
use crate::{api, replay};

const ROWS_PER_PAGE: usize = 100;
const MAX_ROWS: usize = 1000;
/// The minimum time between requests, so that a chattering alarm cannot flood the gateway.
const REFRESH_MS: f64 = 1000.0;

#[derive(Deserialize)]
struct JournalEvent {
    time: i64,
    kind: JournalEventKind,
    source: String,
    name: Option<String>,
    priority: Option<Priority>,
    user: Option<String>,
    value: Value,
    /// The player whose tag it is.
    player: Option<String>,
}

#[derive(Deserialize)]
struct JournalResponse {
    events: Vec<JournalEvent>,
    next: Option<String>,
    complete: Option<bool>,
    #[serde(rename = "lostTo")]
    lost_to: Option<f64>,
}

pub struct Journal {
    gateway: GatewayEndpoint,
    /// The journal's container, table body, note and "Show older" button.
    parts: [HtmlElement; 4],
    /// The number of rows to request, or 0 while the journal is hidden.
    rows: Cell<usize>,
    is_busy: Cell<bool>,
    is_stale: Cell<bool>,
    cooldown: Timer,
}

impl Journal {
    pub fn new(gateway: &GatewayEndpoint, shadow: &Shadow) -> Rc<Self> {
        Rc::new_cyclic(|weak: &Weak<Self>| {
            let weak = weak.clone();
            let parts = [".journal", ".journal tbody", ".journal .note", ".older"];
            Self {
                gateway: gateway.clone(),
                parts: parts.map(|part| shadow.find(part)),
                rows: Cell::new(0),
                is_busy: Cell::new(false),
                is_stale: Cell::new(false),
                cooldown: Timer::new(move || {
                    let Some(journal) = weak.upgrade() else {
                        return;
                    };
                    journal.is_busy.set(false);
                    if journal.is_stale.get() {
                        journal.refresh();
                    }
                }),
            }
        })
    }

    pub fn show(self: &Rc<Self>, open: bool) {
        set_flag(&self.parts[0], "hidden", !open);
        self.rows.set(if open { ROWS_PER_PAGE } else { 0 });
        self.refresh();
    }

    pub fn show_more(self: &Rc<Self>) {
        self.rows
            .set((self.rows.get() + ROWS_PER_PAGE).min(MAX_ROWS));
        self.refresh();
    }

    pub fn refresh(self: &Rc<Self>) {
        self.is_stale.set(true);
        if self.rows.get() == 0 || self.is_busy.replace(true) {
            return;
        }
        self.is_stale.set(false);
        let route = format!("alarms/journal?limit={}", self.rows.get());
        let (weak, gateway) = (Rc::downgrade(self), self.gateway.clone());
        wasm_bindgen_futures::spawn_local(async move {
            let response = api::read(&gateway, &route).await;
            if let Some(journal) = weak.upgrade() {
                let _ = journal.render(response);
                journal.cooldown.after(REFRESH_MS);
            }
        });
    }

    fn render(&self, response: Result<JournalResponse, api::RequestError>) -> Result<(), JsValue> {
        let [_, body, note, older] = &self.parts;
        // A request that failed for a temporary reason is repeated, so that its message goes away.
        if response.as_ref().is_err_and(|error| !error.is_permanent) {
            self.is_stale.set(true);
        }
        let warning = match &response {
            Err(reason) => Some(format!("The journal could not be loaded. {reason}")),
            Ok(response) if response.lost_to.is_some() => {
                Some("Older entries were lost, because history ran out of space.".into())
            }
            Ok(response) => (response.complete == Some(false)).then(|| {
                "Older entries may be missing while the history database is unreachable.".into()
            }),
        };
        let (events, has_more) =
            response.map_or((Vec::new(), false), |a| (a.events, a.next.is_some()));
        let remark = match events.len() {
            0 => "No entries in the last 30 days",
            MAX_ROWS.. if has_more => "Older entries are available through the HTTP API",
            _ => "",
        };
        set_flag(note, "data-unreliable", warning.is_some());
        set_text(note, warning.as_deref().unwrap_or(remark));
        set_flag(older, "hidden", !has_more || events.len() >= MAX_ROWS);

        body.set_text_content(None);
        for event in &events {
            let row = append(body, "tr", "")?;
            let priority = event.priority.map_or("", |priority| priority.name());
            set_attribute(&row, "data-priority", priority);
            append(&append(&row, "td", "")?, "b", priority)?;
            let time = format_time(event.time as f64);
            append(&row, "td", &time)?;
            append_name(&row, event.name.as_deref().unwrap_or(""), &event.source)?;
            let by = event.user.as_ref().map(|user| format!("by {user}"));
            append(
                &append(&row, "td", &event_text(event))?,
                "small",
                &by.unwrap_or_default(),
            )?;
            let actions = append(&row, "td", "")?;
            if let Some(player) = &event.player {
                set_attribute(&row, "data-player", player);
                set_attribute(&row, "data-time", &event.time.to_string());
                let label = format!("Replay {} at {time}", display_name(player));
                set_attribute(&append(&actions, "button", "Replay")?, "aria-label", &label);
            }
        }
        Ok(())
    }

    /// Opens the recording for a click anywhere in the row of a player's alarm.
    pub fn replay_row(&self, click: &Event) -> Option<()> {
        let target: Element = click.target()?.dyn_into().ok()?;
        let row = target.closest("[data-player]").ok()??;
        let time = js_sys::parse_float(&row.get_attribute("data-time")?);
        replay::open(
            &row,
            &self.gateway,
            &row.get_attribute("data-player")?,
            time,
        );
        Some(())
    }
}

fn event_text(event: &JournalEvent) -> String {
    match (event.kind, number(&event.value)) {
        (JournalEventKind::Shelve, Some(end)) => {
            return format!("Shelved until {}", format_time(end));
        }
        (JournalEventKind::Shelve, None) => "Shelved",
        (JournalEventKind::Active, _) => "Active",
        (JournalEventKind::Clear, _) => "Cleared",
        (JournalEventKind::Ack, _) => "Acknowledged",
        (JournalEventKind::Unshelve, _) => "Unshelved",
        (JournalEventKind::Write, _) => "Written",
    }
    .into()
}
