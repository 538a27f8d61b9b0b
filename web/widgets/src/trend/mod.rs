//! `<tagfrag-trend>`: the history of each `<tagfrag-pen>` child, live or for a past range.

mod history;
mod legend;
mod range;
mod series;
mod toolbar;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use js_sys::{Array, Date, Float64Array};
use serde::Serialize;
use tagfrag_dom::{GatewayEndpoint, Listener, Shadow, Timer, set_attribute, set_text, to_js};
use tagfrag_protocol::{Reply, SampleDetails, SubscriptionSource, display_name};
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement, Url};

use crate::api::RequestError;
use crate::host::WidgetHost;
use crate::html::append;
use crate::replay;
use crate::subscription::{Reading, Subscription};
use range::TimeRange;
use series::Series;

/// The number of distinct line styles.
const MAX_PENS: u32 = 4;
const DEFAULT_SPAN_SECONDS: f64 = 300.0;
const REDRAW_MS: f64 = 1000.0;

#[wasm_bindgen(raw_module = "./chart.js")]
extern "C" {
    type Chart;

    #[wasm_bindgen(constructor)]
    fn new(
        container: &HtmlElement,
        on_drag: &Closure<dyn Fn(f64, f64)>,
        on_cursor: &Closure<dyn Fn(Option<f64>)>,
        on_pick: &Closure<dyn Fn(String, f64)>,
    ) -> Chart;
    #[wasm_bindgen(method, js_name = setPens)]
    fn set_pens(this: &Chart, scales: JsValue);
    #[wasm_bindgen(method)]
    fn draw(this: &Chart, from: f64, to: f64, times: Float64Array, columns: Array);
    #[wasm_bindgen(method)]
    fn destroy(this: &Chart);
}

/// What the chart knows of a pen. Pens of one unit share an axis, which covers their tags' ranges.
#[derive(Clone, Default, PartialEq, Serialize)]
struct PenScale {
    unit: String,
    min: Option<f64>,
    max: Option<f64>,
    /// The player whose tag it is. A click on the pen opens that player's recording.
    player: Option<String>,
}

struct Pen {
    path: String,
    /// The `unit` attribute, which replaces the tag's unit.
    own_unit: Option<String>,
    scale: RefCell<PenScale>,
    /// The latest sample's quality in a word, which is empty if that is good.
    quality_label: Cell<&'static str>,
    /// The live samples. They are also collected while a past range is shown, because a tag without
    /// history could not be backfilled on the return to live.
    live: RefCell<Series>,
    past: RefCell<Series>,
    /// The number of the latest history request. Responses to earlier requests are ignored.
    request: Cell<u32>,
    is_loading: Cell<bool>,
    /// Whether history has been requested since the socket last connected.
    backfilled: Cell<bool>,
    /// Why the last history request failed.
    failure: RefCell<Option<RequestError>>,
    /// Why the pen's history is incomplete.
    missing: Cell<Option<history::Missing>>,
    readout: Element,
    _subscription: Subscription,
}

pub struct Trend {
    gateway: GatewayEndpoint,
    range: Cell<TimeRange>,
    clock_offset_ms: Cell<f64>,
    pens: Vec<Pen>,
    chart: Chart,
    timer: Timer,
    /// The time under the pointer.
    cursor: Cell<Option<f64>>,
    _on_drag: Closure<dyn Fn(f64, f64)>,
    _on_cursor: Closure<dyn Fn(Option<f64>)>,
    _on_pick: Closure<dyn Fn(String, f64)>,
    _listeners: Vec<Listener>,
    shadow: Shadow,
}

