use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// Each path's whole answer.
type Answers = Arc<Mutex<HashMap<String, String>>>;

/// Somebody else's web server on loopback. It serves under any `*.test` name until the tests end.
pub struct OtherSite {
    pub origin: String,
    pub port: u16,
    answers: Answers,
}

fn answer(path: &str, header: &str, body: &str) -> String {
    let kind = if path.ends_with(".js") {
        "javascript"
    } else {
        "html"
    };
    format!(
        "HTTP/1.1 200 OK\r\nContent-Type: text/{kind}; charset=utf-8\r\nConnection: close\r\n\
         Content-Length: {}\r\n{}\r\n\r\n{body}",
        body.len(),
        header.trim()
    )
}

const UNCACHED: &str = "Cache-Control: no-store";

impl OtherSite {
    /// It has no page yet, so that a gateway can be told the origin before a page names that gateway.
    pub fn named(host: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, answers) = (listener.local_addr().unwrap().port(), Answers::default());
        let served = answers.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A browser opens connections that it may never use.
                let answers = served.clone();
                std::thread::spawn(move || respond(&stream, &answers));
            }
        });
        Self {
            origin: format!("http://{host}:{port}"),
            port,
            answers,
        }
    }

    pub fn put(&self, path: &str, body: &str) {
        let answer = answer(path, UNCACHED, body);
        self.answers.lock().unwrap().insert(path.into(), answer);
    }

    /// Makes `body` its front page, with one more header, and returns the origin.
    pub fn serve(self, header: &str, body: &str) -> String {
        let page = format!("<!DOCTYPE html><title>An HMI</title>{body}");
        let answer = answer("/", header, &page);
        self.answers.lock().unwrap().insert("/".into(), answer);
        self.origin
    }
}

fn respond(mut stream: &TcpStream, answers: &Answers) {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    if let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) {
        let known = answers.lock().unwrap().get(path).cloned();
        let answer = known.unwrap_or_else(|| answer(path, UNCACHED, ""));
        // The page may have gone.
        let _ = stream.write_all(answer.as_bytes());
    }
}
