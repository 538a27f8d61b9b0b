use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use crate::Gateway;

/// How much of a download gets through before the link breaks.
const CUT_AFTER: usize = 1 << 20;

/// A link between a tab and its gateway, which sees downloads and can break or spoil one. It ends
/// with the test's process.
pub struct Proxy {
    pub port: u16,
    pub link: Arc<Link>,
}

#[derive(Default)]
pub struct Link {
    /// The head of each request for game data, in lower case.
    pub downloads: Mutex<Vec<String>>,
    /// Breaks the next long answer.
    pub cut: AtomicBool,
    /// Changes a byte in the next long answer after that.
    pub spoil: AtomicBool,
    /// Closes each new connection at once.
    down: AtomicBool,
    /// Both ends of every connection, with whether it has been frozen.
    open: Mutex<Vec<([TcpStream; 2], Arc<AtomicBool>)>>,
}

impl Proxy {
    pub fn to(gateway: &Gateway) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, target) = (listener.local_addr().unwrap().port(), gateway.port);
        let link = Arc::new(Link::default());
        let shared = link.clone();
        std::thread::spawn(move || {
            for page in listener.incoming().flatten() {
                if !shared.down.load(SeqCst)
                    && let Ok(gateway) = TcpStream::connect(("127.0.0.1", target))
                {
                    shared.carry(page, gateway);
                }
            }
        });
        Self { port, link }
    }

    /// Breaks every connection, and lets no new one through until [`mend`](Self::mend).
    pub fn sever(&self) {
        self.link.down.store(true, SeqCst);
        for (ends, _) in self.link.open.lock().unwrap().drain(..) {
            let _ = ends.map(|end| end.shutdown(Shutdown::Both));
        }
    }

    /// The same, but nobody is told.
    pub fn unplug(&self) {
        self.link.down.store(true, SeqCst);
        self.forget();
    }

    pub fn mend(&self) {
        self.link.down.store(false, SeqCst);
    }

    /// As a firewall that forgets them: the open connections carry nothing more, and nobody is told.
    pub fn forget(&self) {
        for (_, frozen) in self.link.open.lock().unwrap().iter() {
            frozen.store(true, SeqCst);
        }
    }

    /// The requests for game data since the last call.
    pub fn take_downloads(&self) -> Vec<String> {
        std::mem::take(&mut self.link.downloads.lock().unwrap())
    }
}

impl Link {
    fn carry(self: &Arc<Self>, page: TcpStream, gateway: TcpStream) {
        let (link, frozen) = (self.clone(), Arc::default());
        let ends = [&page, &gateway].map(|end| end.try_clone().unwrap());
        self.open.lock().unwrap().push((ends, Arc::clone(&frozen)));
        pipe(&page, &gateway, frozen.clone(), move |bytes| {
            let text = String::from_utf8_lossy(bytes).to_lowercase();
            if text.starts_with("get ") && text.contains(".wad http/1.1") {
                link.downloads.lock().unwrap().push(text);
            }
            true
        });
        let (link, mut carried) = (self.clone(), 0);
        pipe(&gateway, &page, frozen, move |bytes| {
            carried = if bytes.starts_with(b"HTTP/1.1 ") {
                0
            } else {
                carried + bytes.len()
            };
            if carried > CUT_AFTER && link.cut.swap(false, SeqCst) {
                return false;
            }
            if carried > CUT_AFTER && link.spoil.swap(false, SeqCst) {
                bytes[0] ^= 1;
            }
            true
        });
    }
}

fn pipe(
    from: &TcpStream,
    to: &TcpStream,
    frozen: Arc<AtomicBool>,
    mut passes: impl FnMut(&mut [u8]) -> bool + Send + 'static,
) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    let _ = to.set_nodelay(true);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer)
            && passes(&mut buffer[..length])
            && (frozen.load(SeqCst) || to.write_all(&buffer[..length]).is_ok())
        {}
        if !frozen.load(SeqCst) {
            let _ = to.shutdown(Shutdown::Write);
        }
    });
}
