//! The built-in pages and the demo's pages.

use playwright_rs::Viewport;
use rustix::process::Signal;
use serde_json::json;
use tagfrag_e2e::{Gateway, LINE, PASSWORD, RATE, Tab};
use tagfrag_engine::Game;
use tagfrag_placeholder::iwad;

/// Each page's route, and a selector that matches only once the page has rendered its data.
const PAGES: [(&str, &str); 19] = [
    ("/", ".card"),
    ("/doom", ".facts"),
    ("/heretic", ".facts"),
    ("/hexen", ".problem:not(:empty)"),
    ("/strife", ".facts"),
    ("/doom/control-room", "tagfrag-trend:defined"),
    ("/game/doom", "body:has(tagfrag-tile:defined) .wads"),
    ("/wad/hexen/mod", "body:has(tagfrag-tile:defined) .wads"),
    ("/game/quake", ".locked"),
    ("/arena", "#rules option"),
    ("/arena/host/Ann", "tagfrag-tile:defined"),
    ("/arena/play/Ann?bots=3", "tagfrag-tile:defined"),
    ("/leaderboard", "#frags .empty"),
    ("/recordings", "#playing *"),
    ("/race/doom", "body:has(tagfrag-tile:defined) #ghost"),
    ("/map", "#nobody:not([hidden])"),
    ("/no/such/page", "header nav"),
    ("/login", "#sign-in:not([hidden])"),
    ("/status", "#locked:not([hidden])"),
];

