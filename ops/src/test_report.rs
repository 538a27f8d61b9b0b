//! Runs the test programs, and repeats their failures at the end, where a long log is read first.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::process::spawn_error;
use crate::{Error, Result, announce};

const STEP: &str = "Running the tests";
/// A process that a test has left behind may keep the output open for good.
const LAST_OUTPUT_TIMEOUT: Duration = Duration::from_secs(5);

/// Runs the command from [`prepare`](crate::testing::prepare).
pub fn run(tests: &mut Command) -> Result<()> {
    announce(STEP);
    tests.stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = tests.spawn().map_err(|error| spawn_error(tests, error))?;
    let output = BufReader::new(child.stdout.take().expect("it is piped"));
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        for line in output.split(b'\n').map_while(std::io::Result::ok) {
            let line = String::from_utf8_lossy(&line).into_owned();
            let _ = writeln!(std::io::stdout(), "{line}");
            let _ = sender.send(line);
        }
    });
    if child.wait().is_ok_and(|status| status.success()) {
        lines_until_quiet(&lines).for_each(drop);
        return Ok(());
    }
    let panics = panics(lines_until_quiet(&lines));
    if !panics.is_empty() {
        announce(format_args!("The failures again:\n{}", panics.join("\n")));
    }
    Err(Error::Step { step: STEP.into() })
}

fn lines_until_quiet(lines: &mpsc::Receiver<String>) -> impl Iterator<Item = String> {
    std::iter::from_fn(|| lines.recv_timeout(LAST_OUTPUT_TIMEOUT).ok())
}

/// The lines of the panics' messages, without their backtraces.
fn panics(output: impl Iterator<Item = String>) -> Vec<String> {
    let mut is_in_panic = false;
    let is_message = |line: &String| {
        let ends =
            line.is_empty() || line == "stack backtrace:" || line.starts_with("note: run with");
        let starts = line.starts_with("thread '") && line.contains(" panicked at ");
        is_in_panic = starts || is_in_panic && !ends;
        is_in_panic
    };
    output.filter(is_message).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_messages_of_panics_are_repeated() {
        let first = "thread 'a' (7) panicked at a.rs:1:5:\nassertion failed\n  left: 1\n right: 2";
        let second = "thread 'b' (8) panicked at b.rs:2:5:\ngave up";
        let output = format!(
            "test a ... FAILED\n\n---- a stdout ----\n\n{first}\nstack backtrace:\n   0: a\n\n\
             {second}\nnote: run with `RUST_BACKTRACE=1`\n\nfailures:\n    a\n"
        );
        let repeated = panics(output.lines().map(String::from)).join("\n");
        assert_eq!(repeated, format!("{first}\n{second}"));
    }
}
