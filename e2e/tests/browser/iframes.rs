//! `/embed` in another site's iframe.

use serde_json::{Value, json};
use tagfrag_e2e::{FIRE, Gateway, LINE, PASSWORD, RATE, Tab, eventually};
use tagfrag_peers::example;

use crate::site::{MANUAL_URL, Site, address};

/// The parent page's script. It records the frame's messages, and defines `ask` to send requests.
const PARENT_SCRIPT: &str = "<script>
    const received = [];
    addEventListener('message', ({ data }) => received.push(data));
    const ask = (request) => new Promise((resolve) => {
      const id = Math.random();
      addEventListener('message', ({ data }) => data.id === id && resolve(data.error ?? data.value));
      frames[0].postMessage({ ...request, id }, '*');
    });
    </script>";

pub fn parent_page(gateway: &Gateway, rest: &str) -> String {
    let embed = format!("{}/embed{rest}", address(gateway));
    format!("<!DOCTYPE html>{PARENT_SCRIPT}<iframe width=500 height=300 src='{embed}'></iframe>")
}

pub async fn inside(tab: &Tab, expression: &str) -> Value {
    let main = tab.page.frame_locator("iframe").locator("main");
    let script = format!("() => {expression}");
    main.evaluate::<Value, ()>(&script, None).await.unwrap()
}

pub async fn until_inside(tab: &Tab, condition: &str) {
    let script = format!("[Boolean({condition}), document.body.innerText, probe.summary()]");
    let probe = async || inside(tab, &script).await;
    eventually(condition, probe, |seen| seen[0] == true).await;
}

