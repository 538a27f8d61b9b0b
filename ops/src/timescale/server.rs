//! A data folder, and a server on it that cannot outlive whoever started it.

use std::fs::{self, File};
use std::io::{PipeWriter, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::install::{NAME, quietly};
use super::{Account, Flavour, Installation};
use crate::cache::sha256;
use crate::process::not_started;
use crate::{Error, Result};

/// For a start, which may have a crash to recover from.
const PATIENCE: Duration = Duration::from_secs(120);

/// Below the ports that Linux gives to outgoing connections, one of which could otherwise take a
/// stopped server's, and above those of `ops/peers`.
const PORTS: std::ops::Range<u16> = 26_000..32_000;

const SETTINGS: [&str; 5] = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "shared_buffers=64MB",
    "dynamic_shared_memory_type=mmap",
    "timezone=UTC",
];

/// Waits for its input to close, which even `kill -9` of the other end brings about, and then
/// stops server `$1` on folder `$2`. A temporary one, in `$3`, may be frozen and is not worth a
/// clean stop.
const KEEPER: &str = r#"
read -r _
if [ -z "$3" ]; then kill -INT "$1"; exit; fi
kill -QUIT "$1"; kill -CONT "$1"
for _ in $(seq 300); do [ -e "$2/postmaster.pid" ] && sleep 0.1; done
rm -rf "$3"
"#;

/// A database on disk, with the port and the password that it is served with.
pub struct Cluster {
    folder: PathBuf,
    program: PathBuf,
    flavour: Flavour,
    account: Account,
    port: u16,
    password: String,
    temporary: bool,
}

/// A running server.
pub struct Server {
    /// The process that all the others are children of.
    pub postmaster: Child,
    /// Stops the server once the lifeline is closed.
    pub keeper: Child,
    /// Open for as long as the server is wanted.
    pub lifeline: PipeWriter,
}

impl Cluster {
    /// The cluster in `folder`, which is made if there is none.
    pub fn open(installation: &Installation, flavour: Flavour, folder: &Path) -> Result<Self> {
        let mut cluster = Self {
            folder: folder.into(),
            program: installation.server(flavour),
            flavour,
            account: installation.account,
            port: 0,
            password: String::new(),
            temporary: false,
        };
        let password = cluster.data().join("password");
        if !password.exists() {
            cluster.create(&installation.template(), &password)?;
        }
        cluster.password = fs::read_to_string(&password).map_err(Error::file(&password))?;
        // Derived from the password, so that a cluster keeps its port while that is free.
        let offset = u16::from_str_radix(&sha256(&cluster.password)[..4], 16).unwrap_or(0);
        let mut ports = PORTS.cycle().skip(offset.into()).take(PORTS.len());
        cluster.port = ports
            .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
            .ok_or_else(|| Error::missing("A free loopback port", "close some servers"))?;
        Ok(cluster)
    }

    /// Has the folder removed when a server's lifeline closes.
    pub fn temporary(mut self) -> Self {
        self.temporary = true;
        self
    }

    /// PostgreSQL's data folder.
    pub fn data(&self) -> PathBuf {
        self.folder.join("data")
    }

    /// The loopback port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The address, with the superuser's password.
    pub fn url(&self) -> String {
        let Self { password, port, .. } = self;
        format!("postgresql://{NAME}:{password}@127.0.0.1:{port}/{NAME}")
    }

    /// Starts a server, and waits until it takes connections.
    pub fn start(&self) -> Result<Server> {
        let (log, began) = (self.folder.join("log"), Instant::now());
        let mut server = self.spawn(&log)?;
        while !self.is_ready(server.postmaster.id()) {
            let ended = !matches!(server.postmaster.try_wait(), Ok(None));
            if ended {
                let _ = server.keeper.kill();
                let _ = server.keeper.wait();
            }
            if ended || began.elapsed() > PATIENCE {
                eprintln!("{}", fs::read_to_string(&log).unwrap_or_default());
                let step = "Starting the database".into();
                return Err(Error::Step { step });
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(server)
    }

    /// Runs a few statements, one to a line, while no server is running.
    pub fn execute_offline(&self, sql: &str) -> Result<()> {
        let data = self.data();
        let (input, mut typed) = std::io::pipe().map_err(Error::file(&data))?;
        writeln!(typed, "{sql}").map_err(Error::file(&data))?;
        drop(typed);
        let mut alone = self.account.command(&self.program);
        alone.args(["--single", "-F", "-c", "exit_on_error=on", "-D"]);
        alone.arg(&data).arg("postgres").stdin(input);
        quietly("Setting the database up", &mut alone)
    }

    fn spawn(&self, log: &Path) -> Result<Server> {
        let (watched, lifeline) = std::io::pipe().map_err(Error::file(&self.folder))?;
        let mut postgres = self.account.command(&self.program);
        postgres.arg("-D").arg(self.data());
        postgres.args(["-p", &self.port.to_string()]);
        postgres.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        if self.flavour == Flavour::Timescale {
            postgres.args(["-c", "shared_preload_libraries=timescaledb"]);
        }
        postgres.stdin(Stdio::null());
        postgres.stderr(File::create(log).map_err(Error::file(log))?);
        let mut postmaster = detach(&mut postgres)?;

        let mut sh = Command::new("sh");
        sh.args(["-c", KEEPER, "keeper", &postmaster.id().to_string()]);
        sh.arg(self.data())
            .args(self.temporary.then_some(&self.folder));
        let keeper = detach(sh.stdin(watched).stderr(Stdio::null()));
        Ok(Server {
            keeper: keeper.inspect_err(|_| _ = postmaster.kill())?,
            postmaster,
            lifeline,
        })
    }

    fn is_ready(&self, id: u32) -> bool {
        let status = fs::read_to_string(self.data().join("postmaster.pid")).unwrap_or_default();
        let lines: Vec<_> = status.lines().map(str::trim).collect();
        lines.get(7) == Some(&"ready") && lines[0] == id.to_string()
    }

    /// The password is written last, and so marks a finished cluster.
    fn create(&self, template: &Path, password_file: &Path) -> Result<()> {
        let (step, data) = ("Making the database", self.data());
        if data.exists() {
            fs::remove_dir_all(&data).map_err(Error::file(&data))?;
        }
        fs::create_dir_all(&self.folder).map_err(Error::file(&self.folder))?;
        quietly(step, Command::new("cp").arg("-Rp").arg(template).arg(&data))?;
        self.account.take(&self.folder)?;

        let (source, mut random) = (Path::new("/dev/urandom"), [0; 16]);
        let drawn = File::open(source).and_then(|mut file| file.read_exact(&mut random));
        drawn.map_err(Error::file(source))?;
        let password = &sha256(random)[..32];

        self.execute_offline(&format!(
            "CREATE DATABASE {NAME}\nALTER ROLE {NAME} PASSWORD '{password}'"
        ))?;
        crate::write(password_file, password)?;
        self.account.take(password_file)
    }
}

/// In a process group of its own, so that Ctrl+C lets the gateway finish first.
fn detach(command: &mut Command) -> Result<Child> {
    let child = command.stdout(Stdio::null()).process_group(0).spawn();
    child.map_err(|error| not_started(command, error))
}
