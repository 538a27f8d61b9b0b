//! What is wrong with a project, and where.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use toml::Spanned;

/// The rest are counted, since one slip can cause thousands.
const MAX_SHOWN: usize = 20;

/// Why a project cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    /// A file cannot be used at all.
    #[error("{0}: {1}.")]
    File(PathBuf, String),
    /// Faults in `project.toml`, each as `file:line: cause`.
    #[error("{}", .0.join("\n"))]
    Faults(Vec<String>),
}

fn show(file: &Path, line: usize, cause: impl Display) -> String {
    format!("{}:{line}: {cause}", file.display())
}

pub(super) fn one(file: &Path, line: usize, cause: &str) -> ProjectError {
    ProjectError::Faults(vec![show(file, line, cause)])
}

/// Collects faults, so that one run reports them all.
pub(super) struct Faults<'a> {
    file: &'a Path,
    text: &'a str,
    /// Each with its offset in the text.
    found: Vec<(usize, String)>,
}

impl<'a> Faults<'a> {
    pub(super) fn new(file: &'a Path, text: &'a str) -> Self {
        let found = Vec::new();
        Self { file, text, found }
    }

    /// What the file's own file names are relative to.
    pub(super) fn folder(&self) -> &'a Path {
        self.file.parent().unwrap_or(self.file)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub(super) fn line(&self, offset: usize) -> usize {
        let before = self.text.bytes().take(offset);
        before.filter(|&byte| byte == b'\n').count() + 1
    }

    pub(super) fn add<T>(&mut self, at: &Spanned<T>, cause: impl Display) {
        self.found.push((at.span().start, cause.to_string()));
    }

    /// The value of `result`, or else a fault at `at`.
    pub(super) fn check<T, V>(
        &mut self,
        at: &Spanned<T>,
        result: Result<V, impl Display>,
    ) -> Option<V> {
        result.map_err(|cause| self.add(at, cause)).ok()
    }

    /// The number, if it was given and is from 1 to `most`.
    pub(super) fn within(
        &mut self,
        key: &str,
        number: Option<Spanned<i64>>,
        most: i64,
    ) -> Option<i64> {
        let number = number?;
        let value = Some(*number.get_ref()).filter(|value| (1..=most).contains(value));
        let advice = format!("`{key}` is out of range; use a number from 1 to {most}.");
        self.check(&number, value.ok_or(advice))
    }

    /// The length of time in milliseconds, if one was given and is above zero.
    pub(super) fn duration(&mut self, key: &str, text: Option<Spanned<String>>) -> Option<i64> {
        let text = text?;
        let length = crate::clock::duration(text.get_ref()).filter(|&length| length > 0);
        let advice = format!("`{key}` is not a length of time; write it as \"30d\" or \"12h\".");
        self.check(&text, length.ok_or(advice))
    }

    pub(super) fn syntax(self, error: &toml::de::Error) -> ProjectError {
        let line = self.line(error.span().map_or(0, |span| span.start));
        let source = self.text.lines().nth(line - 1).unwrap_or_default();
        if error.message().contains("unknown field `password`") {
            let cause = "A project holds no secrets; use `password_env` or `password_file`.";
            return one(self.file, line, cause);
        }
        // The fault goes to the log and to a tag, where a password must not.
        let may_be_secret = source.to_lowercase().contains("passw") || source.contains('@');
        let source = match may_be_secret {
            true => "this line".to_owned(),
            false => crate::refusal::quote(source.trim()),
        };
        let message = error.message().trim_end();
        let message = message.replace("expected i64", "expected a whole number");
        let suggestion = crate::suggestion::for_serde(&message);
        let cause = format!("{message}, in {source}.{suggestion}");
        one(self.file, line, &cause)
    }

    pub(super) fn into_result<T>(mut self, value: T) -> Result<T, ProjectError> {
        if self.is_empty() {
            return Ok(value);
        }
        self.found.sort();
        self.found.dedup();
        let shown = self.found.iter().take(MAX_SHOWN);
        let mut lines: Vec<_> = shown
            .map(|(offset, cause)| show(self.file, self.line(*offset), cause))
            .collect();
        if self.found.len() > MAX_SHOWN {
            lines.push(format!("…and {} more.", self.found.len() - MAX_SHOWN));
        }
        Err(ProjectError::Faults(lines))
    }
}
