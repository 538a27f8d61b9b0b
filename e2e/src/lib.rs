//! A gateway process and a browser, for the tests and the benchmarks.

#![expect(missing_docs, reason = "test helpers, which their names describe")]

mod browser;
mod firefox;
mod gateway;
mod other_site;
mod proxy;

use std::fmt::Debug;
use std::time::{Duration, Instant};

pub use browser::Tab;
pub use firefox::{Firefox, isolate};
pub use gateway::Gateway;
pub use other_site::OtherSite;
pub use proxy::Proxy;

pub const FIRE: &str = "[default]Doom/Controls/Fire";
pub const LINE: &str = "[default]Doom/Line/Running";
pub const RATE: &str = "[default]Doom/Line/Rate";
pub const PASSWORD: &str = "correct horse";

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Polls `probe` until what it sees is `wanted`, and returns that.
pub async fn eventually<T: Debug>(
    what: &str,
    probe: impl AsyncFn() -> T,
    wanted: impl Fn(&T) -> bool,
) -> T {
    let start = Instant::now();
    loop {
        let seen = probe().await;
        if wanted(&seen) {
            return seen;
        }
        assert!(
            start.elapsed() < PATIENCE,
            "gave up on {what}; last saw {seen:?}"
        );
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// A gateway and a tab on its empty page, which holds `html`.
pub async fn bench(html: &str) -> (Gateway, Tab) {
    let gateway = Gateway::with_empty_page();
    let tab = Tab::open(&gateway, "/empty").await;
    tab.run("customElements.whenDefined('tagfrag-trend').then(() => {})")
        .await;
    tab.add(html).await;
    (gateway, tab)
}

/// A file that `ops/test` has fetched (`TAGFRAG_FREEDOOM`) or was given (`TAGFRAG_TEST_WADS`).
pub fn data(variable: &str, name: &str) -> Vec<u8> {
    let folder = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set"));
    std::fs::read(std::path::Path::new(&folder).join(name)).unwrap()
}

/// A game that starts by itself and has these children.
pub fn game(attributes: &str, children: &str) -> String {
    format!("<tagfrag-game auto-start {attributes}>{children}</tagfrag-game>")
}

pub fn bind(prop: &str, source: &str) -> String {
    format!("<tagfrag-bind prop='{prop}' {source}></tagfrag-bind>")
}

pub fn bind_fire() -> String {
    bind("data.controls.fire", &format!("tag='{FIRE}'"))
}

pub fn bind_pause_to_alarm() -> String {
    bind(
        "state.paused",
        &format!("expr='{{{LINE}.AlarmActiveUnackCount}} > 0'"),
    )
}
