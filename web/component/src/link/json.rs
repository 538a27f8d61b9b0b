//! Requests and replies in their JSON shape. The link keeps them so, because the widgets' pass
//! through it, and converting those both ways would double the code for every message.

use js_sys::{JSON, Object, Reflect};
use tagfrag_dom::{from_js, object, property, to_js};
use tagfrag_protocol::{Id, Reply, Request};
use wasm_bindgen::prelude::*;

/// A [`Request`], which gets its id as it is sent.
#[derive(Clone)]
pub struct Question(Object);

impl Question {
    pub fn new(request: &Request) -> Self {
        Self(to_js(request).unchecked_into())
    }

    /// `None` unless it has a request's outline. The gateway judges the rest.
    pub fn from_json(json: JsValue) -> Option<Self> {
        let question = Self(json.dyn_into().ok()?);
        question.fields().is_object().then_some(question)
    }

    /// A standing `Hello` is not sent: it watches the link itself.
    pub fn is_watch(&self) -> bool {
        property(&self.0, "hello").is_object()
    }

    pub fn numbered(&self, id: Id) -> &Self {
        let _ = Reflect::set(&self.fields(), &"id".into(), &id.into());
        self
    }

    pub fn text(&self) -> Option<String> {
        JSON::stringify(&self.0).ok().map(String::from)
    }

    fn fields(&self) -> JsValue {
        Object::values(&self.0).get(0)
    }
}

/// A reply, and the JSON that it was read from.
pub struct Answer {
    pub reply: Reply,
    pub json: JsValue,
}

impl Answer {
    /// `None` for what a newer gateway says that this page does not know.
    pub fn read(json: &JsValue) -> Option<Self> {
        Some(Self {
            reply: from_js(json.clone())?,
            json: json.clone(),
        })
    }
}

/// A [`Reply::Refused`] of the page's own.
pub fn refusal(code: &str, message: &str) -> JsValue {
    let (id, code, message) = (0.into(), code.into(), message.into());
    let fields = object(&[("id", &id), ("code", &code), ("message", &message)]);
    object(&[("refused", &fields)]).into()
}
