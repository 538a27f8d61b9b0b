//! What starting a game takes: bytes and time, with an empty cache and with a full one.

use serde_json::json;
use tagfrag_e2e::{Gateway, Tab, bind_fire, bind_pause_to_alarm, game};

use super::link::{Link, Traffic};
use super::{ORIGINS, block_on};
use crate::Run;
use crate::figure::{Figure, Target};

const ROUTES: &str = "\n[[routes]]\nurl = '/bare'\nview = 'views/bare.html'\n\
    \n[[routes]]\nurl = '/blank'\nview = 'views/blank.html'\n";
const HEAD: &str = "<!DOCTYPE html><title>The host page</title><link rel=icon href=data:,>";

/// Gives the page's age when its game first runs.
const STOPWATCH: &str = "window.running = new Promise((resolve) => document.addEventListener(\
    'propchange', ({ detail }) => detail.value === 'running' && resolve(performance.now())))";

/// A gateway with a page that holds one bound game and nothing else.
fn site() -> (Gateway, Link) {
    let bare = format!(
        "{HEAD}<script type=module src=res/tagfrag/tagfrag.js></script>{}",
        game("", &(bind_fire() + &bind_pause_to_alarm()))
    );
    let files = [
        ("views/bare.html", bare.as_bytes()),
        ("views/blank.html", HEAD.as_bytes()),
    ];
    let gateway = Gateway::extended(ROUTES, &files, &[]);
    let link = Link::to(gateway.port);
    (gateway, link)
}

/// A new browser, which has made its processes for this origin and has nothing of the game's.
async fn new_browser(gateway: &Gateway, link: &Link, host: &str) -> Tab {
    let tab = Tab::open(gateway, "/blank").await;
    tab.page.add_init_script(STOPWATCH).await.unwrap();
    visit(&tab, link, host, "blank").await;
    tab.run("new Promise((resolve) => setTimeout(resolve, 1000))")
        .await;
    tab
}

async fn visit(tab: &Tab, link: &Link, host: &str, page: &str) {
    link.take_traffic();
    let url = format!("http://{host}:{}/{page}", link.port);
    tab.page.goto(&url, None).await.unwrap();
}

/// The milliseconds from the navigation's start to the first playable frame, and the traffic until
/// the game has played for a second.
async fn start(tab: &Tab, link: &Link, host: &str) -> (f64, Traffic) {
    visit(tab, link, host, "bare").await;
    let elapsed = tab.run("running").await.as_f64().unwrap();
    tab.click("canvas").await;
    tab.until_armed().await;
    (elapsed, link.take_traffic())
}

pub fn size(_: Run) {
    block_on(async {
        let (gateway, link) = site();
        for (origin, host, encoding) in ORIGINS {
            let tab = new_browser(&gateway, &link, host).await;
            let mut files = start(&tab, &link, host).await.1.files;
            tab.close().await;
            files.retain(|file| file.starts_with("/res/") && !file.ends_with(".wad"));
            files.sort();
            files.dedup();
            let kilobytes = |file: &String| {
                let request = ureq::get(format!("http://127.0.0.1:{}{file}", gateway.port));
                let answer = request.header("Accept-Encoding", encoding).call().unwrap();
                let bytes = answer.into_body().read_to_vec().unwrap().len();
                eprintln!("{bytes:>7} {file}");
                bytes as f64 / 1000.0
            };
            let total = files.iter().map(kilobytes).sum();
            let measure = format!("Loader, component, worker and Doom, {origin} ({encoding})");
            Figure::new(measure, "KB", vec![total]).print(match encoding {
                "br" => Target::AtMost(290.0),
                _ => Target::None,
            });
        }
    });
}

/// The same page's age when it has fetched all the files at once, and done nothing with them.
async fn download(tab: &Tab, link: &Link, host: &str, mut files: Vec<String>) -> f64 {
    files.retain(|file| file.starts_with("/res/"));
    files.sort();
    files.dedup();
    let fetch = format!(
        "window.fetched = Promise.all({}.map((file) => fetch(file, {{ cache: 'no-store' }})\
         .then((answer) => answer.arrayBuffer()))).then(() => performance.now())",
        json!(files)
    );
    tab.page.add_init_script(&fetch).await.unwrap();
    visit(tab, link, host, "blank").await;
    tab.run("fetched").await.as_f64().unwrap()
}

pub fn cold(run: Run) {
    block_on(async {
        let (gateway, link) = site();
        for (origin, host, _) in ORIGINS {
            let (mut starts, mut downloads) = (Vec::new(), Vec::new());
            for _ in 0..run.repeats() {
                let tab = new_browser(&gateway, &link, host).await;
                let (elapsed, traffic) = start(&tab, &link, host).await;
                starts.push(elapsed);
                tab.close().await;
                let tab = new_browser(&gateway, &link, host).await;
                downloads.push(download(&tab, &link, host, traffic.files).await);
                tab.close().await;
            }
            let figure = Figure::new(format!("Cold start at 20 Mbit/s, {origin}"), "ms", starts);
            (figure.against("Downloading alone", downloads)).print(Target::AtMost(1.25));
        }
    });
}

pub fn second(run: Run) {
    block_on(async {
        let (gateway, link) = site();
        for (origin, host, _) in ORIGINS {
            let tab = new_browser(&gateway, &link, host).await;
            start(&tab, &link, host).await;
            let mut kilobytes = Vec::new();
            for _ in 0..run.repeats() {
                visit(&tab, &link, host, "blank").await;
                let traffic = start(&tab, &link, host).await.1;
                kilobytes.push(traffic.bytes as f64 / 1000.0);
            }
            let measure = format!("Second start, both directions, {origin}");
            Figure::new(measure, "KB", kilobytes).print(Target::AtMost(10.0));
            tab.close().await;
        }
    });
}
