//! A host that has only an iframe.

use tagfrag_e2e::Tab;
use tagfrag_peers::example;

use super::NO_HOST;
use crate::iframes::{inside, parent_page, sign_in, until_inside};
use crate::site::{MANUAL_URL, Site, address};

async fn until_reason(tab: &Tab, reason: &str) {
    let state = if reason.is_empty() {
        "running"
    } else {
        "paused"
    };
    until_inside(tab, &format!("probe.game?.output?.pauseReason === '{reason}' && probe.game.output.state === '{state}'")).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_frame_that_is_removed_continues_from_the_last_second() {
    let (site, gateway, without_storage) = Site::start("").await;
    let usual = Tab::with_storage_in_frames().await;
    let [ann, bob] = ["ann", "bob"].map(|user| sign_in(&gateway, user));
    for (tab, token) in [(&usual, ""), (&usual, &ann), (&without_storage, &bob)] {
        let query = format!("?resume&auto-start&stats-interval-ms=29#token={token}");
        site.show(tab, "plant.test", &parent_page(&gateway, &query))
            .await;
        let removal =
            "new Promise((resolve) => addEventListener('message', function remove({ data }) {
            if (data.path !== 'output.levelSeconds' || data.value !== 4) return;
            removeEventListener('message', remove);
            window.frame = document.querySelector('iframe');
            resolve(frame.remove());
        }))";
        tab.run(removal).await;
        tab.run("frame.src += '&hold=Look'; document.body.append(frame)")
            .await;
        tab.page
            .frame_locator("iframe")
            .locator("button:has-text('Continue')")
            .click(None)
            .await
            .unwrap();
        until_reason(tab, "Look").await;
        until_inside(tab, "probe.game.output.inLevel").await;
        let seconds = inside(tab, "probe.game.output.levelSeconds").await;
        assert!(seconds == 3 || seconds == 4, "{seconds}");

        tab.run("frame.src = frame.src.replace('Look', '')").await;
        until_reason(tab, "").await;
    }
    usual.close().await;
    without_storage.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_grafana_panel_holds_on_an_alert_and_without_an_answer() {
    const ALERTS: &str = "/api/alertmanager/grafana/api/v2/alerts?silenced=false&inhibited=false";
    let (site, gateway, tab) = Site::start("").await;
    site.put(ALERTS, "[]");
    site.show(
        &tab,
        "plant.test",
        &example("hosts", "grafana", &[(MANUAL_URL, &address(&gateway))]),
    )
    .await;
    let play = tab
        .page
        .frame_locator("iframe")
        .locator("button:text('Click to play')");
    play.click(None).await.unwrap();
    for (alerts, reason) in [
        (r#"[{"labels":{"alertname":"Hot"}}]"#, "Hot"),
        ("[]", ""),
        ("Bad gateway", NO_HOST),
        ("[]", ""),
    ] {
        site.put(ALERTS, alerts);
        until_reason(&tab, reason).await;
    }
    tab.close().await;
}
