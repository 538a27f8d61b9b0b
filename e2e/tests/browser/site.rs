//! Somebody else's web server, whose pages hold the game.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use tagfrag_e2e::{Gateway, Tab};

/// The gateway's address in the manual.
pub const MANUAL: &str = "http://gateway:9188";

type Files = Arc<Mutex<HashMap<String, String>>>;

/// Serves under any `*.test` name until the tests end. Only `plant.test` is allowed.
pub struct Site {
    port: u16,
    files: Files,
}

impl Site {
    /// With a gateway that allows it, and has `more` in its project.
    pub async fn start(more: &str) -> (Self, Gateway, Tab) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, files) = (listener.local_addr().unwrap().port(), Files::default());
        let served = files.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A browser opens connections that it never uses.
                let files = served.clone();
                std::thread::spawn(move || answer(&stream, &files));
            }
        });
        let flag = format!("--allow-origin=http://plant.test:{port}");
        let gateway = Gateway::extended(more, &[], &[&flag, "--base-path=/sub"]);
        let tab = Tab::open(&gateway, "/healthz").await;
        (Self { port, files }, gateway, tab)
    }

    pub fn put(&self, path: &str, text: &str) {
        self.files.lock().unwrap().insert(path.into(), text.into());
    }

    /// Opens `html` as a page of `host`.
    pub async fn show(&self, tab: &Tab, host: &str, html: &str) {
        self.put("/", html);
        let url = format!("http://{host}:{}/", self.port);
        tab.page.goto(&url, None).await.unwrap();
    }

    /// Opens a page that loads the component and runs `source`, bundled with what it imports.
    pub async fn show_app(&self, tab: &Tab, gateway: &Gateway, source: &str) {
        self.put("/app.js", &bundle(source));
        let html = format!(
            "<!DOCTYPE html><div id=root style='width: 320px'></div>\
             <script type=module src=/app.js></script>\
             <script type=module src={}/res/tagfrag/tagfrag.js></script>",
            address(gateway)
        );
        self.show(tab, "plant.test", &html).await;
    }
}

/// Under a sub-path, as behind a proxy.
pub fn address(gateway: &Gateway) -> String {
    format!("http://hmi.test:{}/sub", gateway.port)
}

/// One of the checkout's npm tools.
pub fn tool(name: &str) -> Command {
    let mut tool = Command::new(tagfrag_ops::root().join("node_modules/.bin").join(name));
    tool.current_dir(tagfrag_ops::root());
    tool
}

/// Development builds, in which StrictMode acts and the frameworks complain.
fn bundle(source: &str) -> String {
    let mut esbuild = tool("esbuild");
    esbuild.args([
        "--bundle",
        "--format=esm",
        "--loader=tsx",
        "--jsx=automatic",
    ]);
    let mut child = esbuild
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "esbuild refused {source}");
    String::from_utf8(output.stdout).unwrap()
}

fn answer(mut stream: &TcpStream, files: &Files) {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
        return;
    };
    let body = files.lock().unwrap().get(path).cloned().unwrap_or_default();
    let kind = Path::new(path).extension().map_or("html", |_| "javascript");
    let answer = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: text/{kind}; charset=utf-8\r\nContent-Length: {}\r\n\
         Cache-Control: no-store\r\nConnection: close\r\n\r\n{body}",
        body.len()
    );
    // The page may have gone.
    let _ = stream.write_all(answer.as_bytes());
}
