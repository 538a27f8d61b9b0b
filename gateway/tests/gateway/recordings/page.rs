//! A page that records or watches, and a watcher's socket.

use std::net::TcpStream;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::time::Duration;

use tagfrag_engine::recording::{LogState, WatchMessage};
use tagfrag_protocol::{
    Audience, Id, MAX_APPEND_BYTES, RELAY_PROTOCOL, RecordClaim, Reply, Request, Turn, WATCH_PATH,
    WatchClaim, WatchView,
};
use tungstenite::{ClientRequestBuilder, Error, Message, WebSocket};

use crate::support::{Client, PageSocket, TEST_TIMEOUT};

/// The id of a page's `Record` or `Play`.
pub const GAME: Id = 1;
pub const WATCH: Id = 2;

/// A page with a thread of its own, so that it answers pings while the test reads another.
pub struct Page {
    requests: Sender<Request>,
    replies: Receiver<Reply>,
    /// The replies that no wait has wanted yet.
    unread: Vec<Reply>,
}

fn carry(
    mut socket: WebSocket<TcpStream>,
    requests: &Receiver<Request>,
    replies: &Sender<Reply>,
) -> Option<()> {
    let timeout = Some(Duration::from_millis(5));
    socket.get_ref().set_read_timeout(timeout).ok()?;
    loop {
        match requests.try_recv() {
            Ok(request) => {
                let text = serde_json::to_string(&request).unwrap();
                socket.send(Message::text(text)).ok()?;
            }
            Err(TryRecvError::Disconnected) => return None,
            Err(TryRecvError::Empty) => match socket.read() {
                Ok(Message::Text(text)) => {
                    let batch: Vec<Reply> = serde_json::from_str(&text).unwrap();
                    let mut news = batch.into_iter().filter(|it| *it != Reply::Heartbeat);
                    news.try_for_each(|reply| replies.send(reply).ok())?;
                }
                Err(Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock => {}
                other => drop(other.ok()?),
            },
        }
    }
}

impl Page {
    pub fn open(client: &Client) -> Self {
        let socket = PageSocket::open(client).socket;
        let ((requests, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || carry(socket, &inbox, &outbox));
        Self {
            requests,
            replies,
            unread: Vec::new(),
        }
    }

    pub fn send(&self, request: Request) {
        self.requests.send(request).unwrap();
    }

    /// Takes the first reply that `pick` wants. The error is the first refusal, as `code: message`.
    #[track_caller]
    pub fn wait<T>(&mut self, pick: impl Fn(&Reply) -> Option<T>) -> Result<T, String> {
        for index in 0.. {
            if index == self.unread.len() {
                let reply = self.replies.recv_timeout(TEST_TIMEOUT);
                assert!(reply.is_ok(), "the reply is not among {:?}", self.unread);
                self.unread.extend(reply);
            }
            let outcome = match &self.unread[index] {
                Reply::Refused { code, message, .. } => Err(format!("{code}: {message}")),
                reply => match pick(reply) {
                    Some(found) => Ok(found),
                    None => continue,
                },
            };
            // The earlier replies of its kind are out of date.
            let later = self.unread.split_off(index);
            let kind = std::mem::discriminant(&later[0]);
            self.unread.retain(|it| std::mem::discriminant(it) != kind);
            self.unread.extend(later.into_iter().skip(1));
            return outcome;
        }
        unreachable!()
    }

    #[track_caller]
    pub fn refusal(&mut self) -> String {
        self.wait(|_| None::<()>).unwrap_err()
    }

    pub fn claim(&self, claim: RecordClaim) {
        let claim = claim.into();
        self.send(Request::Record { id: GAME, claim });
    }

    /// Returns the recording's id, and how much of its log the gateway has.
    #[track_caller]
    pub fn record(&mut self, claim: RecordClaim) -> (String, usize) {
        self.claim(claim);
        let opened = self.wait(|reply| match reply {
            Reply::Recording {
                recording, length, ..
            } => Some((recording.clone(), *length as usize)),
            _ => None,
        });
        opened.unwrap()
    }

    /// Returns the offset after `log`.
    pub fn append(&self, mut offset: usize, log: &[u8]) -> usize {
        for bytes in log.chunks(MAX_APPEND_BYTES) {
            self.send(Request::Append {
                id: GAME,
                offset: offset as u32,
                bytes: bytes.into(),
                last: false,
            });
            offset += bytes.len();
        }
        offset
    }

    /// Appends the end of a game, and waits until it is stored.
    #[track_caller]
    pub fn finish(&mut self, offset: usize, log: &[u8]) -> Result<(), String> {
        self.send(Request::Append {
            id: GAME,
            offset: self.append(offset, log) as u32,
            bytes: Vec::new(),
            last: true,
        });
        self.wait(|reply| matches!(reply, Reply::Done { .. }).then_some(()))
    }

    pub fn watch(&self, claim: WatchClaim) {
        let claim = claim.into();
        self.send(Request::Watch { id: WATCH, claim });
    }

    #[track_caller]
    pub fn view(&mut self, is_wanted: impl Fn(&WatchView) -> bool) -> WatchView {
        let view = self.wait(|reply| match reply {
            Reply::Watching { view, .. } => view.clone().filter(|view| is_wanted(view)),
            _ => None,
        });
        *view.unwrap()
    }

    #[track_caller]
    pub fn await_no_game(&mut self) {
        let is_none = |reply: &Reply| matches!(reply, Reply::Watching { view: None, .. });
        self.wait(|reply| is_none(reply).then_some(())).unwrap();
    }

    #[track_caller]
    pub fn await_audience(&mut self, watchers: u32, next: &str) {
        let next = next.into();
        let audience = Audience { watchers, next };
        let wanted = Reply::Audience { id: GAME, audience };
        self.wait(|reply| (*reply == wanted).then_some(())).unwrap();
    }

    /// Returns who has the controls now.
    #[track_caller]
    pub fn pass_controls(&mut self) -> String {
        self.send(Request::PassControls { id: GAME });
        let passed = self.wait(|reply| match reply {
            Reply::Passed { player, .. } => Some(player.clone()),
            _ => None,
        });
        passed.unwrap()
    }

    #[track_caller]
    pub fn turn(&mut self) -> Turn {
        let turn = self.wait(|reply| match reply {
            Reply::Turn { turn, .. } => Some(turn.clone()),
            _ => None,
        });
        turn.unwrap()
    }
}

pub struct WatchSocket {
    pub socket: WebSocket<TcpStream>,
    /// What has come so far, from the offset that was asked for.
    pub log: Vec<u8>,
    start: usize,
}

/// Opens a socket as a worker does. Returns `None` if the upgrade is refused.
pub fn open_socket(client: &Client, path: &str, ticket: &str) -> Option<WebSocket<TcpStream>> {
    let stream = TcpStream::connect(client.address).unwrap();
    stream.set_read_timeout(Some(TEST_TIMEOUT)).unwrap();
    let url = format!("ws://{}/{path}", client.address).parse().unwrap();
    let request = ClientRequestBuilder::new(url).with_sub_protocol(RELAY_PROTOCOL);
    let opened = tungstenite::client(request.with_sub_protocol(ticket), stream);
    opened.ok().map(|(socket, _)| socket)
}

impl WatchSocket {
    pub fn open(client: &Client, view: &WatchView, start: usize) -> Option<Self> {
        let path = format!("{WATCH_PATH}{}", view.recording);
        let mut socket = open_socket(client, &path, &view.ticket)?;
        let offset = (start as u32).to_le_bytes().to_vec();
        socket.send(Message::binary(offset)).unwrap();
        let log = Vec::new();
        Some(Self { socket, log, start })
    }

    /// Reads one message. The error is the reason with which the gateway has closed the socket.
    pub fn read(&mut self) -> Result<LogState, String> {
        match self.socket.read().unwrap() {
            Message::Close(frame) => Err(frame.unwrap().reason.to_string()),
            message => {
                let bytes = message.into_data();
                let message = WatchMessage::decode(&bytes).unwrap();
                assert_eq!(message.offset as usize, self.start + self.log.len());
                assert!(message.log.len() <= 48 << 10);
                self.log.extend(message.log);
                Ok(message.state)
            }
        }
    }

    #[track_caller]
    pub fn await_length(&mut self, length: usize) {
        crate::support::eventually("more of the log", || {
            while self.read().unwrap() == LogState::More {}
            (self.log.len() >= length).then_some(())
        });
    }

    #[track_caller]
    pub fn read_to_end(mut self) -> Vec<u8> {
        let start = std::time::Instant::now();
        while self.read().unwrap() != LogState::Ended {
            assert!(start.elapsed() < TEST_TIMEOUT, "the log does not end");
        }
        self.log
    }

    #[track_caller]
    pub fn closed(mut self) -> String {
        crate::support::eventually("the socket to close", || self.read().err())
    }
}
