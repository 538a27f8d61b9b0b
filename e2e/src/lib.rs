//! A gateway process and a browser, for the tests and the benchmarks.

#![expect(missing_docs, reason = "test helpers, which their names describe")]

mod browser;
mod demo_project;
mod firefox;
mod gateway;
mod html;
mod lossy_proxy;
mod other_site;
mod proxy;
mod wait;

pub use browser::Tab;
pub use demo_project::{FIRE, LINE, PASSWORD, RATE};
pub use firefox::{Firefox, run_isolated};
pub use gateway::{Gateway, tested_program};
pub use html::{bind, bind_fire, bind_pause_to_alarm, game};
pub use lossy_proxy::{BAD_WIFI, LinkQuality, LossyProxy};
pub use other_site::OtherSite;
pub use proxy::Proxy;
pub use wait::eventually;

/// Starts a gateway, and opens its empty page with `html` added.
pub async fn start_with_html(html: &str) -> (Gateway, Tab) {
    let gateway = Gateway::with_empty_page();
    let tab = Tab::open(&gateway, "/empty").await;
    tab.run("customElements.whenDefined('tagfrag-trend').then(() => {})")
        .await;
    tab.add(html).await;
    (gateway, tab)
}

/// Reads a game data file from the folder in the environment variable `variable`, which is
/// `TAGFRAG_FREEDOOM` or `TAGFRAG_TEST_WADS`.
pub fn read_wad(variable: &str, name: &str) -> Vec<u8> {
    let folder = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set"));
    std::fs::read(std::path::Path::new(&folder).join(name)).unwrap()
}
