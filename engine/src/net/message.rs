//! Our own packets. Numbers are big-endian, as in the engine's.
//!
//! | | Bytes |
//! | --- | --- |
//! | Notice | `TF`, 0, time (8), number (4), whether the sender holds (1), other holders (4 each) |
//! | Echo | `TF`, 1, the notice's time (8) |

/// Where the engine has its packet type. Chocolate Doom has no such type and ignores it, and the
/// top bit, which would ask it for an acknowledgement, is clear.
const MARK: &[u8] = b"TF";
const NOTICE: u8 = 0;
const ECHO: u8 = 1;
const MAX_HOLDERS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Message {
    Notice {
        sent_ms: f64,
        number: u32,
        holds: bool,
        /// Neither the sender nor the receiver is among them.
        other_holders: Vec<u32>,
    },
    Echo {
        sent_ms: f64,
    },
}

impl Message {
    /// Whether a packet is for us rather than the engine, however malformed the rest is.
    pub fn is_ours(payload: &[u8]) -> bool {
        payload.starts_with(MARK)
    }

    pub fn decode(payload: &[u8]) -> Option<Self> {
        let (&kind, rest) = payload.strip_prefix(MARK)?.split_first()?;
        let (&time, rest) = rest.split_first_chunk()?;
        let sent_ms = f64::from_be_bytes(time);
        if kind == ECHO {
            return Some(Self::Echo { sent_ms });
        }
        let (&number, rest) = rest.split_first_chunk()?;
        let (&holds, rest) = rest.split_first()?;
        let (holders, odd) = rest.as_chunks();
        (kind == NOTICE && odd.is_empty() && holders.len() <= MAX_HOLDERS).then(|| Self::Notice {
            sent_ms,
            number: u32::from_be_bytes(number),
            holds: holds != 0,
            other_holders: holders.iter().copied().map(u32::from_be_bytes).collect(),
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = MARK.to_vec();
        match self {
            Self::Notice {
                sent_ms,
                number,
                holds,
                other_holders,
            } => {
                bytes.push(NOTICE);
                bytes.extend(sent_ms.to_be_bytes());
                bytes.extend(number.to_be_bytes());
                bytes.push((*holds).into());
                bytes.extend(other_holders.iter().flat_map(|peer| peer.to_be_bytes()));
            }
            Self::Echo { sent_ms } => {
                bytes.push(ECHO);
                bytes.extend(sent_ms.to_be_bytes());
            }
        }
        bytes
    }
}
