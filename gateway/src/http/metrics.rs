//! `/metrics`.

use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use super::App;
use crate::access::{Action, Caller};
use crate::refusal::Refusal;

pub(super) async fn read(State(app): State<App>, caller: Caller) -> Result<Response, Refusal> {
    app.gateway.access.check(&caller, Action::Browse)?;
    let mut registry = Registry::default();
    let gateway = &app.gateway;
    let alarms = gateway.alarm_view(&gateway.alarms().await, &caller).await;
    crate::metrics::measure(gateway, &caller, &alarms, &mut registry);
    app.traffic.register(&mut registry);
    let open = ConstGauge::new(app.connections.count() as i64);
    registry.register("tagfrag_http_connections", "Open HTTP connections", open);
    let mut text = String::new();
    // Writing to a string cannot fail.
    let _ = prometheus_text::encode(&mut text, &registry);
    Ok((
        [(header::CONTENT_TYPE, prometheus_text::CONTENT_TYPE)],
        text,
    )
        .into_response())
}
