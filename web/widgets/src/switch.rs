//! `<tagfrag-switch>`: shows a boolean tag and toggles it. It moves only when the tag has.

use std::rc::Rc;

use tagfrag_dom::{Listener, Shadow, set_attribute, set_flag, set_text};
use tagfrag_protocol::Value;
use wasm_bindgen::JsValue;
use web_sys::Event;

use crate::Host;
use crate::link::{Channel, Reading, number};

const MARKUP: &str = r#"<button class="switch" part="button" type="button" role="switch" aria-checked="false" disabled>
  <span class="label"></span><span class="track"></span><span class="state"></span>
</button><div class="refusal" role="alert"></div>"#;

pub fn mount(host: &Host) -> Result<(Shadow, Listener), JsValue> {
    let shadow = host.fill(MARKUP)?;
    set_text(&shadow.find(".label"), &host.text("label"));
    let [button, state, refusal] = ["button", ".state", ".refusal"].map(|part| shadow.find(part));
    let word = |name, default: &str| host.element.get_attribute(name).unwrap_or(default.into());
    let (on_word, off_word) = (word("on-label", "On"), word("off-label", "Off"));

    let shown = button.clone();
    let channel = Rc::new(Channel::subscribe(
        &host.gateway,
        host.source(),
        move |reply| {
            let reading = Reading::of(reply);
            let on = number(&reading.value).is_some_and(|number| number != 0.0);
            let word = if on { &on_word } else { &off_word };
            set_attribute(&shown, "aria-checked", if on { "true" } else { "false" });
            set_attribute(&shown, "title", &reading.detail);
            set_flag(&shown, "disabled", !reading.is_good());
            set_text(
                &state,
                if reading.is_good() {
                    word
                } else {
                    reading.doubt
                },
            );
        },
    ));

    let (path, clicked) = (host.text("tag"), button.clone());
    let listener = Listener::new(&button, "click", move |_: Event| {
        let on = clicked.get_attribute("aria-checked").as_deref() == Some("true");
        let refusal = refusal.clone();
        channel.write(&path, Value::Bool(!on), move |why| {
            set_text(&refusal, &why.unwrap_or_default());
        });
    });
    Ok((shadow, listener))
}
