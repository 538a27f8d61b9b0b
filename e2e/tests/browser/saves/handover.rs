//! A game passes from one user to another.

use serde_json::json;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_game_is_handed_over_by_the_button_and_back_by_script() {
    let gateway = site();
    let (ann, bob) = (panel(&gateway, "Ann").await, panel(&gateway, "Bob").await);
    start(&ann, "map=2").await;
    start(&bob, "resume").await;
    let state = shoot(&ann).await;

    ann.click("button:text('Hand over')").await;
    ann.until_prop("output.state", "paused").await;
    for key in ["b", "o", "b", "Enter"] {
        ann.press(key).await;
    }
    ann.until_shown("The game was handed over to bob.").await;
    ann.check("probe.game.output.state", "exited").await;

    bob.until_shown("Ann handed you a game (E1M2, just now).")
        .await;
    bob.check(&events(25), json!(["Ann handed you a game."]))
        .await;
    bob.click("button:text('Accept')").await;
    until_state(&bob, &state).await;
    until_listed(&bob, &["resume E1M2"]).await;
    bob.until_armed().await;

    let state = shoot(&bob).await;
    ann.visit(&gateway, "/empty").await;
    bob.check("probe.game.handOver('Ann')", true).await;
    bob.close().await;
    ann.add("<tagfrag-game></tagfrag-game>").await;
    ann.click("button:text('Accept')").await;
    until_state(&ann, &state).await;
    until_listed(&ann, &[]).await;
    ann.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_offer_names_the_data_that_it_needs_and_can_be_declined() {
    let gateway = site();
    gateway.supply("<b>.deh", "Patch File for DeHackEd v3.0\n");
    let (ann, bob) = (panel(&gateway, "Ann").await, panel(&gateway, "Bob").await);
    start(&ann, "pwads='<b>.deh'").await;
    ann.check("probe.game.handOver('Bob')", true).await;
    ann.close().await;

    bob.add("<tagfrag-game></tagfrag-game>").await;
    bob.until_shown("Accept it in a view that plays doom1.wad + <b>.deh.")
        .await;
    bob.run("probe.game.config = { pwads: ['<b>.deh'] }").await;
    bob.click("button:text('Decline')").await;
    until_listed(&bob, &[]).await;
    bob.check("probe.text(probe.game).includes('handed')", false)
        .await;
    bob.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hand_over_that_cannot_be_made_says_why_and_the_game_goes_on() {
    let gateway = site();
    let tab = panel(&gateway, "").await;
    tab.expect_refusals();
    let refused = async |user: &str, words| {
        tab.check(&format!("probe.game.handOver({})", json!(user)), false)
            .await;
        tab.until_shown(words).await;
    };
    tab.add("<tagfrag-game></tagfrag-game>").await;
    tab.until("probe.game.handOver").await;
    refused("Bob", "No game is in progress").await;
    tab.click(".play").await;
    tab.until_armed().await;
    refused("Bob", "Sign in").await;

    tab.visit(&gateway, "/empty").await;
    tab.sign_in("Ann").await;
    start(&tab, "").await;
    refused("Eve&to=Bob", "Eve&to=Bob").await;
    tab.run("probe.game.set('config.persistSaves', false)")
        .await;
    refused("Bob", "turn persistSaves on").await;
    tab.check("probe.game.output.state", "running").await;
    tab.close().await;
}
