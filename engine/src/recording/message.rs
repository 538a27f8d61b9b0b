//! What the gateway sends on a watcher's socket. The watcher sends only the offset to start at, as four
//! bytes. Numbers are little-endian.

/// Whether more of a log is to come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogState {
    /// The gateway has more already.
    #[default]
    More,
    /// This is all so far, and the game goes on.
    AtLiveEnd,
    /// This is the end of the log.
    Ended,
}

/// The next bytes of a log, which may be none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WatchMessage<'a> {
    /// Where `log` goes in the whole log.
    pub offset: u32,
    /// What follows these bytes.
    pub state: LogState,
    /// The bytes, which may start and end inside an entry.
    pub log: &'a [u8],
}

impl<'a> WatchMessage<'a> {
    /// The message's bytes.
    pub fn encode(&self) -> Vec<u8> {
        [
            &self.offset.to_le_bytes()[..],
            &[self.state as u8],
            self.log,
        ]
        .concat()
    }

    /// Returns `None` if the message is too short, or is not of this version.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (&[a, b, c, d, state], log) = bytes.split_first_chunk()?;
        let states = [LogState::More, LogState::AtLiveEnd, LogState::Ended];
        Some(Self {
            offset: u32::from_le_bytes([a, b, c, d]),
            state: *states.get(usize::from(state))?,
            log,
        })
    }
}
