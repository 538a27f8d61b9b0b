//! Devices whose alarms all trip at one known moment.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::time::Instant;

use super::ALARMS;
use crate::load::mosquitto::{Mosquitto, PUBLISH, put_message};

pub trait Device {
    const NAME: &str;

    fn start() -> Self;

    /// Its part of the project file. It is called `Flood` there.
    fn settings(&self) -> String;

    /// The key that puts a tag in it.
    fn address(alarm: usize) -> String;

    /// Gives every point this value, and returns when the first of them left for the gateway.
    fn set_all(&mut self, value: bool) -> Instant;
}

/// Mosquitto, with a topic for each alarm.
pub struct Broker {
    server: Mosquitto,
    publisher: TcpStream,
}

impl Device for Broker {
    const NAME: &str = "MQTT";

    fn start() -> Self {
        let server = Mosquitto::start();
        let publisher = server.connect();
        Self { server, publisher }
    }

    fn settings(&self) -> String {
        let address = &self.server.port;
        format!("[[devices.mqtt]]\nname = 'Flood'\nurl = 'mqtt://{address}'\n")
    }

    fn address(alarm: usize) -> String {
        format!("mqtt = {{ device = 'Flood', topic = 'flood/{alarm}' }}")
    }

    fn set_all(&mut self, value: bool) -> Instant {
        let (mut messages, value) = (Vec::new(), value.to_string());
        for alarm in 0..ALARMS {
            put_message(&mut messages, PUBLISH, &format!("flood/{alarm}"), &value);
        }
        let sent = Instant::now();
        self.publisher.write_all(&messages).unwrap();
        sent
    }
}

/// A Modbus device with a coil for each alarm. Its coils change at the start of a round of reads, so
/// that the wait for the next poll is not measured.
pub struct Controller {
    address: SocketAddr,
    values: mpsc::Sender<bool>,
    changes: mpsc::Receiver<Instant>,
}

impl Device for Controller {
    const NAME: &str = "Modbus";

    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let ((values, wanted), (changed, changes)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            stream.set_nodelay(true).unwrap();
            let (mut request, mut value) = ([0; 12], false);
            while stream.read_exact(&mut request).is_ok() {
                let word = |at: usize| u16::from_be_bytes([request[at], request[at + 1]]);
                let (first, bytes) = (word(8), word(10).div_ceil(8) as u8);
                if first == 0
                    && let Ok(next) = wanted.try_recv()
                {
                    value = next;
                    let _ = changed.send(Instant::now());
                }
                // The request's header and function, with the answer's own length.
                let mut answer = request[..8].to_vec();
                answer[5] = bytes + 3;
                answer.push(bytes);
                answer.resize(9 + usize::from(bytes), if value { 0xff } else { 0 });
                if stream.write_all(&answer).is_err() {
                    return;
                }
            }
        });
        Self {
            address,
            values,
            changes,
        }
    }

    fn settings(&self) -> String {
        format!(
            "[[devices.modbus]]\nname = 'Flood'\nhost = '{}'\n",
            self.address
        )
    }

    fn address(alarm: usize) -> String {
        format!("modbus = {{ device = 'Flood', address = 'coil:{alarm}' }}")
    }

    fn set_all(&mut self, value: bool) -> Instant {
        self.values.send(value).unwrap();
        self.changes.recv().unwrap()
    }
}
