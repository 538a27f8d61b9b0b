//! Ports that stay free while their server is down.

use std::fmt;
use std::net::{TcpListener, UdpSocket};

/// Below the ports that the system hands out, so that no outgoing connection takes one.
const RANGE: std::ops::Range<u16> = 20_000..26_000;

/// A loopback TCP port for one test. It displays as `127.0.0.1:PORT`.
pub struct Port {
    /// Its number.
    pub number: u16,
    /// The UDP port of the same number tells other tests that it is taken.
    _claim: UdpSocket,
}

impl Port {
    /// The first that is free, from a place that depends on the process.
    pub fn claim() -> Self {
        let start = std::process::id() as usize * 50 % RANGE.len();
        let mut numbers = RANGE.cycle().skip(start).take(RANGE.len());
        let claim = |number| {
            let _claim = UdpSocket::bind(("127.0.0.1", number)).ok()?;
            TcpListener::bind(("127.0.0.1", number)).ok()?;
            Some(Self { number, _claim })
        };
        numbers.find_map(claim).expect("no port is free")
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "127.0.0.1:{}", self.number)
    }
}
