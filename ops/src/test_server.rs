//! A file server on loopback that honours ranges and can break its connections.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct TestServer {
    pub url: String,
    offsets: Arc<Mutex<Vec<usize>>>,
}

impl TestServer {
    /// Serves `files` by path until the test process ends, hanging up after `cut_after` bytes.
    pub fn start(files: Vec<(String, Vec<u8>)>, cut_after: usize) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let offsets = Arc::new(Mutex::new(Vec::new()));
        let log = offsets.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (path, offset) = read_request(&stream);
                log.lock().unwrap().push(offset);
                let (status, rest) = match files.iter().find(|(name, _)| *name == path) {
                    None => (404, &[][..]),
                    Some((_, bytes)) => (if offset > 0 { 206 } else { 200 }, &bytes[offset..]),
                };
                let length = rest.len();
                write!(
                    stream,
                    "HTTP/1.1 {status} -\r\nContent-Length: {length}\r\n\r\n"
                )
                .unwrap();
                stream.write_all(&rest[..length.min(cut_after)]).unwrap();
            }
        });
        Self { url, offsets }
    }

    /// Where each request so far asked to start.
    pub fn offsets(&self) -> Vec<usize> {
        self.offsets.lock().unwrap().clone()
    }
}

fn read_request(stream: &TcpStream) -> (String, usize) {
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let offset = head.iter().find_map(|line| {
        let range = line.strip_prefix("range: bytes=")?;
        range.trim_end_matches('-').parse().ok()
    });
    let path = head[0].split(' ').nth(1).unwrap();
    (path.into(), offset.unwrap_or(0))
}
