//! Maps a position back to the user's file and line.
//!
//! A project is put together from several files, and from many copies of its templates. Each file and
//! each copy gets a range of positions of its own, so one number tells where a value came from.

use std::ops::Range;
use std::path::{Path, PathBuf};

/// The texts that a project was made from.
#[derive(Default)]
pub struct Sources {
    /// Each source with its first position, in order.
    parts: Vec<(usize, Source)>,
    end: usize,
}

enum Source {
    File(SourceFile),
    /// A copy of the positions from `original` on, made for the instance at the position `instance`.
    Copy {
        original: usize,
        instance: usize,
    },
}

struct SourceFile {
    path: PathBuf,
    text: String,
    line_starts: Vec<usize>,
}

impl Sources {
    /// Adds a file, and returns the position of its first byte.
    pub fn add_file(&mut self, path: &Path, text: String) -> usize {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let (length, line_starts) = (text.len(), [0].into_iter().chain(breaks).collect());
        let path = path.to_owned();
        self.add(
            length,
            Source::File(SourceFile {
                path,
                text,
                line_starts,
            }),
        )
    }

    /// Adds a copy of a template for the instance at the position `instance`, and returns the position
    /// that stands for the template's first.
    pub fn add_copy(&mut self, template: Range<usize>, instance: usize) -> usize {
        let original = template.start;
        self.add(template.len(), Source::Copy { original, instance })
    }

    fn add(&mut self, length: usize, source: Source) -> usize {
        let start = self.end;
        self.parts.push((start, source));
        self.end += length + 1;
        start
    }

    fn part(&self, position: usize) -> (usize, &Source) {
        let index = self.parts.partition_point(|(start, _)| *start <= position) - 1;
        let (start, source) = &self.parts[index];
        (position - start, source)
    }

    /// The position in a file that `position` stands for, and that of its instance if it is in a copy.
    pub(super) fn resolve(&self, position: usize) -> (usize, Option<usize>) {
        match self.part(position) {
            (offset, Source::Copy { original, instance }) => (original + offset, Some(*instance)),
            _ => (position, None),
        }
    }

    /// The file, the number of the line counted from 1, and that line's text.
    pub(super) fn line(&self, position: usize) -> (&Path, usize, &str) {
        match self.part(position) {
            (offset, Source::Copy { original, .. }) => self.line(original + offset),
            (offset, Source::File(file)) => {
                let number = file.line_starts.partition_point(|&start| start <= offset);
                let text = file.text[file.line_starts[number - 1]..].lines().next();
                (&file.path, number, text.unwrap_or_default())
            }
        }
    }

    /// A position as `file:line`.
    pub fn place(&self, position: usize) -> String {
        let (file, line, _) = self.line(position);
        format!("{}:{line}", file.display())
    }
}