pub fn mount(host: &WidgetHost, script: &str) -> Result<Rc<Trend>, JsValue> {
    let shadow = host.fill(include_str!("trend.html"))?;
    let styles = append(&shadow.find(".trend"), "link", "")?;
    set_attribute(&styles, "rel", "stylesheet");
    set_attribute(
        &styles,
        "href",
        &Url::new_with_base("uPlot.min.css", script)?.href(),
    );
    let range = initial_range(host).unwrap_or_else(|reason| {
        set_text(&shadow.find(".error"), reason);
        TimeRange::new(DEFAULT_SPAN_SECONDS * 1000.0, None, 0.0)
    });

    let children = host.element.query_selector_all("tagfrag-pen")?;
    if children.length() > MAX_PENS {
        set_text(
            &shadow.find(".error"),
            "A trend shows at most four pens; remove the others.",
        );
    }
    let mut pens = Vec::new();
    for child in (0..MAX_PENS).filter_map(|index| children.item(index)) {
        let attribute = |name| child.unchecked_ref::<Element>().get_attribute(name);
        let path = attribute("tag").unwrap_or_default();
        let key = append(
            &shadow.find(".legend"),
            "span",
            &attribute("label").unwrap_or_else(|| display_name(&path)),
        )?;
        pens.push((path, attribute("unit"), append(&key, "b", "")?));
    }

    let trend = Rc::new_cyclic(|weak: &Weak<Trend>| {
        let pen =
            |(index, (path, own_unit, readout)): (usize, (String, Option<String>, Element))| {
                let weak = weak.clone();
                let on_reply = move |reply| {
                    if let Some(trend) = weak.upgrade() {
                        trend.on_sample(index, reply);
                    }
                };
                Pen {
                    _subscription: Subscription::new(
                        &host.gateway,
                        SubscriptionSource::Tag(path.clone()),
                        on_reply,
                    ),
                    path,
                    scale: RefCell::new(PenScale {
                        unit: own_unit.clone().unwrap_or_default(),
                        ..PenScale::default()
                    }),
                    own_unit,
                    quality_label: Cell::new(""),
                    live: RefCell::default(),
                    past: RefCell::default(),
                    request: Cell::new(0),
                    is_loading: Cell::new(false),
                    backfilled: Cell::new(false),
                    failure: RefCell::default(),
                    missing: Cell::new(None),
                    readout,
                }
            };
        let pens: Vec<Pen> = pens.into_iter().enumerate().map(pen).collect();
        let listeners = Trend::listen_to_toolbar(&shadow, weak);
        let (dragged, pointed, weak) = (weak.clone(), weak.clone(), weak.clone());
        let on_cursor = Closure::new(move |time: Option<f64>| {
            if let Some(trend) = pointed.upgrade() {
                trend.cursor.set(time);
                trend.show_legend();
            }
        });
        let on_drag = Closure::new(move |from: f64, to: f64| {
            if let Some(trend) = dragged.upgrade() {
                trend.go_to(TimeRange::new(to - from, Some(to), f64::MAX));
            }
        });
        let (element, gateway) = (host.element.clone(), host.gateway.clone());
        let on_pick = Closure::new(move |player: String, time: f64| {
            replay::open(&element, &gateway, &player, time);
        });
        Trend {
            gateway: host.gateway.clone(),
            range: Cell::new(range),
            clock_offset_ms: Cell::new(0.0),
            chart: Chart::new(&shadow.find(".plot"), &on_drag, &on_cursor, &on_pick),
            cursor: Cell::new(None),
            _on_cursor: on_cursor,
            _on_drag: on_drag,
            _on_pick: on_pick,
            _listeners: listeners,
            pens,
            timer: Timer::new(move || weak.upgrade().iter().for_each(|trend| trend.tick())),
            shadow,
        }
    });
    trend.timer.every(REDRAW_MS);
    toolbar::show(&trend.shadow, range);
    trend.set_axes();
    trend.draw();
    Ok(trend)
}

fn initial_range(host: &WidgetHost) -> Result<TimeRange, &'static str> {
    let time = |attribute| {
        let text = host.element.get_attribute(attribute);
        let time = text.map(|text| Date::parse(&text));
        match time {
            Some(time) if time.is_nan() => {
                Err("The trend's start and end must be times such as 2025-01-31T08:00:00Z.")
            }
            _ => Ok(time),
        }
    };
    let (from, to, now) = (time("from")?, time("to")?, Date::now());
    let span_ms = host.number("span").unwrap_or(DEFAULT_SPAN_SECONDS) * 1000.0;
    match (from, to) {
        (Some(from), Some(to)) if from >= to => Err("The trend's start must be before its end."),
        (Some(from), Some(to)) => Ok(TimeRange::new(to.min(now) - from, Some(to), now)),
        (Some(from), None) => Ok(TimeRange::new(span_ms, Some(from + span_ms), now)),
        (None, to) => Ok(TimeRange::new(span_ms, to, now)),
    }
}

impl Trend {
    fn now(&self) -> f64 {
        Date::now() + self.clock_offset_ms.get()
    }

    fn on_sample(self: Rc<Self>, index: usize, reply: Reply) {
        let pen = &self.pens[index];
        let point = match &reply {
            Reply::Sample { sample, .. } => {
                history::point(sample.timestamp as f64, &sample.value, sample.quality)
            }
            _ => (self.now(), None),
        };
        pen.live
            .borrow_mut()
            .push(history::without_no_ammunition(&pen.path, point));

        let is_connected = matches!(reply, Reply::Sample { .. });
        let reading = Reading::from_reply(reply);
        pen.quality_label.set(reading.quality_label);
        let SampleDetails {
            unit,
            min,
            max,
            player,
            ..
        } = reading.details;
        let scale = PenScale {
            unit: pen.own_unit.clone().or(unit).unwrap_or_default(),
            min,
            max,
            player,
        };
        if is_connected && pen.scale.replace(scale.clone()) != scale {
            self.set_axes();
        }
        self.show_legend();
        if !pen.backfilled.replace(is_connected) && is_connected {
            self.load(index);
        }
    }

    fn set_axes(&self) {
        let scales: Vec<_> = self
            .pens
            .iter()
            .map(|pen| pen.scale.borrow().clone())
            .collect();
        self.chart.set_pens(to_js(&scales));
    }

    fn go_to(self: &Rc<Self>, range: TimeRange) {
        self.range.set(range);
        toolbar::show(&self.shadow, range);
        (0..self.pens.len()).for_each(|index| self.load(index));
        self.draw();
    }

