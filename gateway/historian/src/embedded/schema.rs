//! The embedded store's file name, migrations and recovery statements.

use std::time::Duration;

use tagfrag_base::database::Schema;

/// The schema of `history.db`.
pub const SCHEMA: Schema = Schema {
    file: "history.db",
    migrations: &[
        include_str!("migrations/001_history.sql"),
        include_str!("migrations/002_forwarding.sql"),
        include_str!("migrations/003_feed.sql"),
        include_str!("migrations/004_retention.sql"),
        include_str!("migrations/005_space.sql"),
        include_str!("migrations/006_shortened.sql"),
        include_str!("migrations/007_blocks.sql"),
    ],
    rescue_from_index: Some([
        "SELECT id, key FROM tags INDEXED BY sqlite_autoindex_tags_1 WHERE key > ''",
        "INSERT INTO tags (id, key, path) VALUES (?1, ?2, ?2)",
    ]),
    after_salvage: include_str!("after_salvage.sql"),
};

/// How long to wait for another program that has the file locked.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(1);
