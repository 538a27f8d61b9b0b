//! The files and subfolders that a gateway keeps in its data folder.

use tagfrag_access::accounts;
use tagfrag_base::database::Schema;
use tagfrag_games::{matches, recordings, saves};

/// The databases, in the order in which a backup copies them. Accounts come last, so that the copy
/// has every account that the other databases refer to.
pub(super) const DATABASES: [&Schema; 4] = [
    &tagfrag_historian::SCHEMA,
    &recordings::SCHEMA,
    &saves::SCHEMA,
    &accounts::SCHEMA,
];

pub(super) const LOCK_FILE: &str = "gateway.lock";
/// The file that holds the path of the project's folder.
pub(super) const PATH_FILE: &str = "project-path";

/// The subfolders that cannot be recreated: game data, the plant maps that recordings need, and the OPC UA
/// keys and trusted certificates.
pub(super) const SUBFOLDERS: [&str; 3] = ["wads", "maps", "opcua"];

/// Whether the gateway itself creates a file or folder with this name in a data folder.
pub(super) fn is_data_folder_entry(name: &str) -> bool {
    // The running matches are in no backup, because they would be long over at a restore.
    let mut databases = DATABASES.into_iter().chain([&matches::SCHEMA]);
    databases.any(|schema| is_file_of(schema, name))
        || SUBFOLDERS.contains(&name)
        || ["cache", LOCK_FILE, PATH_FILE, "history.id", "history.spare"].contains(&name)
}

/// Whether `name` is a database, one of SQLite's files beside it, or a damaged one that was set aside.
fn is_file_of(schema: &Schema, name: &str) -> bool {
    let rest = name.strip_prefix(schema.file.trim_end_matches(".db"));
    let extension = rest.map(|rest| rest.strip_prefix(".damaged").unwrap_or(rest));
    matches!(
        extension,
        Some(".db" | ".db-wal" | ".db-shm" | ".db-journal")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_gateways_own_files_are_left_out_of_a_project() {
        for own in [
            "matches.db",
            "matches.damaged.db-wal",
            "recordings.db-shm",
            "history.id",
        ] {
            assert!(is_data_folder_entry(own), "{own}");
        }
        for users in ["recordings.toml", "history.toml", "matches", "project.toml"] {
            assert!(!is_data_folder_entry(users), "{users}");
        }
    }
}
