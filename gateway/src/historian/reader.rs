//! Puts a question to the stores.

use std::path::PathBuf;

use super::embedded::Snapshot;
use super::error::Result;
use super::journal::{Entry, JournalQuery};
use super::series::Source;
use super::status::EMBEDDED;
use crate::tags::TagPath;

/// What a query found, and how far to trust it.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer<T> {
    /// The answer itself.
    pub found: T,
    /// The store that gave it: `embedded`, `TimescaleDB` or `PostgreSQL`.
    pub source: &'static str,
    /// False if the database could not be asked, and may hold a part of the range that the
    /// embedded store does not.
    pub complete: bool,
}

pub(super) struct Reader {
    pub file: PathBuf,
}

impl Reader {
    pub(super) fn series<T>(
        &self,
        paths: &[TagPath],
        _from: i64,
        run: impl Fn(String, &dyn Source) -> Result<T>,
    ) -> Result<Answer<Vec<Option<T>>>> {
        let local = Snapshot::open(&self.file)?;
        let one = |path| {
            local
                .find(path)?
                .map(|(path, series)| run(path, &series))
                .transpose()
        };
        Ok(Answer {
            found: paths.iter().map(one).collect::<Result<_>>()?,
            source: EMBEDDED,
            complete: true,
        })
    }

    pub(super) fn journal(&self, query: &JournalQuery) -> Result<Answer<Vec<Entry>>> {
        let found = query.entries(Snapshot::open(&self.file)?.journal(query, 0)?);
        Ok(Answer {
            found,
            source: EMBEDDED,
            complete: true,
        })
    }
}
