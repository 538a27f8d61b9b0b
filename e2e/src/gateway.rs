//! A gateway process, with helpers for its HTTP API and command line.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{PASSWORD, eventually};

const EMPTY_ROUTE: &str = "\n[[routes]]\nurl = '/empty'\nview = 'views/empty.html'\n";
const EMPTY_PAGE: &str = "<!DOCTYPE html><title>The host page</title>\
    <script type=module src=res/tagfrag/widgets.js></script>";

/// A `tagfrag serve` process on loopback, which is killed when this value is dropped.
pub struct Gateway {
    pub port: u16,
    program: PathBuf,
    folder: TempDir,
    process: Child,
}

/// The `tagfrag` that is being tested.
pub fn tested_program() -> PathBuf {
    std::env::var_os("TAGFRAG_BINARY")
        .expect("run this through ops/")
        .into()
}

fn tagfrag(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .current_dir(folder)
        .stdout(Stdio::piped());
    command
}

fn spawn(program: &Path, folder: &Path, port: u16, flags: &[&str]) -> (Child, u16) {
    let mut command = tagfrag(program, folder);
    command.args([
        "serve",
        "--data-dir=data",
        "--allow-host=hmi.test",
        "--anonymous-role=operator",
        &format!("--listen=127.0.0.1:{port}"),
    ]);
    command.args(flags);
    if folder.join("project.toml").exists() {
        command.arg("--project=.");
    }
    let log = folder.join("log");
    let mut process = command
        .stderr(fs::File::create(&log).unwrap())
        .spawn()
        .unwrap();

    let mut line = String::new();
    BufReader::new(process.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    let port = line
        .trim_end()
        .strip_prefix("listening on http://127.0.0.1:");
    let port = port.unwrap_or_else(|| panic!("{line}{:?}", fs::read_to_string(log)));
    (process, port.parse().unwrap())
}

impl Gateway {
    /// Starts a gateway with the embedded demo project.
    pub fn start() -> Self {
        Self::in_folder(tempfile::tempdir().unwrap(), &[])
    }

    /// Starts a gateway with the demo project and an empty page at `/empty`.
    pub fn with_empty_page() -> Self {
        Self::with_empty_page_and(&[])
    }

    pub fn with_empty_page_and(flags: &[&str]) -> Self {
        Self::extended("", &[], flags)
    }

    /// Like [`with_empty_page`](Self::with_empty_page), with `more` appended to `project.toml` and
    /// `files` added to the project folder. The data folder is `data` in that folder.
    pub fn extended(more: &str, files: &[(&str, &[u8])], flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in files {
            let file = folder.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, bytes).unwrap();
        }
        let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../verify-project");
        for subfolder in ["views", "maps"] {
            let copy = folder.path().join(subfolder);
            fs::create_dir_all(&copy).unwrap();
            for file in fs::read_dir(project.join(subfolder))
                .unwrap()
                .map(Result::unwrap)
            {
                fs::copy(file.path(), copy.join(file.file_name())).unwrap();
            }
        }
        let toml = fs::read_to_string(project.join("project.toml")).unwrap() + EMPTY_ROUTE + more;
        fs::write(folder.path().join("project.toml"), toml).unwrap();
        fs::write(folder.path().join("views/empty.html"), EMPTY_PAGE).unwrap();
        Self::in_folder(folder, flags)
    }

    /// Starts `program`, which may be an earlier release, with no tags and an empty page at `/empty`.
    pub fn bare(program: PathBuf) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("views")).unwrap();
        fs::write(folder.path().join("project.toml"), EMPTY_ROUTE).unwrap();
        fs::write(folder.path().join("views/empty.html"), EMPTY_PAGE).unwrap();
        Self::launch(program, folder, &[])
    }

    fn in_folder(folder: TempDir, flags: &[&str]) -> Self {
        Self::launch(tested_program(), folder, flags)
    }

    fn launch(program: PathBuf, folder: TempDir, flags: &[&str]) -> Self {
        let (process, port) = spawn(&program, folder.path(), 0, flags);
        Self {
            port,
            program,
            folder,
            process,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs another `tagfrag` command on this gateway's data folder, and returns its output.
    pub fn command(&self, line: &str, input: &str) -> String {
        let mut command = tagfrag(&self.program, self.folder.path());
        command.args(line.split(' ')).arg("--data-dir=data");
        let mut process = command.stdin(Stdio::piped()).spawn().unwrap();
        process
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = process.wait_with_output().unwrap();
        assert!(output.status.success(), "{line}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn token(&self, name: &str, role: &str) -> String {
        self.command(&format!("token create {name} --role={role}"), "")
    }

    /// Adds a user with the player role and the password [`PASSWORD`].
    pub fn add_user(&self, name: &str) {
        let line = format!("user add {name} --role player --password-stdin");
        self.command(&line, PASSWORD);
    }

    /// Copies a file into the wads folder, as an operator would.
    pub fn add_wad(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join("data/wads").join(name), bytes).unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub fn stop(&mut self, signal: Signal) {
        self.signal(signal);
        self.process.wait().unwrap();
    }

    /// Starts a stopped gateway again, with the same port and data folder.
    pub fn start_again(&mut self) {
        self.start_again_with(&[]);
    }

    pub fn start_again_with(&mut self, flags: &[&str]) {
        self.process = spawn(&self.program, self.folder.path(), self.port, flags).0;
    }

    fn url(&self, route: &str) -> String {
        format!("http://127.0.0.1:{}/api/v1/{route}", self.port)
    }

    /// The gateway's standard error since its last start.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    pub fn download(&self, route: &str) -> Vec<u8> {
        let response = ureq::get(format!("http://127.0.0.1:{}{route}", self.port)).call();
        response.unwrap().into_body().read_to_vec().unwrap()
    }

    pub fn get(&self, route: &str, query: &[(&str, &str)]) -> Value {
        let request = ureq::get(self.url(route)).query_pairs(query.iter().copied());
        serde_json::from_reader(request.call().unwrap().into_body().into_reader()).unwrap()
    }

    pub fn write(&self, path: &str, value: impl Into<Value>) {
        let body = json!({ "writes": [{ "path": path, "value": value.into() }] });
        let request = ureq::put(self.url("tags")).content_type("application/json");
        request.send(body.to_string()).unwrap();
    }

    /// Reads a tag's value. Returns null unless its quality is good.
    pub fn read(&self, path: &str) -> Value {
        let mut tag = self.get("tags", &[("path", path)])["tags"][0].take();
        if tag["quality"] == 192 {
            tag["value"].take()
        } else {
            Value::Null
        }
    }

    pub async fn until(&self, path: &str, wanted: impl Into<Value>) {
        let wanted = wanted.into();
        eventually(
            &format!("{path} = {wanted}"),
            async || self.read(path),
            |v| *v == wanted,
        )
        .await;
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
