//! `tagfrag backup`, `restore` and `repair`.

use std::path::{Path, PathBuf};

use super::{CliError, print_line};
use crate::data_folder::{self, DataFolder, RepairReport, RepairedDatabase};

#[derive(Debug, clap::Args)]
pub(super) struct DataDirArg {
    /// The gateway's data folder [default: tagfrag in the platform's data folder]
    #[arg(long, env = "TAGFRAG_DATA_DIR", value_name = "DIR", global = true)]
    data_dir: Option<PathBuf>,
}

impl DataDirArg {
    pub(super) fn create(&self) -> Result<PathBuf, CliError> {
        Ok(data_folder::create(self.data_dir.as_deref())?)
    }

    /// The folder's path, whether or not it exists.
    pub(super) fn locate(&self) -> Option<PathBuf> {
        data_folder::locate(self.data_dir.as_deref()).ok()
    }

    pub(super) fn find(&self) -> Result<PathBuf, CliError> {
        Ok(data_folder::find(self.data_dir.as_deref())?)
    }

    pub(super) fn backup(&self, file: &Path, project: Option<&Path>) -> Result<(), CliError> {
        let folder = self.find()?;
        let taken = data_folder::backup(&folder, project, file)?;
        let kib = taken.bytes.div_ceil(1024);
        let project = match taken.project {
            Some(gone) if taken.lacks_project => {
                eprintln!(
                    "The project is no longer in {}, so this backup lacks it. Give its new \
                     folder with --project.",
                    gone.display()
                );
                String::new()
            }
            Some(project) => format!(" and the project in {}", project.display()),
            None => String::new(),
        };
        print_line(&format!(
            "Copied {}{project} to {}, {kib} KiB.",
            folder.display(),
            file.display()
        ));
        Ok(())
    }

    pub(super) fn restore(&self, file: &Path, project: Option<&Path>) -> Result<(), CliError> {
        let folder = DataFolder::lock(self.data_dir.as_deref())?;
        let restored = folder.restore(file, project)?;
        print_line(&format!(
            "Restored {} to {}.",
            file.display(),
            folder.path.display()
        ));
        print_originals(restored.originals);
        match restored.project {
            Some(project) => print_line(&format!(
                "The project is in {0}; serve it with --project {0}",
                project.display()
            )),
            None => print_line("The backup has no project, so no project was changed."),
        }
        if let Some(folder) = restored.project_originals {
            print_line(&format!(
                "The project's files that differed from the backup's are in {}.",
                folder.display()
            ));
        }
        Ok(())
    }

    pub(super) fn repair(&self) -> Result<(), CliError> {
        let folder = self.find()?;
        let RepairReport {
            repaired,
            originals,
        } = DataFolder::lock(Some(&folder))?.repair()?;
        if repaired.is_empty() {
            print_line(&format!(
                "The databases in {} are not damaged.",
                folder.display()
            ));
        }
        for RepairedDatabase { file, tables } in repaired {
            print_line(&format!("{file} was damaged. These rows were recovered:"));
            let has_lost = |name| tables.iter().any(|it| it.name == name && !it.is_complete);
            let lost_users = has_lost("users");
            let orphans_saves = lost_users || has_lost("credentials") || has_lost("guests");
            for table in tables {
                let rest = if table.is_complete {
                    "none lost"
                } else {
                    "the rest is lost"
                };
                print_line(&format!("  {}: {}, {rest}", table.name, table.final_rows));
            }
            if orphans_saves {
                print_line(
                    "The next start will delete the saves of the users, tokens and guests \
                     that were lost.",
                );
            }
            if lost_users {
                print_line(
                    "See `tagfrag user list`; if no admin is left, add one with `tagfrag user add`.",
                );
            }
        }
        print_originals(originals);
        Ok(())
    }
}

fn print_originals(originals: Option<PathBuf>) {
    if let Some(folder) = originals {
        print_line(&format!(
            "The earlier files are in {}. Delete that folder when you have checked the result.",
            folder.display()
        ));
    }
}
