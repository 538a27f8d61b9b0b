//! Writes a replay's output files so that each appears whole or not at all.
//!
//! Each output is first written to an unnamed temporary file, so an interrupted replay leaves
//! nothing behind.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{ReplayError, ReplayRequest};

pub(super) struct Output {
    /// The path as the user wrote it, for messages.
    name: PathBuf,
    /// The absolute path, with symbolic links resolved.
    target: PathBuf,
    folder: PathBuf,
    pub temp_file: File,
}

pub(super) struct Outputs {
    pub statdump: Option<Output>,
    pub csv: Option<Output>,
    pub screenshot: Option<Output>,
    pub lmp: Option<Output>,
}

impl Outputs {
    /// Checks that each output can be written, so that a mistake is reported before a long demo is
    /// played.
    pub fn prepare(request: &ReplayRequest, inputs: &[PathBuf]) -> Result<Self, ReplayError> {
        let mut taken: Vec<PathBuf> = inputs.iter().flat_map(|path| path.canonicalize()).collect();
        let mut prepare = |name: Option<&PathBuf>, flag| {
            name.map(|name| Output::new(name, flag, &mut taken))
                .transpose()
        };
        Ok(Self {
            statdump: prepare(request.statdump.as_ref(), "--statdump")?,
            csv: prepare(request.csv.as_ref(), "--csv")?,
            screenshot: prepare(request.screenshot.as_ref().map(|s| &s.0), "--screenshot")?,
            lmp: prepare(request.lmp.as_ref(), "--lmp")?,
        })
    }

    /// Syncs every output to the disk, and only then renames each to its final name.
    pub fn publish(self) -> Result<(), ReplayError> {
        let mut staged = Vec::new();
        for output in [self.statdump, self.csv, self.screenshot, self.lmp]
            .into_iter()
            .flatten()
        {
            staged.push((output.stage().map_err(|e| output.failed(e))?, output));
        }
        for (file, output) in staged {
            (file.persist(&output.target)).map_err(|e| output.failed(e.error))?;
        }
        Ok(())
    }
}

/// Canonicalises a path whose last component need not exist.
fn resolve(name: &Path) -> io::Result<PathBuf> {
    name.canonicalize().or_else(|error| {
        let whole = std::path::absolute(name)?;
        let (folder, file) = whole.parent().zip(whole.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(file))
    })
}

impl Output {
    fn new(name: &Path, flag: &'static str, taken: &mut Vec<PathBuf>) -> Result<Self, ReplayError> {
        // Renaming over a device or a pipe would replace it, and `-` conventionally means standard
        // output.
        if name == Path::new("-") || name.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(ReplayError::NotAFile(name.into(), flag));
        }
        let failed = |error| ReplayError::WriteFile(name.into(), error);
        let target = resolve(name).map_err(failed)?;
        if taken.contains(&target) {
            return Err(ReplayError::Overwrites(name.into(), flag));
        }
        taken.push(target.clone());
        let folder = target.with_file_name("");
        Ok(Self {
            name: name.into(),
            temp_file: tempfile::tempfile_in(&folder).map_err(failed)?,
            target,
            folder,
        })
    }

    pub fn failed(&self, error: impl Into<io::Error>) -> ReplayError {
        ReplayError::WriteFile(self.name.clone(), error.into())
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), ReplayError> {
        (&self.temp_file)
            .write_all(bytes)
            .map_err(|e| self.failed(e))
    }

    fn stage(&self) -> io::Result<NamedTempFile> {
        // The file is created in the ordinary way, so that it gets the usual permissions and not a
        // temporary file's private ones.
        let create = |path: &Path| File::create_new(path);
        let mut staged = tempfile::Builder::new().make_in(&self.folder, create)?;
        let mut temp_file = &self.temp_file;
        temp_file.rewind()?;
        io::copy(&mut temp_file, staged.as_file_mut())?;
        staged.as_file().sync_all()?;
        Ok(staged)
    }
}
