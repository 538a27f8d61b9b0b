//! Reads a tag's history from the gateway, in as much detail as a chart can show.

use serde::Deserialize;
use tagfrag_dom::{Gateway, escaped};
use tagfrag_protocol::{Bucket, Quality, Value};

use super::range::Range;
use super::series::{Point, outline};
use crate::api::{self, Problem};
use crate::link::number;

/// A range with more samples than this is read as buckets.
const MAX_SAMPLES: usize = 2000;
const BUCKETS: usize = 1000;

#[derive(Deserialize)]
struct Answer {
    to: f64,
    complete: Option<bool>,
    #[serde(rename = "lostTo")]
    lost_to: Option<f64>,
    series: [Page; 1],
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Page {
    points: Vec<(f64, Value, Quality)>,
    buckets: Vec<Bucket>,
    next: Option<String>,
}

pub struct History {
    pub points: Vec<Point>,
    /// How far the gateway's clock is ahead of this panel's. Only a live range tells.
    pub clock_offset_ms: f64,
    pub missing: Option<Missing>,
}

/// Why a part of the range is not in the answer.
#[derive(Clone, Copy)]
pub enum Missing {
    /// The database that may have it cannot be reached.
    OutOfReach,
    /// No store has it. The loss ends at this time.
    LostTo(f64),
}

pub fn point(time: f64, value: &Value, quality: Quality) -> Point {
    (time, number(value).filter(|_| quality.is_good()))
}

fn route<'a>(paths: impl IntoIterator<Item = &'a str>, range: Range) -> String {
    let times = match range.end {
        None => format!("from=-{}s", (range.span_ms / 1000.0).ceil() as i64),
        Some(end) => format!("from={}&to={}", (end - range.span_ms) as i64, end as i64),
    };
    let add = |route: String, path| route + "&path=" + &escaped(path);
    (paths.into_iter()).fold(format!("history?{times}&missing=empty"), add)
}

pub async fn read(gateway: &Gateway, path: &str, range: Range) -> Result<History, Problem> {
    let route = route([path], range);
    let mut answer: Answer = api::read(gateway, &format!("{route}&limit={MAX_SAMPLES}")).await?;
    let clock_offset_ms = answer.to - js_sys::Date::now();
    if answer.series[0].next.is_some() {
        answer = api::read(gateway, &format!("{route}&buckets={BUCKETS}")).await?;
    }
    let [page] = &answer.series;
    let samples = (page.points.iter()).map(|(time, value, quality)| point(*time, value, *quality));
    Ok(History {
        points: samples
            .chain(page.buckets.iter().flat_map(outline))
            .collect(),
        clock_offset_ms,
        missing: (answer.complete == Some(false))
            .then(|| answer.lost_to.map_or(Missing::OutOfReach, Missing::LostTo)),
    })
}

/// Every sample, also where the chart shows buckets.
pub async fn export(gateway: &Gateway, paths: &[String], range: Range) -> Result<(), Problem> {
    let route = route(paths.iter().map(String::as_str), range);
    api::download(gateway, &format!("{route}&format=csv"), "trend.csv").await
}
