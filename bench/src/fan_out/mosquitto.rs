//! The same samples as MQTT 3.1.1 messages at QoS 0, with a topic for each tag.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::process::Command;
use std::time::{Duration, Instant, UNIX_EPOCH};

use tagfrag_peers::{Peer, Port};
use tempfile::TempDir;

use super::{Hub, PATIENCE, number, sample};

const CONNECT: u8 = 0x10;
const PUBLISH: u8 = 0x30;
const RETAIN: u8 = 1;
const SUBSCRIBE: u8 = 0x82;

/// A queue of 0 has no limit. Mosquitto writes each message by itself, so it is left with Nagle's
/// algorithm, which joins them and makes it faster here than `set_tcp_nodelay` does. As another user
/// it would lose the signal that ends it with this program.
const SETTINGS: &str = "user root\nlog_type error\nallow_anonymous true\npersistence false\n\
    sys_interval 0\nmax_queued_messages 0\nmax_queued_bytes 0\n";

pub struct Broker {
    process: Peer,
    port: Port,
    tags: u64,
    _folder: TempDir,
}

/// Adds a packet that is short enough for its length to be one byte.
fn put(output: &mut Vec<u8>, kind: u8, parts: &[&[u8]]) {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    assert!(length < 128);
    output.extend([kind, length as u8]);
    parts.iter().for_each(|part| output.extend(*part));
}

impl Broker {
    fn connect(&self) -> TcpStream {
        let mut stream = TcpStream::connect(self.port.to_string()).unwrap();
        stream.set_nodelay(true).unwrap();
        // A clean session with no keep-alive, for which the broker chooses an id.
        let login = b"\0\x04MQTT\x04\x02\0\0\0\0";
        ask(&mut stream, CONNECT, login, &[0x20, 2, 0, 0]);
        stream
    }

    fn publish(&self, stream: &mut TcpStream, kind: u8, changes: Range<u64>) {
        let (mut output, now) = (Vec::new(), UNIX_EPOCH.elapsed().unwrap().as_millis());
        for n in changes {
            let topic = format!("Bench/{}", n % self.tags);
            let sample = format!(r#"{{"value":{n},"quality":192,"timestamp":{now}}}"#);
            let length = [0, topic.len() as u8];
            put(
                &mut output,
                kind,
                &[&length, topic.as_ref(), sample.as_ref()],
            );
        }
        stream.write_all(&output).unwrap();
    }
}

fn ask(stream: &mut TcpStream, kind: u8, body: &[u8], expected: &[u8]) {
    let (mut request, mut answer) = (Vec::new(), vec![0; expected.len()]);
    put(&mut request, kind, &[body]);
    stream.write_all(&request).unwrap();
    stream.read_exact(&mut answer).unwrap();
    assert_eq!(answer, expected);
}

impl Hub for Broker {
    const NAME: &str = "Mosquitto";

    fn start(tags: usize) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), Port::claim());
        let settings = format!("{SETTINGS}listener {} 127.0.0.1\n", port.number);
        fs::write(folder.path().join("settings"), settings).unwrap();
        let mut command = Command::new("setpriv");
        command.args(["--pdeathsig", "KILL", "sh", "-c"]);
        command.arg("echo; exec \"$0\" -c settings");
        command.arg(tagfrag_ops::peers::mosquitto().unwrap());
        command.current_dir(folder.path());
        let (process, start) = (Peer::start(command), Instant::now());
        while TcpStream::connect(port.to_string()).is_err() {
            assert!(start.elapsed() < PATIENCE, "Mosquitto did not start");
            std::thread::sleep(Duration::from_millis(10));
        }
        let broker = Self {
            process,
            port,
            tags: tags as u64,
            _folder: folder,
        };
        // Only the first values are retained, which spares the broker work that the gateway does.
        let mut stream = broker.connect();
        broker.publish(&mut stream, PUBLISH | RETAIN, 0..broker.tags);
        // The answer to a ping shows that it has them.
        ask(&mut stream, 0xc0, &[], &[0xd0, 0]);
        broker
    }

    fn pid(&self) -> u32 {
        self.process.pid()
    }

    fn subscribe(&self) -> TcpStream {
        let (mut stream, wish) = (self.connect(), b"\0\x01\0\x07Bench/#\0");
        ask(&mut stream, SUBSCRIBE, wish, &[0x90, 3, 0, 1, 0]);
        stream
    }

    fn publisher(&self) -> impl FnMut(Range<u64>) {
        let mut stream = self.connect();
        move |changes| self.publish(&mut stream, PUBLISH, changes)
    }

    fn read(input: &mut &[u8], _: &mut Vec<u8>, mut hear: impl FnMut(u64, u64)) {
        while let &[kind, length, ref rest @ ..] = *input
            && let Some((packet, rest)) = rest.split_at_checked(length.into())
        {
            assert_eq!(kind & !RETAIN, PUBLISH);
            let mut text = &packet[2..];
            let tag = number(&mut text, b"Bench/");
            hear(tag, sample(&mut text));
            *input = rest;
        }
    }
}
