//! Reports whether the element is in sight, when its page is left or restored, and whose cookie the
//! browser has.

use js_sys::Array;
use tagfrag_client::SessionInput;
use tagfrag_dom::{Listener, property, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, Event, IntersectionObserver, Response};

use super::ElementState;
use super::handle::Handle;
use crate::messages::ToWorker;

pub struct PageEvents {
    observer: IntersectionObserver,
    _callback: Closure<dyn Fn(Array)>,
    _listeners: [Listener; 4],
}

impl PageEvents {
    pub(super) fn watch(handle: &Handle<ElementState>, host: &Element) -> Result<Self, JsValue> {
        let on_out_of_sight = |name| {
            let handle = handle.clone();
            Listener::new(&window(), name, move |_: Event| {
                handle.update(|state| {
                    state.report_sight();
                    state.send(SessionInput::OutOfSight);
                });
            })
        };
        let on_transition = |name, is_shown| {
            let handle = handle.clone();
            Listener::new(&window(), name, move |event: Event| {
                let is_cached = property(&event, "persisted").is_truthy();
                handle.send(SessionInput::PageTransition {
                    is_shown,
                    is_cached,
                });
            })
        };
        let listeners = [
            // `pagehide` comes too late for a worker to answer with a save.
            on_out_of_sight("visibilitychange"),
            on_out_of_sight("beforeunload"),
            on_transition("pagehide", false),
            on_transition("pageshow", true),
        ];
        let handle = handle.clone();
        let callback = Closure::new(move |changes: Array| {
            let is_in_viewport = property(&changes.at(-1), "isIntersecting").is_truthy();
            handle.update(|state| {
                if let Some(mount) = &mut state.mount {
                    mount.is_in_viewport = is_in_viewport;
                }
                state.report_sight();
                if !is_in_viewport {
                    state.send(SessionInput::OutOfSight);
                }
            });
        });
        let observer = IntersectionObserver::new(callback.as_ref().unchecked_ref())?;
        observer.observe(host);
        Ok(Self {
            observer,
            _callback: callback,
            _listeners: listeners,
        })
    }
}

impl Drop for PageEvents {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}

/// The name of the user whose cookie the browser has, which is empty for nobody.
async fn fetch_user_name(base: &str) -> Option<String> {
    let response = JsFuture::from(window().fetch_with_str(&format!("{base}api/v1/me")));
    let response: Response = response.await.ok()?.unchecked_into();
    let me = JsFuture::from(response.json().ok()?).await.ok()?;
    let user = property(&me, "user").as_string().unwrap_or_default();
    response.ok().then_some(user)
}

impl ElementState {
    /// Tells the worker whether its pictures can be seen.
    pub(super) fn report_sight(&self) {
        let is_hidden = window().document().is_some_and(|page| page.hidden());
        let is_in_viewport = self
            .mount
            .as_ref()
            .is_some_and(|mount| mount.is_in_viewport);
        self.post_to_worker(&ToWorker::InSight(is_in_viewport && !is_hidden));
    }

    /// Only a page of the gateway's own site, with no token, is known by its cookie.
    pub(super) fn check_cookie(&self) {
        let Some(mount) = &self.mount else { return };
        let (base, handle) = (mount.gateway.base.clone(), self.handle.clone());
        if mount.gateway.token.is_none() && base.starts_with(&format!("{}/", window().origin())) {
            wasm_bindgen_futures::spawn_local(async move {
                if let Some(user) = fetch_user_name(&base).await {
                    handle.send(SessionInput::CookieUser(user));
                }
            });
        }
    }
}
