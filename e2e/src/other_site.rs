use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

/// Somebody else's web server on loopback, with one page at every path.
pub struct OtherSite {
    pub origin: String,
    listener: TcpListener,
}

impl OtherSite {
    /// Takes a port, so that a gateway can be told the origin before the page names that gateway.
    pub fn named(host: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{host}:{}", listener.local_addr().unwrap().port());
        Self { origin, listener }
    }

    /// Answers with `body` and one more header until the tests end, and returns the origin.
    pub fn serve(self, header: &str, body: &str) -> String {
        let page = format!("<!DOCTYPE html><meta charset=utf-8><title>An HMI</title>{body}");
        let answer = format!(
            "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\
             Content-Length: {}\r\n{}\r\n\r\n{page}",
            page.len(),
            header.trim()
        );
        std::thread::spawn(move || {
            for stream in self.listener.incoming().flatten() {
                let answer = answer.clone();
                // A browser opens connections that it may never use.
                std::thread::spawn(move || respond(&stream, &answer));
            }
        });
        self.origin
    }
}

fn respond(mut stream: &TcpStream, answer: &str) {
    let mut head = BufReader::new(stream).lines().map_while(Result::ok);
    if head.any(|line| line.is_empty()) {
        let _ = stream.write_all(answer.as_bytes());
    }
}
