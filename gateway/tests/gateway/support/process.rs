//! Runs the real `tagfrag` binary in a temporary folder.

use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::rc::Rc;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{Client, assert_contains, eventually};

/// A temporary folder for a gateway's data and project. It outlives a process, so a test can
/// restart the gateway.
#[derive(Clone)]
pub struct Site(Rc<TempDir>);

/// A running gateway. It is killed when dropped.
pub struct Gateway {
    process: Process,
    client: Client,
    pub site: Site,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Process {
    fn exit(&mut self) -> ExitStatus {
        eventually("the process to exit", || self.0.try_wait().unwrap())
    }
}

impl Site {
    pub fn new() -> Self {
        Self(Rc::new(tempfile::tempdir().unwrap()))
    }

    pub fn with_project(toml: &str) -> Self {
        let site = Self::new();
        site.put("project/project.toml", toml);
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// What `history.db` has on the disk, with no flush.
    pub fn samples(&self) -> Vec<tagfrag_historian::StoredSample> {
        tagfrag_historian::read_all_samples(&self.path("data/history.db")).unwrap()
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("data/history.db")).unwrap()
    }

    /// What the latest gateway wrote to standard error.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap()
    }

    /// What the latest [`run`](Self::run) wrote to standard error. It has its own file, because a
    /// running gateway may log at any moment.
    pub fn command_log(&self) -> String {
        std::fs::read_to_string(self.path("command-log")).unwrap()
    }

    /// Makes later commands run in the mount namespace and working folder of the process `pid`.
    pub fn enter_namespace_of(&self, pid: u32) {
        self.put("namespace", pid.to_string());
    }

    /// Builds a `tagfrag` command for this site. The defaults are environment variables, so that a
    /// test's flags override them.
    pub fn tagfrag(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tagfrag"));
        if let Ok(pid) = std::fs::read_to_string(self.path("namespace")) {
            command = Command::new("nsenter");
            command.args(["--user", "--preserve-credentials", "--mount", "--wd"]);
            command.args(["--target", &pid, env!("CARGO_BIN_EXE_tagfrag")]);
        }
        command.args(arguments).current_dir(self.0.path());
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TAGFRAG_")) {
            command.env_remove(name);
        }
        command.env("TAGFRAG_LISTEN", "127.0.0.1:0");
        command.env("TAGFRAG_DATA_DIR", "data");
        if self.path("project").exists() {
            command.env("TAGFRAG_PROJECT", "project");
        }
        self.apply_clock(&mut command);
        command
    }

    /// Runs a command with `input` on standard input, even while a gateway is running. Returns its
    /// standard output, or its standard error if it fails.
    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Result<String, String> {
        let mut command = self.tagfrag(arguments);
        command.stdin(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        // A command that takes no input may have ended already.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        if output.status.success() {
            Ok(String::from_utf8(output.stdout).unwrap())
        } else {
            Err(String::from_utf8(output.stderr).unwrap())
        }
    }

    fn spawn(&self, mut command: Command, log_file: &str) -> Process {
        command.stderr(std::fs::File::create(self.path(log_file)).unwrap());
        Process(command.stdout(Stdio::piped()).spawn().unwrap())
    }

    /// Runs a command that ends by itself, and returns whether it succeeded and its standard
    /// output.
    pub fn run(&self, arguments: &[&str]) -> (bool, String) {
        let mut process = self.spawn(self.tagfrag(arguments), "command-log");
        let success = process.exit().success();
        let output = std::io::read_to_string(process.0.stdout.take().unwrap());
        (success, output.unwrap())
    }

    /// Runs a command, and asserts that it fails with one line that contains `fragment`.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &[&str], fragment: &str) {
        assert_eq!(self.run(arguments), (false, String::new()));
        let log = self.command_log();
        assert_contains(&log, fragment);
        assert_eq!(log.lines().count(), 1, "{log}");
    }

    pub fn serve(&self, flags: &[&str]) -> Gateway {
        self.serve_with(flags, |command| command)
    }

    /// Starts a gateway, after letting `adjust` change or wrap the command.
    pub fn serve_with(&self, flags: &[&str], adjust: impl FnOnce(Command) -> Command) -> Gateway {
        let command = adjust(self.tagfrag(&[&["serve"], flags].concat()));
        let mut process = self.spawn(command, "log");
        let mut line = String::new();
        let mut output = BufReader::new(process.0.stdout.take().unwrap());
        output.read_line(&mut line).unwrap();
        let scheme = if flags.contains(&"--tls-cert") {
            "https"
        } else {
            "http"
        };
        let address = line
            .trim_end()
            .strip_prefix(&format!("listening on {scheme}://"));
        let address = address.unwrap_or_else(|| panic!("{line}{}", self.log()));
        Gateway {
            process,
            client: Client::new(address.parse().unwrap()),
            site: self.clone(),
        }
    }
}

impl Gateway {
    /// Starts a gateway with the demo project and a new data folder.
    pub fn start() -> Self {
        Site::new().serve(&[])
    }

    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process.0), signal).unwrap();
    }

    pub fn exit(mut self) -> ExitStatus {
        self.process.exit()
    }

    /// Sends `signal` and waits for the exit.
    pub fn stop(self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        self.exit()
    }

    pub fn restart(self, signal: Signal) -> Self {
        let site = self.site.clone();
        self.stop(signal);
        site.serve(&[])
    }
}

impl Deref for Gateway {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
