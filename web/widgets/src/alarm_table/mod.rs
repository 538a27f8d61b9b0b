//! `<tagfrag-alarm-table>`: the alarms that need an operator's attention, or the alarm journal.

mod filter;
mod journal;
mod list;
mod name_cell;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::Deserialize;
use tagfrag_dom::{GatewayEndpoint, Listener, Shadow, set_flag, set_text, url_encode};
use tagfrag_protocol::{Reply, Request};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event, HtmlSelectElement, KeyboardEvent, MouseEvent};

use crate::api;
use crate::host::WidgetHost;
use crate::subscription::{Reading, Subscription};
use filter::Filter;
use journal::Journal;
use list::{MAX_ROWS, Rows};

#[wasm_bindgen]
extern "C" {
    type Menu;

    #[wasm_bindgen(method, catch, js_name = showPicker)]
    fn show_picker(this: &Menu) -> Result<(), JsValue>;
}

struct AlarmTable {
    gateway: GatewayEndpoint,
    filter: Filter,
    rows: Rc<Rows>,
    journal: Rc<Journal>,
    subscription: RefCell<Option<Subscription>>,
    /// Whether the folders inside the chosen one have been asked for.
    has_listed_folders: Cell<bool>,
    shadow: Shadow,
}

#[derive(Deserialize)]
struct FolderListing {
    folders: Vec<String>,
}

/// The listeners own the table.
pub fn mount(host: &WidgetHost) -> Result<Vec<Listener>, JsValue> {
    let shadow = host.fill(include_str!("table.html"))?;
    let table = Rc::new(AlarmTable {
        gateway: host.gateway.clone(),
        filter: Filter::new(host, &shadow)?,
        rows: Rows::new(shadow.find(".list tbody").into()),
        journal: Journal::new(&host.gateway, &shadow),
        subscription: RefCell::default(),
        has_listed_folders: Cell::new(false),
        shadow,
    });
    table.subscribe();

    let on = |selector, name, action: fn(&Rc<AlarmTable>, &Event)| {
        let (target, table) = (table.shadow.find(selector), table.clone());
        Listener::new(&target, name, move |event: Event| action(&table, &event))
    };
    Ok(vec![
        on(".list tbody", "click", |table, event| {
            table.on_row_control(event)
        }),
        on(".list tbody", "change", |table, event| {
            table.on_row_control(event)
        }),
        on(".list tbody", "keydown", |_, event| {
            open_menu_instead_of_choosing(event.unchecked_ref())
        }),
        on(".list .tools", "change", |table, _| table.subscribe()),
        on(".acknowledge-visible", "click", |table, event| {
            table.acknowledge_visible(event)
        }),
        on(".toggle", "click", |table, _| table.show_journal(true)),
        on(".back", "click", |table, _| table.show_journal(false)),
        on(".journal tbody", "click", |table, event| {
            if !is_second_click(event) {
                table.journal.replay_row(event);
            }
        }),
        on(".older", "click", |table, _| table.journal.show_more()),
    ])
}

impl AlarmTable {
    /// Follows the alarms that the filter selects now.
    fn subscribe(self: &Rc<Self>) {
        let weak = Rc::downgrade(self);
        let subscription = Subscription::new(&self.gateway, self.filter.source(), move |reply| {
            if let Some(table) = weak.upgrade() {
                table.on_reply(reply);
            }
        });
        self.has_listed_folders.set(false);
        self.subscription.replace(Some(subscription));
    }