pub fn sign_in(gateway: &Gateway, user: &str) -> String {
    gateway.add_user(user);
    let url = format!("http://127.0.0.1:{}/api/v1/login", gateway.port);
    let body = json!({ "username": user, "password": PASSWORD }).to_string();
    let answer = ureq::post(url).content_type("application/json").send(body);
    let answer: Value = serde_json::from_reader(answer.unwrap().into_body().into_reader()).unwrap();
    answer["token"].as_str().unwrap().into()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_preset_binds_the_frame_and_its_parent_drives_it_by_messages() {
    let (site, gateway, tab) = Site::start(&example("iframes", "preset", &[])).await;
    let origin = format!("http://hmi.test:{}", gateway.port);
    let script = example("iframes", "messages", &[(MANUAL_URL, &origin)]);
    let page =
        parent_page(&gateway, "?preset=line-3&map=2") + &format!("<script>{script}</script>");
    site.show(&tab, "plant.test", &page).await;
    tab.until("document.title === 'Health 100'").await;
    tab.until("received.some((message) => message.tagfrag === 'gameevent' && message.code === 10)")
        .await;
    let size =
        "[probe.game.offsetWidth, probe.game.offsetHeight, probe.game.parentNode.scrollHeight]";
    assert_eq!(inside(&tab, size).await, json!([500, 300, 300]));

    gateway.until(RATE, 50.0).await;
    gateway.write(FIRE, true);
    let ammo = async || gateway.read(RATE);
    eventually("a shot", ammo, |ammo| {
        ammo.as_f64().is_some_and(|left| left < 50.0)
    })
    .await;
    gateway.write(FIRE, false);
    gateway.write(LINE, false);
    tab.until("received.some(({ path, value }) => path === 'output.state' && value === 'paused')")
        .await;

    for (request, value) in [
        ("tagfrag: 'ready'", json!(true)),
        ("tagfrag: 'get', path: 'config.skill'", json!(2)),
        ("tagfrag: 'get', path: 'output.map'", json!(2)),
        ("tagfrag: 'set', path: 'config.skill', value: '4'", json!(4)),
    ] {
        tab.check(&format!("ask({{ {request} }})"), value).await;
    }
    for (request, code, words) in [
        ("'set', path: 'config.skill', value: 9", "refused", "1 to 5"),
        ("'get', path: 'output.helth'", "refused", "no prop"),
        (
            "'set', path: 'config.relayUrl', value: 'x'",
            "forbidden",
            "preset",
        ),
        (
            "'set', path: 'config', value: { extraArgs: 'x' }",
            "forbidden",
            "preset",
        ),
        ("'set', path: 'gateway', value: 'x'", "forbidden", "preset"),
        ("'handOver', user: 'bob'", "refused", "Sign in"),
        ("'get'", "bad_request", "`path`"),
        ("'dance'", "bad_request", "handOver"),
    ] {
        let error = tab.run(&format!("ask({{ tagfrag: {request} }})")).await;
        assert_eq!(error["code"], code, "{request}");
        assert!(
            error["message"].as_str().unwrap().contains(words),
            "{error}"
        );
    }

    // A sibling has the allowed origin, but is not the parent.
    tab.add("<object data=/sibling type=text/html></object>")
        .await;
    tab.until("frames[1]?.location.pathname === '/sibling'")
        .await;
    let sibling_message =
        "parent.frames[0].postMessage({ tagfrag: `set`, path: `config.skill`, value: 1 }, `*`)";
    inside(
        &tab,
        "addEventListener('message', () => { window.wasTold = true; })",
    )
    .await;
    tab.run(&format!("frames[1].eval('{sibling_message}')"))
        .await;
    until_inside(&tab, "window.wasTold").await;
    tab.check("ask({ tagfrag: 'get', path: 'config.skill' })", 4)
        .await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_token_leaves_the_address_and_is_renewed_with_no_reload() {
    let (site, gateway, tab) = Site::start("").await;
    let [ann, bob] = ["ann", "bob"].map(|user| sign_in(&gateway, user));
    site.show(
        &tab,
        "plant.test",
        &parent_page(&gateway, &format!("?map=2#token={ann}")),
    )
    .await;
    let owner =
        |user| format!("probe.game.output?.saveOwner === '{user}' && !location.href.includes('#')");
    until_inside(&tab, &owner("ann")).await;
    let paths = "probe.sockets.map((socket) => new URL(socket.url).pathname)";
    assert_eq!(inside(&tab, paths).await, json!(["/sub/api/v1/socket"]));

    let renew = format!("?map=2#token={bob}");
    tab.run(&format!(
        "document.querySelector('iframe').src = '{}/embed{renew}'",
        address(&gateway)
    ))
    .await;
    until_inside(&tab, &owner("bob")).await;
    tab.check(
        &format!("ask({{ tagfrag: 'token', token: '{ann}' }})"),
        true,
    )
    .await;
    until_inside(&tab, &owner("ann")).await;
    tab.check(
        "received.filter((message) => message.tagfrag === 'ready').length",
        1,
    )
    .await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn errors_and_markup_show_as_text_and_a_link_from_any_site_works() {
    let (site, gateway, tab) = Site::start("").await;
    tab.expect_http_errors();
    let markup = "%22%3E%3Cb%3Ex%3C/b%3E";
    site.show(
        &tab,
        "plant.test",
        &parent_page(&gateway, &format!("?play-label={markup}")),
    )
    .await;
    until_inside(&tab, "probe.text(probe.game).includes('\"><b>x</b>')").await;
    site.show(
        &tab,
        "plant.test",
        &parent_page(&gateway, &format!("?preset={markup}")),
    )
    .await;
    until_inside(
        &tab,
        "document.body.innerText.includes('no preset `\"><b>x</b>`')",
    )
    .await;

    let link = format!(
        "<a href='{}/embed?skill=5#token='>Play</a>",
        address(&gateway)
    );
    site.show(&tab, "other.test", &(parent_page(&gateway, "") + &link))
        .await;
    let shows_error = "/other\\.test.*--allow-origin/.test(document.body.innerText) && !probe.game";
    until_inside(&tab, shows_error).await;

    tab.click("a").await;
    // A script cannot run across a navigation, but a locator waits for the new page.
    tab.click("tagfrag-game .play").await;
    tab.until_prop("config.skill", 5).await;
    tab.close().await;
}