    fn load(self: &Rc<Self>, index: usize) {
        let (pen, range, weak) = (&self.pens[index], self.range.get(), Rc::downgrade(self));
        let (gateway, path) = (self.gateway.clone(), pen.path.clone());
        let request = pen.request.get() + 1;
        pen.request.set(request);
        pen.is_loading.set(true);
        // Without this, the old range's last value would be drawn across the new range.
        pen.past.take();
        wasm_bindgen_futures::spawn_local(async move {
            let history = history::read(&gateway, &path, range).await;
            let is_wanted = |trend: &Rc<Self>| trend.pens[index].request.get() == request;
            if let Some(trend) = weak.upgrade().filter(is_wanted) {
                trend.backfill(index, history);
            }
        });
    }

    fn backfill(&self, index: usize, history: Result<history::History, RequestError>) {
        let (pen, is_live) = (&self.pens[index], self.range.get().end.is_none());
        pen.is_loading.set(false);
        pen.failure.replace(history.as_ref().err().cloned());
        let missing = history.as_ref().ok().and_then(|history| history.missing);
        pen.missing.set(missing);
        if history.is_ok() {
            // The gateway answers again, or the range has changed.
            set_text(&self.shadow.find(".export-error"), "");
        }
        match history {
            Ok(history) if is_live => {
                self.clock_offset_ms.set(history.clock_offset_ms);
                pen.live.borrow_mut().backfill(history.points);
            }
            Ok(history) => pen.past.borrow_mut().backfill(history.points),
            Err(_) => {}
        }
        self.draw();
        self.show_notes();
    }

    /// Tells the operator if any pen's history is unavailable or incomplete.
    fn show_notes(&self) {
        let failures = self
            .pens
            .iter()
            .filter_map(|pen| pen.failure.borrow().clone());
        let mut failures: Vec<_> = failures
            .map(|reason| format!("Live values only. {reason} "))
            .collect();
        failures.dedup();
        let mut notes = failures.concat();
        let range = self.range.get();
        let from = range.end.unwrap_or_else(|| self.now()) - range.span_ms;
        let missing = || self.pens.iter().filter_map(|pen| pen.missing.get());
        if missing().any(|it| matches!(it, history::Missing::LostTo(end) if end >= from)) {
            notes += "Incomplete: older samples were lost, because history ran out of space. ";
        }
        if missing().any(|it| matches!(it, history::Missing::Unreachable)) {
            notes += "Older samples may be missing while the history database is unreachable.";
        }
        set_text(&self.shadow.find(".history"), &notes);
    }

    fn export(self: Rc<Self>) {
        // Leave out tags without history, since one such tag would fail the whole export.
        let has_none = |pen: &&Pen| {
            let failure = pen.failure.borrow();
            failure.as_ref().is_some_and(|failure| failure.is_permanent)
        };
        let all_lack = self.pens.iter().all(|pen| has_none(&pen));
        let pens = self.pens.iter().filter(|pen| all_lack || !has_none(pen));
        let paths: Vec<_> = pens.map(|pen| pen.path.clone()).collect();
        let (gateway, range) = (self.gateway.clone(), self.range.get());
        let error = self.shadow.find(".export-error");
        wasm_bindgen_futures::spawn_local(async move {
            let reason = history::export(&gateway, &paths, range).await.err();
            let words = reason.map(|reason| format!("Nothing was exported. {reason}"));
            set_text(&error, &words.unwrap_or_default());
        });
    }

    /// Runs once a second. A live pen whose buffer is full is reloaded in less detail, so that it
    /// keeps its whole range. A history request that failed for a temporary reason is retried.
    fn tick(self: &Rc<Self>) {
        let range = self.range.get();
        for (index, pen) in self.pens.iter().enumerate() {
            let is_due = match &*pen.failure.borrow() {
                Some(failure) => !failure.is_permanent && pen.backfilled.get(),
                None => range.end.is_none() && pen.live.borrow().is_full(),
            };
            if is_due && !pen.is_loading.get() {
                self.load(index);
            }
            pen.live.borrow_mut().trim(self.now() - range.span_ms);
        }
        if range.end.is_none() {
            self.draw();
            self.show_notes();
        }
    }

    fn draw(&self) {
        let TimeRange { span_ms, end } = self.range.get();
        let latest = (self.pens.iter()).filter_map(|pen| pen.live.borrow().latest_time());
        let to = end.unwrap_or_else(|| latest.fold(self.now(), f64::max));
        let from = to - span_ms;

        let shown = self
            .pens
            .iter()
            .map(|pen| end.map_or(&pen.live, |_| &pen.past));
        let borrowed: Vec<_> = shown.map(RefCell::borrow).collect();
        let (times, columns) =
            series::steps(&borrowed.iter().map(|s| &**s).collect::<Vec<_>>(), to);
        let value = |value: &Option<f64>| value.map_or(JsValue::NULL, JsValue::from);
        let columns = columns
            .iter()
            .map(|column| column.iter().map(value).collect::<Array>());
        self.chart
            .draw(from, to, times.as_slice().into(), columns.collect());
        self.show_legend();
    }
}

impl Drop for Trend {
    fn drop(&mut self) {
        self.chart.destroy();
    }
}