const SERIOUS_FINDINGS: &str = "axe.run({ preload: false, resultTypes: ['violations'] })
    .then(({ violations }) => violations.filter(({ impact }) => /serious|critical/.test(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`)))";

pub async fn until_present(tab: &Tab, selector: &str) {
    tab.until(&format!("document.querySelector({})", json!(selector)))
        .await;
}

pub async fn until_text(tab: &Tab, selector: &str, words: &str) {
    let (selector, words) = (json!(selector), json!(words));
    tab.until(&format!(
        "document.querySelector({selector})?.innerText.includes({words})"
    ))
    .await;
}

async fn fill(tab: &Tab, selector: &str, text: &str) {
    tab.page.locator(selector).fill(text, None).await.unwrap();
}

/// Lists the page's layout and accessibility problems, at three screen sizes and in both themes.
pub async fn page_problems(tab: &Tab) -> Vec<String> {
    let axe = concat!(env!("CARGO_MANIFEST_DIR"), "/../ops/node_modules/axe-core");
    let axe = std::fs::read_to_string(format!("{axe}/axe.min.js")).unwrap();
    tab.devtools("Runtime.evaluate", json!({ "expression": axe }))
        .await;
    let mut page_problems = Vec::new();
    for (width, height) in [(1920, 1080), (360, 740), (1024, 600)] {
        let size = Viewport { width, height };
        tab.page.set_viewport_size(size).await.unwrap();
        let spill = "document.documentElement.scrollWidth > document.documentElement.clientWidth";
        if tab.run(spill).await == true {
            page_problems.push(format!("it is wider than {width} px"));
        }
    }
    for theme in ["light", "dark"] {
        tab.check("document.documentElement.dataset.theme", theme)
            .await;
        let findings = tab.run(SERIOUS_FINDINGS).await;
        let findings = findings.as_array().unwrap().iter();
        page_problems.extend(findings.map(|finding| format!("{theme}: {finding}")));
        tab.run("document.querySelector('.theme').click()").await;
    }
    let url = tab.page.url();
    page_problems
        .iter()
        .map(|each| format!("{url}: {each}"))
        .collect()
}

/// Asserts that no name was parsed as HTML. The names in these tests contain `<u>`, which no page
/// or widget uses.
pub async fn assert_no_markup(tab: &Tab) {
    assert_eq!(tab.page.locator("u").count().await.unwrap(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_page_fits_three_sizes_and_passes_axe_in_both_themes() {
    let gateway = Gateway::with_empty_page();
    gateway.command("user add Root --role admin --password-stdin", PASSWORD);
    gateway.add_wad("hexen.wad", "half a file");
    gateway.write(LINE, false);
    let tab = Tab::open(&gateway, "/login").await;
    tab.expect_http_errors();
    let mut found = Vec::new();
    for (route, drawn) in PAGES {
        tab.visit(&gateway, route).await;
        until_present(&tab, drawn).await;
        found.extend(page_problems(&tab).await);
    }
    tab.sign_in("Root").await;
    until_present(&tab, "#tags td").await;
    found.extend(page_problems(&tab).await);
    assert_eq!(found, [""; 0]);

    // The chosen theme survives navigation, and a trend of a past range takes the new colours too.
    tab.click(".theme").await;
    tab.visit(&gateway, "/doom/control-room").await;
    tab.click("tagfrag-trend .earlier").await;
    let plot = "document.querySelector('tagfrag-trend').shadowRoot.querySelector('.plot').plot";
    let pen = format!("{plot}.series[1]._stroke");
    tab.until(&format!("{pen} === '#e4e6e8'")).await;
    tab.click(".theme").await;
    tab.until(&format!("{pen} === '#1d1f21'")).await;
    let dark = json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] });
    tab.devtools("Emulation.setEmulatedMedia", dark).await;
    until_present(&tab, "[data-theme=dark]").await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_follow_added_and_removed_game_data_and_show_an_outage() {
    let mut gateway = Gateway::start();
    let tab = Tab::open(&gateway, "/").await;
    until_text(&tab, "[data-game=doom]", "doom1.wad, built in").await;
    until_text(&tab, "[data-game=hexen]", "No data yet").await;
    until_present(&tab, "[data-game=hexen] .steps li:nth-child(3)").await;
    gateway.add_wad("<u>mine.wad", iwad(Game::Hexen));
    until_text(&tab, "[data-game=hexen]", "<u>mine.wad").await;
    until_present(&tab, "[data-game=hexen] [href$='/game/hexen']").await;
    assert_no_markup(&tab).await;

    tab.visit(&gateway, "/hexen").await;
    until_text(&tab, ".wads", "<u>mine.wad").await;
    assert_no_markup(&tab).await;
    std::fs::remove_file(gateway.path("data/wads/<u>mine.wad")).unwrap();
    until_text(&tab, ".supply", "No data yet").await;

    tab.expect_refused_connections();
    gateway.stop(Signal::TERM);
    until_text(&tab, "#outage", "The gateway does not answer").await;
    gateway.start_again();
    until_present(&tab, "#outage:empty").await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_administrator_sees_an_arena_writes_tags_and_ends_the_host() {
    let gateway = Gateway::with_empty_page();
    gateway.command("user add Root --role admin --password-stdin", PASSWORD);
    gateway.add_wad("<u>bad.wad", "half a file");
    let admin = Tab::open(&gateway, "/arena").await;
    until_text(&admin, "#arenas", "No arena is open").await;

    let host = Tab::open(&gateway, "/arena/host/Ann/%3Cu%3Epit").await;
    host.until_shown("Name the arena with").await;
    until_text(&host, "h1", "Arena <u>pit").await;
    assert_no_markup(&host).await;
    host.visit(&gateway, "/arena").await;
    until_present(&host, "#rules option").await;
    fill(&host, "#arena", "<u>pit").await;
    until_present(&host, "#arena:invalid").await;
    fill(&host, "#arena", "line 3").await;
    fill(&host, "#player", "<u>Ann").await;
    host.run("role.value = 'host'; role.dispatchEvent(new Event('input', { bubbles: true }))")
        .await;
    host.click("button:text('Host')").await;
    let ann = "(3C)u(3E)Ann";
    let online = format!("[Doom]Players/{ann}/Online");
    gateway.until(&online, true).await;
    host.until_shown("Ann").await;
    assert_no_markup(&host).await;

    until_text(&admin, "#arenas", "Lockstep, in the lobby").await;

    admin.sign_in("Root").await;
    admin.visit(&gateway, "/status").await;
    until_text(&admin, "#players", "<u>Ann").await;
    until_text(&admin, "#arenas", "line 3").await;
    until_text(&admin, "#wads", "<u>bad.wad").await;
    until_text(&admin, "#links", "OpcUaServer").await;
    assert_no_markup(&admin).await;
    browse_and_write(&gateway, &admin, ann).await;

    admin.click("#players button").await;
    admin.click("#confirm").await;
    host.until_shown("An administrator ended this player's connection.")
        .await;
    until_text(&admin, "#arenas", "No arena is open").await;
    host.until("probe.changes('output.connection').length > 2")
        .await;
    host.let_time_pass().await;
    assert_eq!(gateway.read(&online), false);
    until_text(&admin, "#players", "Nobody is playing").await;
    host.close().await;
    admin.close().await;
}

async fn browse_and_write(gateway: &Gateway, tab: &Tab, player: &str) {
    tab.click("#tree summary:text-is('[default]')").await;
    until_text(tab, "#tags", "Controls/Fire").await;
    tab.click("#next").await;
    tab.until("!tags.innerText.includes('Controls/Fire')").await;
    fill(tab, "#prefix", RATE).await;
    gateway.write(RATE, 7.25);
    until_text(tab, "#tags .value", "7.25").await;
    tab.click("#tags button").await;
    for (text, words) in [("1,500", "could mean 1500"), ("1.234,5", "not a number")] {
        fill(tab, "#field input", text).await;
        tab.click("#confirm").await;
        until_text(tab, "#refusal", words).await;
    }
    fill(tab, "#field input", "99").await;
    tab.run("cancel.click(), document.querySelector('dialog form').requestSubmit()")
        .await;
    tab.click("#tags button").await;
    fill(tab, "#field input", "1,5").await;
    tab.click("#confirm").await;
    gateway.until(RATE, 1.5).await;
    let history = gateway.get("history", &[("path", RATE), ("from", "-1h")]);
    assert!(
        !history["series"][0]["points"].to_string().contains(",99"),
        "{history}"
    );

    for folder in ["Doom", "Players", "<u>Ann"] {
        tab.click(&format!("#tree [open] summary:text-is('{folder}')"))
            .await;
    }
    until_text(
        tab,
        "#tags",
        &format!("[default]Doom/Players/{player}/Ammo"),
    )
    .await;
    tab.check("tags.querySelectorAll('button').length", 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_administrator_sees_why_a_device_is_down_manages_users_and_uploads_game_data() {
    let unused = tagfrag_peers::Port::reserve();
    let device = format!(
        "[[devices.modbus]]\nname = 'Filler'\nhost = '{unused}'\n\
         [[tags]]\npath = '[t]Jam'\ntype = 'boolean'\nmodbus = {{ device = 'Filler', address = 'coil:0' }}"
    );
    let gateway = Gateway::extended(&device, &[], &[]);
    gateway.command("user add Root --role admin --password-stdin", PASSWORD);
    let tab = Tab::open(&gateway, "/").await;
    tab.expect_http_errors();
    tab.sign_in("Root").await;
    tab.click("[data-game=hexen] .steps a").await;
    until_text(&tab, "#links tbody tr", &unused.to_string()).await;

    tab.click("#add-user").await;
    fill(&tab, "#field [name=name]", "j.smith@example.com").await;
    fill(&tab, "#field [name=password]", PASSWORD).await;
    tab.click("#confirm").await;
    tab.click("[aria-label='Change j.smith@example.com']").await;
    tab.page
        .locator("#field select")
        .select_option("operator", None)
        .await
        .unwrap();
    tab.click("#confirm").await;
    until_text(&tab, "#users", "operator").await;
    assert!(
        gateway
            .command("user list", "")
            .contains("j.smith@example.com\toperator")
    );

    for (name, bytes, verdict) in [
        ("mine.wad", iwad(Game::Hexen), "Stored mine.wad"),
        (
            "half.wad",
            b"IWAD half a file".to_vec(),
            "It was not stored",
        ),
        ("mine.wad", iwad(Game::Heretic), "already has mine.wad"),
    ] {
        std::fs::write(gateway.path(name), bytes).unwrap();
        tab.page
            .locator("#upload")
            .set_input_files(&gateway.path(name), None)
            .await
            .unwrap();
        until_text(&tab, "#verdicts", verdict).await;
    }
    tab.click("#verdicts button").await;
    tab.click("#confirm").await;
    until_text(&tab, "#verdicts", "Heretic").await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_saves_name_stays_text() {
    let gateway = Gateway::start();
    gateway.add_user("Ann");
    let tab = Tab::open(&gateway, "/login").await;
    tab.sign_in("Ann").await;
    let body = format!("{:\0<24}version 109\x1d", "<u>night");
    let options = json!({ "method": "PUT", "body": body });
    let put = format!("fetch('api/v1/saves/doom/resume', {options}).then((put) => put.status)");
    tab.check(&put, 200).await;
    tab.visit(&gateway, "/doom/control-room?resume").await;
    tab.until_shown("<u>night").await;
    assert_no_markup(&tab).await;
    tab.close().await;
}
