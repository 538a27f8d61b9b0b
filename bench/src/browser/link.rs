//! A link of limited speed between a browser and its gateway, which sees what crosses it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const BITS_PER_SECOND: f64 = 20e6;
/// Connections take turns in pieces of this size.
const PIECE_BYTES: usize = 4 << 10;
/// A sleep that overshoots by less than this loses none of the link's time.
const SLACK: Duration = Duration::from_millis(2);

/// What has crossed, in both directions together.
#[derive(Default)]
pub struct Traffic {
    pub bytes: usize,
    /// The path of each file that was asked for.
    pub files: Vec<String>,
}

/// It ends with the process.
pub struct Link {
    pub port: u16,
    traffic: Arc<Mutex<Traffic>>,
}

impl Link {
    pub fn to(gateway: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let traffic = Arc::<Mutex<Traffic>>::default();
        let seen = traffic.clone();
        std::thread::spawn(move || {
            let [up, down] = [(); 2].map(|()| Arc::new(Mutex::new(Instant::now())));
            for page in listener.incoming().flatten() {
                if let Ok(gateway) = TcpStream::connect(("127.0.0.1", gateway)) {
                    carry(&page, &gateway, up.clone(), seen.clone());
                    carry(&gateway, &page, down.clone(), seen.clone());
                }
            }
        });
        Self { port, traffic }
    }

    /// Since the last call.
    pub fn take_traffic(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock().unwrap())
    }
}

/// `free` is when this direction of the link will have sent all that it has been given.
fn carry(from: &TcpStream, to: &TcpStream, free: Arc<Mutex<Instant>>, seen: Arc<Mutex<Traffic>>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        let mut buffer = [0; PIECE_BYTES];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let piece = &buffer[..length];
            note(&mut seen.lock().unwrap(), piece);
            let arrival = {
                let mut free = free.lock().unwrap();
                let start = (Instant::now() - SLACK).max(*free);
                *free = start + Duration::from_secs_f64(length as f64 * 8.0 / BITS_PER_SECOND);
                *free
            };
            std::thread::sleep(arrival.saturating_duration_since(Instant::now()));
            if to.write_all(piece).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Write);
    });
}

fn note(traffic: &mut Traffic, piece: &[u8]) {
    traffic.bytes += piece.len();
    if let Some(request) = piece.strip_prefix(b"GET ") {
        let request = String::from_utf8_lossy(request);
        if !request.to_lowercase().contains("upgrade: websocket") {
            traffic
                .files
                .extend(request.split(' ').next().map(String::from));
        }
    }
}