    fn on_reply(self: &Rc<Self>, reply: Reply) {
        let part = |selector| self.shadow.find(selector);
        // Mark an unknown state, so that an empty table is never mistaken for no alarms.
        set_flag(
            &part(".list .note"),
            "data-unreliable",
            !matches!(reply, Reply::AlarmTable { .. }),
        );
        let (count, note, waiting) = match reply {
            Reply::AlarmTable {
                first,
                total,
                waiting,
                remove,
                insert,
                ..
            } => {
                if first {
                    set_text(&part(".error"), "");
                }
                insert
                    .iter()
                    .for_each(|row| self.filter.offer_folders_of(&row.alarm.source));
                self.rows.apply_update(first, &remove, insert);
                let note = match total {
                    0 if self.filter.is_narrowed() => "No alarms match the filter".into(),
                    0 => "No alarms".into(),
                    1..=MAX_ROWS => String::new(),
                    _ => {
                        self.list_folders();
                        format!("And {} more", total - MAX_ROWS)
                    }
                };
                let plural = if total == 1 { "" } else { "s" };
                (
                    format!("{total} alarm{plural}, {waiting} unacknowledged"),
                    note,
                    waiting.to_string(),
                )
            }
            other => {
                self.rows.clear();
                let detail = Reading::from_reply(other).detail;
                (
                    String::new(),
                    format!("Alarms unknown. {detail}"),
                    "?".into(),
                )
            }
        };
        set_text(&part(".list .count"), &count);
        set_text(&part(".list .note"), &note);
        set_flag(
            &part(".acknowledge-visible"),
            "disabled",
            !self.rows.has_any_to_acknowledge(),
        );
        // The journal covers the list, so its back button shows how many alarms are waiting.
        set_text(&part(".back"), &format!("Alarms ({waiting})"));
        set_flag(&part(".back"), "data-abnormal", waiting != "0");
        self.journal.refresh();
    }

    /// In a flood the rows do not show every folder that has an alarm, so the menu gets all of them.
    fn list_folders(self: &Rc<Self>) {
        if self.has_listed_folders.replace(true) {
            return;
        }
        let route = format!(
            "tags?limit=1000&folder={}",
            url_encode(&self.filter.folder())
        );
        let (weak, gateway) = (Rc::downgrade(self), self.gateway.clone());
        wasm_bindgen_futures::spawn_local(async move {
            let listing = api::read::<FolderListing>(&gateway, &route).await;
            if let Some((table, listing)) = weak.upgrade().zip(listing.ok()) {
                listing
                    .folders
                    .iter()
                    .for_each(|folder| table.filter.offer_folder(folder));
            }
        });
    }

    fn on_row_control(&self, event: &Event) {
        let control = event.target().and_then(|it| it.dyn_into::<Element>().ok());
        if let Some(control) = control.filter(|_| !is_second_click(event))
            && let Some(request) = request_for(&control, event)
        {
            self.rows.freeze(&control);
            self.send(&request);
        }
    }

    fn acknowledge_visible(&self, event: &Event) {
        if is_second_click(event) {
            return;
        }
        let buttons = self
            .rows
            .visible_acknowledge_buttons(&self.shadow.find(".list .rows"));
        buttons.iter().for_each(|button| self.rows.freeze(button));
        let alarms: Vec<_> = buttons
            .iter()
            .filter_map(|button| button.get_attribute("data-alarm"))
            .collect();
        if !alarms.is_empty() {
            self.send(&Request::Acknowledge { id: 0, alarms });
        }
    }

    fn send(&self, request: &Request) {
        let error = self.shadow.find(".error");
        if let Some(subscription) = &*self.subscription.borrow() {
            subscription.request(request, move |reason| {
                set_text(&error, &reason.unwrap_or_default())
            });
        }
    }

    fn show_journal(&self, open: bool) {
        set_flag(&self.shadow.find(".list"), "hidden", open);
        self.journal.show(open);
        let _ = self
            .shadow
            .find(if open { ".back" } else { ".toggle" })
            .focus();
    }
}

/// Whether this is the second click of a double click. It was aimed at the same rows as the first.
fn is_second_click(event: &Event) -> bool {
    event
        .dyn_ref::<MouseEvent>()
        .is_some_and(|click| click.detail() > 1)
}

/// The request for a click on a row's button, or for a choice in its shelve menu.
fn request_for(control: &Element, event: &Event) -> Option<Request> {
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

/// Opens the shelve menu on an arrow key or a letter. On a closed menu a browser would treat that
/// key as a choice, which would shelve the alarm.
fn open_menu_instead_of_choosing(event: &KeyboardEvent) {
    let key = event.key();
    let is_navigation =
        key.starts_with("Arrow") || ["Home", "End", "PageUp", "PageDown"].contains(&&*key);
    let is_shortcut = event.ctrl_key() || event.meta_key();
    let is_typing = key.chars().count() == 1 && key != " " && !is_shortcut;
    let menu = event
        .target()
        .filter(|it| it.has_type::<HtmlSelectElement>());
    if let Some(menu) = menu.filter(|_| is_navigation || is_typing) {
        event.prevent_default();
        // This fails in a cross-origin frame, where the space bar still opens the menu.
        let _ = menu.unchecked_ref::<Menu>().show_picker();
    }
}
