//! The MQTT broker.

use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use tagfrag_ops::certificates;
use tempfile::TempDir;

use crate::{Peer, Port, example};

/// The password of the one user, `tagfrag`.
pub const PASSWORD: &str = "open-sesame-4711";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A Mosquitto on loopback that wants a login, and forgets everything when it is killed.
pub struct Mosquitto {
    /// For freezing and killing.
    pub process: Peer,
    /// Where it listens without TLS.
    pub plain: Port,
    /// Where it listens with TLS.
    pub secure: Port,
    folder: TempDir,
}

impl Mosquitto {
    /// Returns once it listens.
    pub fn start() -> Self {
        let program = tagfrag_ops::peers::mosquitto().unwrap_or_else(|error| panic!("{error}"));
        let (folder, plain, secure) = (tempfile::tempdir().unwrap(), Port::claim(), Port::claim());
        let here = folder.path();
        let mut users = Command::new("mosquitto_passwd");
        users.args(["-c", "-b", "users", "tagfrag", PASSWORD]);
        assert!(users.current_dir(here).status().unwrap().success());
        certificates::for_loopback(here).unwrap();
        certificates::authority(here, "stranger").unwrap();
        // Run by root it would change its user, which cancels the signal below.
        let settings = format!(
            "user root\nlog_type error\npassword_file users\nset_tcp_nodelay true\n\
             listener {} 127.0.0.1\n\
             listener {} 127.0.0.1\ncertfile server.crt\nkeyfile server.key\n",
            plain.number, secure.number
        );
        fs::write(here.join("settings"), settings).unwrap();
        let mut command = Command::new("setpriv");
        command.args([
            "--pdeathsig",
            "KILL",
            "sh",
            "-c",
            "echo; exec \"$0\" -c settings",
        ]);
        command.arg(program).current_dir(here);
        let broker = Self {
            process: Peer::start(command),
            plain,
            secure,
            folder,
        };
        broker.until_listening();
        broker
    }

    /// Kills it if need be, and returns once it listens again.
    pub fn restart(&mut self) {
        self.process.restart();
        self.until_listening();
    }

    fn until_listening(&self) {
        let start = Instant::now();
        for port in [&self.plain, &self.secure] {
            while TcpStream::connect(port.to_string()).is_err() {
                assert!(start.elapsed() < PATIENCE, "Mosquitto did not start");
                std::thread::sleep(Duration::from_millis(10));
            }
        }
    }

    /// The certificate of its `authority`, or of a `stranger` who has signed nothing.
    pub fn certificate(&self, name: &str) -> PathBuf {
        self.folder.path().join(format!("{name}.crt"))
    }

    /// One of the manual's examples that names a broker, with this one in its place.
    pub fn example(&self, name: &str) -> String {
        let address = self.secure.to_string();
        example("mqtt", name, &[("broker.example:8883", &address)])
    }

    /// The files that those examples name.
    pub fn files(&self) -> [(&'static str, Vec<u8>); 2] {
        let authority = fs::read(self.certificate("authority")).unwrap();
        [
            ("broker.password", PASSWORD.into()),
            ("broker-ca.crt", authority),
        ]
    }

    /// `scripts/sparkplug_host.py`, which hears every topic.
    pub fn host(&self) -> Peer {
        self.script("sparkplug_host")
    }

    /// `scripts/sparkplug_press.py`, the node in the manual's example.
    pub fn press(&self) -> Peer {
        self.script("sparkplug_press")
    }

    fn script(&self, name: &str) -> Peer {
        Peer::script(name, &[&self.plain.number.to_string(), PASSWORD])
    }
}
