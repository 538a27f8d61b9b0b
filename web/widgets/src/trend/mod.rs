//! `<tagfrag-trend>`: the recent past of each `<tagfrag-pen>` child, from history and then live.

mod history;
mod series;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use js_sys::{Array, Date, Float64Array};
use tagfrag_dom::{Gateway, Shadow, Timer, describe, set_attribute, set_text};
use tagfrag_protocol::{Reply, Source};
use wasm_bindgen::prelude::*;
use web_sys::{Element, HtmlElement, Url};

use crate::link::{Channel, Reading};
use crate::{Host, append};
use series::Series;

/// As many as there are distinct line styles.
const MAX_PENS: u32 = 4;
const DEFAULT_SPAN_SECONDS: f64 = 300.0;
const MAX_SPAN_SECONDS: f64 = 86_400.0;
const REDRAW_MS: f64 = 1000.0;

const MARKUP: &str = r#"<link rel="stylesheet"><div class="trend">
  <div class="legend"></div><div class="plot" role="img" aria-label="Trend"></div>
  <div class="refusal" role="alert"></div><div class="refusal history" role="alert"></div>
</div>"#;

#[wasm_bindgen(raw_module = "./chart.js")]
extern "C" {
    type Chart;

    #[wasm_bindgen(constructor)]
    fn new(container: &HtmlElement, pens: usize) -> Chart;
    #[wasm_bindgen(method)]
    fn draw(this: &Chart, from: f64, to: f64, times: Float64Array, columns: Array);
    #[wasm_bindgen(method)]
    fn destroy(this: &Chart);
}

struct Pen {
    path: String,
    series: RefCell<Series>,
    /// Whether history has been asked for since the link last came up.
    backfilled: Cell<bool>,
    /// Why it has no history.
    problem: RefCell<String>,
    readout: Element,
    _channel: Channel,
}

pub struct Trend {
    gateway: Gateway,
    span_seconds: f64,
    clock_offset_ms: Cell<f64>,
    pens: Vec<Pen>,
    chart: Chart,
    timer: Timer,
    shadow: Shadow,
}

pub fn mount(host: &Host, script: &str) -> Result<Rc<Trend>, JsValue> {
    let shadow = host.fill(MARKUP)?;
    let styles = Url::new_with_base("uPlot.min.css", script)?.href();
    set_attribute(&shadow.find("link"), "href", &styles);

    let children = host.element.query_selector_all("tagfrag-pen")?;
    if children.length() > MAX_PENS {
        set_text(
            &shadow.find(".refusal"),
            "A trend shows four pens; remove the rest.",
        );
    }
    let mut pens = Vec::new();
    for child in (0..MAX_PENS).filter_map(|index| children.item(index)) {
        let attribute = |name| child.unchecked_ref::<Element>().get_attribute(name);
        let path = attribute("tag").unwrap_or_default();
        let key = append(
            &shadow.find(".legend"),
            "span",
            &attribute("label").unwrap_or(path.clone()),
        )?;
        pens.push((path, append(&key, "b", "")?));
    }

    let trend = Rc::new_cyclic(|weak: &Weak<Trend>| {
        let pen = |(index, (path, readout)): (usize, (String, Element))| {
            let weak = weak.clone();
            let on_reply = move |reply| {
                if let Some(trend) = weak.upgrade() {
                    trend.hear(index, reply);
                }
            };
            Pen {
                _channel: Channel::subscribe(&host.gateway, Source::Tag(path.clone()), on_reply),
                path,
                series: RefCell::default(),
                backfilled: Cell::new(false),
                problem: RefCell::default(),
                readout,
            }
        };
        let pens: Vec<Pen> = pens.into_iter().enumerate().map(pen).collect();
        let (weak, span) = (weak.clone(), host.number("span"));
        Trend {
            gateway: host.gateway.clone(),
            span_seconds: span
                .unwrap_or(DEFAULT_SPAN_SECONDS)
                .clamp(1.0, MAX_SPAN_SECONDS),
            clock_offset_ms: Cell::new(0.0),
            chart: Chart::new(&shadow.find(".plot"), pens.len()),
            pens,
            timer: Timer::new(move || weak.upgrade().iter().for_each(|trend| trend.draw())),
            shadow,
        }
    });
    trend.timer.every(REDRAW_MS);
    trend.draw();
    Ok(trend)
}

impl Trend {
    fn now(&self) -> f64 {
        Date::now() + self.clock_offset_ms.get()
    }

    fn hear(self: Rc<Self>, index: usize, reply: Reply) {
        let pen = &self.pens[index];
        let point = match &reply {
            Reply::Sample { sample, .. } => {
                history::point(sample.timestamp as f64, &sample.value, sample.quality)
            }
            _ => (self.now(), None),
        };
        pen.series.borrow_mut().push(point);

        let linked = matches!(reply, Reply::Sample { .. });
        let readout = point.1.map(|value| describe(&value.into()));
        set_text(
            &pen.readout,
            readout.as_deref().unwrap_or(Reading::of(reply).doubt),
        );
        if !pen.backfilled.replace(linked) && linked {
            let (gateway, path, span) = (self.gateway.clone(), pen.path.clone(), self.span_seconds);
            let weak = Rc::downgrade(&self);
            wasm_bindgen_futures::spawn_local(async move {
                let history = history::read(&gateway, &path, span).await;
                if let Some(trend) = weak.upgrade() {
                    trend.backfill(index, history);
                }
            });
        }
    }

    fn backfill(&self, index: usize, history: Result<history::History, String>) {
        let pen = &self.pens[index];
        pen.problem.take();
        match history {
            Ok(history) => {
                self.clock_offset_ms.set(history.clock_offset_ms);
                pen.series.borrow_mut().backfill(history.points);
                self.draw();
            }
            Err(why) => *pen.problem.borrow_mut() = format!("Live values only. {why} "),
        }
        let problems: String = self
            .pens
            .iter()
            .map(|pen| pen.problem.borrow().clone())
            .collect();
        set_text(&self.shadow.find(".history"), &problems);
    }

    fn draw(&self) {
        let latest = self
            .pens
            .iter()
            .filter_map(|pen| pen.series.borrow().latest_time());
        let to = latest.fold(self.now(), f64::max);
        let from = to - self.span_seconds * 1000.0;
        self.pens
            .iter()
            .for_each(|pen| pen.series.borrow_mut().trim(from));

        let borrowed: Vec<_> = self.pens.iter().map(|pen| pen.series.borrow()).collect();
        let (times, columns) =
            series::steps(&borrowed.iter().map(|s| &**s).collect::<Vec<_>>(), to);
        let value = |value: &Option<f64>| value.map_or(JsValue::NULL, JsValue::from);
        let columns = columns
            .iter()
            .map(|column| column.iter().map(value).collect::<Array>());
        self.chart
            .draw(from, to, times.as_slice().into(), columns.collect());
    }
}

impl Drop for Trend {
    fn drop(&mut self) {
        self.chart.destroy();
    }
}
