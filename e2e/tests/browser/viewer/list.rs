//! The list of recordings.

use tagfrag_e2e::{Tab, eventually, game};

use super::gateway_with_corridor;

const ROWS_PER_PAGE: usize = 25;

/// Waits until the list has these players, from the top.
async fn until_listed(tab: &Tab, numbers: impl Iterator<Item = usize>) {
    let names = Vec::from_iter(numbers.map(|number| format!("Player{number}")));
    let shown = "[...document.querySelectorAll('#recordings .value')].map((it) => it.textContent)";
    tab.until(&format!("{shown}.join() === '{}'", names.join(",")))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn older_recordings_are_on_the_next_page_and_a_filter_returns_to_the_first() {
    let gateway = gateway_with_corridor();
    let tab = Tab::open(&gateway, "/empty").await;
    for number in 0..=ROWS_PER_PAGE {
        let player = format!("Player{number}");
        tab.add(&game(
            &format!("player={player} game=heretic sound=false"),
            "",
        ))
        .await;
        let newest = async || gateway.get("recordings", &[])["recordings"][0]["players"][0].clone();
        eventually("the recording", newest, |name| *name == *player).await;
        tab.run("probe.game.remove()").await;
    }

    tab.visit(&gateway, "/recordings").await;
    let first_page = || (1..=ROWS_PER_PAGE).rev();
    until_listed(&tab, first_page()).await;
    tab.click("#older").await;
    until_listed(&tab, 0..=0).await;
    tab.check("older.disabled", true).await;
    tab.click("#newer").await;
    until_listed(&tab, first_page()).await;
    tab.check("newer.disabled", true).await;

    tab.click("#older").await;
    until_listed(&tab, 0..=0).await;
    tab.fill("#player", "player7").await;
    until_listed(&tab, 7..=7).await;
    tab.close().await;
}
