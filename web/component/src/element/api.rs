//! What the custom element's JavaScript class calls.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use js_sys::{Array, Object, Promise, Reflect};
use tagfrag_client::{GameSession, Problem, SessionInput, UserAction};
use tagfrag_dom::{js_to_string, property};
use tagfrag_engine::props::{Config, Output, Prop, PropError};
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use super::handle::Handle;
use super::worker_handle::ComponentCode;
use super::{ElementState, convert};

/// The attributes that are not props, and choose the connection.
const CONNECTION_ATTRIBUTES: [&str; 2] = ["gateway", "token"];

/// The state and behaviour of one `<tagfrag-game>`.
#[wasm_bindgen]
pub struct GameElement(Rc<RefCell<ElementState>>);

#[wasm_bindgen]
impl GameElement {
    /// Takes the loader's address, the worker script's address, and this module as compiled.
    #[wasm_bindgen(constructor)]
    pub fn new(
        loader_url: String,
        worker_url: String,
        module: JsValue,
        serve_channels: js_sys::Function,
    ) -> Self {
        Self(Rc::new_cyclic(|weak| {
            RefCell::new(ElementState {
                handle: Handle(weak.clone()),
                code: ComponentCode {
                    loader_url,
                    worker_url,
                    module,
                    serve_channels,
                },
                session: GameSession::default(),
                dom_events: VecDeque::new(),
                is_dispatching: false,
                hand_over_callers: Vec::new(),
                last_serial: 0,
                mount: None,
            })
        }))
    }

    /// The attributes to observe.
    pub fn attributes() -> Vec<String> {
        let others = CONNECTION_ATTRIBUTES.map(String::from);
        Prop::all()
            .filter_map(Prop::attribute)
            .chain(others)
            .collect()
    }

    /// Called when the element has entered a document.
    pub fn connect(&self, host: HtmlElement) -> Result<(), JsValue> {
        self.handle()
            .try_update(|state| state.mount(host))
            .unwrap_or(Ok(()))
    }

    /// Called when the element has left its document.
    pub fn disconnect(&self) {
        // Two updates, so that the page still gets the events of the stop.
        self.handle().send(SessionInput::Detach);
        self.handle().update(|state| state.mount = None);
    }

    /// Called when an observed attribute has been set or removed.
    #[wasm_bindgen(js_name = attributeChanged)]
    pub fn attribute_changed(&self, name: &str, text: Option<String>) {
        let prop = Prop::all().find(|prop| prop.attribute().as_deref() == Some(name));
        self.handle().update(|state| match prop {
            Some(prop) => _ = state.set_from_page(prop, &convert::from_attribute(prop, text)),
            None => state.change_gateway(),
        });
    }

    /// The prop at `path`, or a copy of the group there; `undefined` if there is neither.
    pub fn get(&self, path: &str) -> JsValue {
        let state = self.0.borrow();
        let props = state.props();
        if let Some(prop) = Prop::at(path) {
            return convert::to_js(props.get(prop));
        }
        if path == "data" {
            return tagfrag_dom::object(&[("controls", &self.get("data.controls"))]).into();
        }
        let mut group = None;
        for prop in Prop::all().filter(|prop| prop.group() == path) {
            let value = convert::to_js(props.get(prop));
            let _ = Reflect::set(
                group.get_or_insert_with(Object::new),
                &prop.name().into(),
                &value,
            );
        }
        group.map(JsValue::from).unwrap_or_default()
    }

    /// Sets the prop at `path`, or merges an object into the group there. Returns whether every
    /// value was accepted.
    pub fn set(&self, path: &str, value: JsValue) -> bool {
        // Reading the page's object can run its getters, so that comes before the update.
        let mut values = Vec::new();
        flatten(path.into(), value, &mut values);
        let is_accepted = self.handle().try_update(|state| {
            state.send(SessionInput::ForgetUnknownProp);
            let refused = values
                .iter()
                .filter(|(path, value)| !state.set_path_from_page(path, value));
            refused.count() == 0
        });
        is_accepted == Some(true)
    }

    /// Passes the game in progress to a user. The promise tells whether that worked.
    #[wasm_bindgen(js_name = handOver)]
    pub fn hand_over(&self, user: &str) -> Promise {
        Promise::new(&mut |resolve, _| {
            let hand_over =
                |state: &mut ElementState| state.hand_over(user.into(), Some(resolve.clone()));
            if self.handle().try_update(hand_over).is_none() {
                let _ = resolve.call1(&JsValue::NULL, &false.into());
            }
        })
    }

    /// Passes the controls to the watcher who has asked for them. Returns false if nobody has.
    #[wasm_bindgen(js_name = passControls)]
    pub fn pass_controls(&self) -> bool {
        let pass = |state: &mut ElementState| {
            state.act(UserAction::PassControls);
            !state.props().get(Output::NextPlayer).text().is_empty()
        };
        self.handle().try_update(pass) == Some(true)
    }

    /// Says that the host is alive.
    pub fn heartbeat(&self) {
        self.handle().send(SessionInput::Heartbeat);
    }

    /// Ends the game, because the page's security policy blocks something that it needs.
    pub fn blocked(&self, summary: &str, detail: String) {
        self.handle()
            .send(SessionInput::Blocked(Problem::new(summary, detail)));
    }

    fn handle(&self) -> Handle<ElementState> {
        Handle(Rc::downgrade(&self.0))
    }
}

/// Lists the path and the value of each prop in `value`, which may be a group's object.
fn flatten(path: String, value: JsValue, values: &mut Vec<(String, JsValue)>) {
    let is_group = path == "data" || Prop::all().any(|prop| prop.group() == path);
    if !is_group || !(value.is_object() || value.is_null_or_undefined()) {
        return values.push((path, value));
    }
    let keys = value
        .dyn_ref::<Object>()
        .map_or_else(Array::new, Object::keys);
    for key in keys.iter().map(|key| js_to_string(&key)) {
        flatten(format!("{path}.{key}"), property(&value, &key), values);
    }
}

impl ElementState {
    fn set_path_from_page(&mut self, path: &str, value: &JsValue) -> bool {
        let Some(prop) = Prop::at(path) else {
            self.send(SessionInput::RefuseProp(
                None,
                PropError::Unknown(path.into()),
            ));
            return false;
        };
        self.set_from_page(prop, value)
    }

    fn set_from_page(&mut self, prop: Prop, value: &JsValue) -> bool {
        match convert::checked(self.props(), prop, value) {
            Ok(checked) => {
                if prop == Config::Game.into() {
                    self.send(SessionInput::GameChosen(!value.is_null_or_undefined()));
                }
                self.set_prop(prop, checked);
                true
            }
            Err(error) => {
                self.send(SessionInput::RefuseProp(Some(prop), error));
                false
            }
        }
    }
}
