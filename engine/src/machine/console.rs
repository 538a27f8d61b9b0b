//! What the engine prints.

use std::collections::VecDeque;

/// Unread lines beyond this many push out the oldest.
const MAX_LINES: usize = 200;
/// Longer lines are cut.
const MAX_LINE_BYTES: usize = 300;
/// How many of its last lines on standard error make up a failed engine's message.
const COMPLAINT_LINES: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Output,
    Error,
}

#[derive(Default)]
pub(super) struct Console {
    unfinished: [Vec<u8>; 2],
    lines: VecDeque<String>,
    complaint: VecDeque<String>,
}

impl Console {
    pub fn write(&mut self, stream: Stream, bytes: &[u8]) {
        for &byte in bytes {
            let line = &mut self.unfinished[stream as usize];
            if byte == b'\n' {
                self.finish_line(stream);
            } else if line.len() < MAX_LINE_BYTES && !byte.is_ascii_control() {
                line.push(byte);
            }
        }
    }

    /// Warnings from earlier steps are no part of a later failure.
    pub fn begin_step(&mut self) {
        self.complaint.clear();
    }

    pub fn take_lines(&mut self) -> Vec<String> {
        std::iter::from_fn(|| self.lines.pop_front()).collect()
    }

    /// Why the engine exited, in its own words.
    pub fn complaint(&mut self) -> String {
        self.finish_line(Stream::Error);
        if self.complaint.is_empty() {
            // A few exits print their reason on standard output, and do not end the line.
            self.unfinished
                .swap(Stream::Output as usize, Stream::Error as usize);
            self.finish_line(Stream::Error);
        }
        if self.complaint.is_empty() {
            return "The engine stopped without saying why.".into();
        }
        let lines: Vec<&str> = self.complaint.iter().map(String::as_str).collect();
        lines.join(" ")
    }

    fn finish_line(&mut self, stream: Stream) {
        let bytes = std::mem::take(&mut self.unfinished[stream as usize]);
        let line = String::from_utf8_lossy(bytes.trim_ascii()).into_owned();
        if line.is_empty() {
            return;
        }
        if matches!(stream, Stream::Error) {
            push_bounded(&mut self.complaint, line.clone(), COMPLAINT_LINES);
        }
        push_bounded(&mut self.lines, line, MAX_LINES);
    }
}

fn push_bounded(lines: &mut VecDeque<String>, line: String, limit: usize) {
    if lines.len() == limit {
        lines.pop_front();
    }
    lines.push_back(line);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_is_this_steps_standard_error() {
        let mut console = Console::default();
        console.write(Stream::Error, b"old warning\n");
        console.begin_step();
        console.write(Stream::Output, b"R_Init: [..\x08");
        console.write(Stream::Error, b"No such\n  lump\n\n");
        console.write(Stream::Output, b"]\n");
        assert_eq!(console.complaint(), "No such lump");
        assert_eq!(
            console.take_lines(),
            ["old warning", "No such", "lump", "R_Init: [..]"]
        );
    }

    #[test]
    fn a_flood_is_bounded() {
        let mut console = Console::default();
        let line = format!("{}\n", "x".repeat(1000));
        console.write(Stream::Output, line.repeat(1000).as_bytes());
        let lines = console.take_lines();
        assert_eq!((lines.len(), lines[0].len()), (MAX_LINES, MAX_LINE_BYTES));
    }
}
