//! `<tagfrag-hold-button>`: writes true while it is held and false when it is let go, or with
//! `value` that number and 0.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use tagfrag_dom::{Listener, Shadow, set_attribute, set_flag, set_text, window};
use tagfrag_protocol::Value;
use wasm_bindgen::JsValue;
use web_sys::{Event, HtmlElement, KeyboardEvent, PointerEvent};

use crate::Host;
use crate::link::{Channel, Reading, number};

const MARKUP: &str = r#"<button class="hold" part="button" type="button" aria-pressed="false" disabled>
  <slot></slot></button><div class="refusal" role="alert"></div>"#;

struct Button {
    channel: Channel,
    path: String,
    value: Option<f64>,
    element: HtmlElement,
    refusal: HtmlElement,
    held: Cell<bool>,
    /// Whether the gateway has yet to confirm the end of the last press.
    owes_release: Rc<Cell<bool>>,
    was_good: Cell<bool>,
}

pub struct HoldButton {
    button: Rc<Button>,
    _listeners: Vec<Listener>,
    _shadow: Shadow,
}

pub fn mount(host: &Host) -> Result<HoldButton, JsValue> {
    let shadow = host.fill(MARKUP)?;
    let button = Rc::new_cyclic(|weak: &Weak<Button>| {
        let weak = weak.clone();
        let on_reply = move |reply| {
            if let Some(button) = weak.upgrade() {
                button.show(&Reading::of(reply));
            }
        };
        Button {
            channel: Channel::subscribe(&host.gateway, host.source(), on_reply),
            path: host.text("tag"),
            value: host.number("value"),
            element: shadow.find("button"),
            refusal: shadow.find(".refusal"),
            held: Cell::new(false),
            owes_release: Rc::default(),
            was_good: Cell::new(false),
        }
    });
    if let Some(label) = host.element.get_attribute("label") {
        set_attribute(&button.element, "aria-label", &label);
    }

    let element = &button.element;
    let release = |target, name| {
        let button = button.clone();
        Listener::new(target, name, move |_: Event| button.hold(false))
    };
    let key = |name, down| {
        let button = button.clone();
        Listener::new(element, name, move |event: KeyboardEvent| {
            if matches!(&*event.key(), " " | "Enter") {
                button.hold(down);
            }
        })
    };
    let pressed = button.clone();
    let on_pointer = move |event: PointerEvent| {
        if event.button() == 0 && !pressed.element.has_attribute("disabled") {
            let _ = pressed.element.set_pointer_capture(event.pointer_id());
            pressed.hold(true);
        }
    };
    let page = window();
    let listeners = vec![
        Listener::new(element, "pointerdown", on_pointer),
        Listener::new(element, "contextmenu", |event: Event| {
            event.prevent_default()
        }),
        // Leaving the focus where it is lets a second finger hold a second button.
        Listener::new(element, "mousedown", |event: Event| event.prevent_default()),
        key("keydown", true),
        key("keyup", false),
        release(element, "pointerup"),
        release(element, "pointercancel"),
        release(element, "blur"),
        release(&page, "blur"),
        release(&page, "pagehide"),
    ];
    Ok(HoldButton {
        button,
        _listeners: listeners,
        _shadow: shadow,
    })
}

impl Button {
    fn hold(&self, held: bool) {
        if self.held.replace(held) != held {
            self.write(held);
        }
    }

    fn write(&self, held: bool) {
        let value = match self.value {
            Some(number) => Value::Float(if held { number } else { 0.0 }),
            None => Value::Bool(held),
        };
        self.owes_release.set(true);
        let (refusal, owed) = (self.refusal.clone(), self.owes_release.clone());
        self.channel.write(&self.path, value, move |why| {
            // Answers come in order, so the last one decides.
            owed.set(held || why.is_some());
            set_text(&refusal, &why.unwrap_or_default());
        });
    }

    fn show(&self, reading: &Reading) {
        let was_good = self.was_good.replace(reading.is_good());
        if !reading.is_good() {
            self.held.set(false);
        } else if !was_good && self.owes_release.get() {
            self.write(false);
        }
        let on = number(&reading.value) == Some(self.value.unwrap_or(1.0));
        set_attribute(
            &self.element,
            "aria-pressed",
            if on { "true" } else { "false" },
        );
        set_attribute(&self.element, "title", &reading.detail);
        set_flag(&self.element, "disabled", !reading.is_good());
    }
}

impl Drop for HoldButton {
    fn drop(&mut self) {
        self.button.hold(false);
    }
}
