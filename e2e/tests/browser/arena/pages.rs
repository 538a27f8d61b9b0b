//! The arenas page, and what a seat's page offers around the game.

use super::*;

async fn until_listed(tab: &Tab, words: &str) {
    let text = "document.querySelector('#arenas').innerText.split(/\\s+/).join(' ')";
    tab.until(&format!("{text}.includes('{words}')")).await;
}

async fn type_name(tab: &Tab, name: &str) {
    tab.page.locator("#player").fill(name, None).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_form_opens_a_hosted_match_and_an_invitation_asks_for_a_name() {
    let gateway = Gateway::extended("[[arenas]]\nname = 'Canteen'\n", &[], &[]);
    let ann = Tab::open(&gateway, "/arena").await;
    until_listed(&ann, "Canteen Doom Deathmatch 0 of 4 Open Play").await;
    type_name(&ann, "Ann").await;
    ann.run("bots.value = 2; document.querySelector('#time-limit').value = 5")
        .await;
    ann.click("#open").await;
    gateway.until(&tag("Ann", "InLevel"), true).await;
    ann.until_shown("E1M1, 4:5").await;

    let invitation = ann.run("invite.pathname + invite.search").await;
    let bob = Tab::open(&gateway, invitation.as_str().unwrap()).await;
    until_listed(
        &bob,
        "default Doom Deathmatch 1 of 4, plus 2 bots Playing E1M1 PlayWatch Canteen",
    )
    .await;
    bob.click("#arenas button >> nth=0").await;
    bob.check("document.activeElement.matches('#player:invalid')", true)
        .await;
    type_name(&bob, "Bob").await;
    bob.press("Enter").await;
    ann.until_shown("Bob").await;
    bob.close().await;
    ann.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_host_starts_with_fewer_is_left_alone_and_opens_a_lobby_for_one_who_has_waited() {
    let gateway = Gateway::with_empty_page();
    let ann = Tab::open(&gateway, "/arena/host/Ann?players=4").await;
    let bob = open_player(&gateway, "join", "Bob", "").await;
    ann.click("button:text('Start with 2 players')").await;
    until_game_advances(&bob).await;

    let cy = Tab::open(&gateway, "/arena").await;
    until_listed(
        &cy,
        "default Doom Deathmatch 2 of 2 Lockstep, under way Wait",
    )
    .await;
    type_name(&cy, "Cy").await;
    cy.press("Enter").await;
    cy.page
        .wait_for_url("**/arena/join/Cy/default", None)
        .await
        .unwrap();
    cy.until_shown("You will join the next match").await;

    bob.run("Bob.remove()").await;
    ann.until_shown("Bob left. You are alone in the match.")
        .await;
    ann.click("button:text('Open a new lobby')").await;
    until_game_advances(&cy).await;
    for tab in [ann, bob, cy] {
        tab.close().await;
    }
}
