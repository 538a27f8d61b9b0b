//! Reads a tag's recent history from the gateway.

use serde::Deserialize;
use tagfrag_dom::{Gateway, describe, from_js, property, window};
use tagfrag_protocol::{Quality, Value};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Headers, RequestInit, Response};

use super::series::{MAX_POINTS, Point};
use crate::link::number;

#[derive(Deserialize)]
struct Answer {
    to: f64,
    series: Vec<Page>,
}

#[derive(Deserialize)]
struct Page {
    points: Vec<(f64, Value, Quality)>,
    next: Option<String>,
}

pub struct History {
    pub points: Vec<Point>,
    /// How far the gateway's clock is ahead of this panel's.
    pub clock_offset_ms: f64,
}

pub fn point(time: f64, value: &Value, quality: Quality) -> Point {
    (time, number(value).filter(|_| quality.is_good()))
}

pub async fn read(gateway: &Gateway, path: &str, span_seconds: f64) -> Result<History, String> {
    let escape = |text: &str| String::from(js_sys::encode_uri_component(text));
    let (base, path, span) = (&gateway.base, escape(path), span_seconds as u32);
    let address = format!("{base}api/v1/history?path={path}&from=-{span}s&missing=empty");

    let (mut points, mut after) = (Vec::new(), String::new());
    while points.len() < MAX_POINTS {
        let answer = get(gateway, &format!("{address}{after}")).await;
        let answer = answer.map_err(|error| describe(&error))?;
        let Answer { to, mut series } =
            from_js(answer).ok_or("The gateway's answer is not history.")?;
        let page = series.pop().ok_or("The gateway's answer has no series.")?;
        points.extend(
            page.points
                .iter()
                .map(|(time, value, quality)| point(*time, value, *quality)),
        );
        let Some(next) = page.next else {
            let clock_offset_ms = to - js_sys::Date::now();
            return Ok(History {
                points,
                clock_offset_ms,
            });
        };
        after = format!("&after={}", escape(&next));
    }
    Err(format!(
        "There are over {MAX_POINTS} samples; shorten the span."
    ))
}

async fn get(gateway: &Gateway, address: &str) -> Result<JsValue, JsValue> {
    let (options, headers) = (RequestInit::new(), Headers::new()?);
    if let Some(token) = &gateway.token {
        headers.set("Authorization", &format!("Bearer {token}"))?;
    }
    options.set_headers(&headers);
    let response = JsFuture::from(window().fetch_with_str_and_init(address, &options)).await?;
    let response: Response = response.unchecked_into();
    let body = JsFuture::from(response.json()?).await?;
    if response.ok() {
        Ok(body)
    } else {
        Err(property(&body, "detail"))
    }
}
