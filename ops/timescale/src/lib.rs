//! A real database for one test. The first use on a machine builds it.
//!
//! A test that uses this has `timescale` in its name or its module's, so that `ops/test` can leave
//! it out where no database can be had.

mod family;
mod tls;

use std::path::PathBuf;
use std::sync::LazyLock;

pub use postgres;
use rustix::process::Signal;
use tagfrag_ops::Cache;
use tagfrag_ops::timescale::{Cluster, Flavour, Installation, Server};
use tempfile::TempDir;

static INSTALLATION: LazyLock<Installation> =
    LazyLock::new(|| or_fail(Cache::of_user().and_then(|cache| Installation::obtain(&cache))));

/// A server on a loopback port, with an empty database and production's `fsync`. It ends when
/// this is dropped or the process dies.
pub struct Database {
    cluster: Cluster,
    server: Option<Server>,
    folder: TempDir,
}

impl Database {
    /// TimescaleDB. The extension is loaded, but not yet created.
    pub fn start() -> Self {
        Self::create(Flavour::Timescale).started()
    }

    /// PostgreSQL, where the extension is not available.
    pub fn plain() -> Self {
        Self::create(Flavour::Plain).started()
    }

    /// TimescaleDB that takes only TLS, and the PEM file of the authority that signed its
    /// certificate. That names 127.0.0.1 and nothing else, so `localhost` is a wrong name.
    pub fn with_tls() -> (Self, PathBuf) {
        let database = Self::create(Flavour::Timescale);
        let authority = tls::require(&database.cluster);
        or_fail(INSTALLATION.account.take(database.folder.path()));
        (database.started(), authority)
    }

    /// `postgresql://tagfrag:PASSWORD@127.0.0.1:PORT/tagfrag`, a superuser's, with no parameters.
    pub fn url(&self) -> String {
        self.cluster.url()
    }

    /// A new connection. It blocks, so an async test needs a thread for it.
    pub fn sql(&self) -> postgres::Client {
        let mut config: postgres::Config = self.url().parse().unwrap();
        if tls::is_required(&self.cluster.data()) {
            config.user(tls::EXEMPT_USER);
        }
        config.connect(postgres::NoTls).unwrap()
    }

    /// `kill -9` of every process of the server.
    pub fn kill(&mut self) {
        let mut server = self.server.take().expect("the database is running");
        server.keeper.kill().unwrap();
        server.keeper.wait().unwrap();
        family::kill(server.postmaster.id());
        server.postmaster.wait().unwrap();
    }

    /// Stops every process where it is: connections stay open, and nothing answers.
    pub fn freeze(&self) {
        family::freeze(self.postmaster());
    }

    /// Lets a frozen server go on.
    pub fn thaw(&self) {
        family::signal(self.postmaster(), Signal::CONT);
    }

    /// Starts a killed server at the same address, and waits until it has recovered.
    pub fn start_again(&mut self) {
        assert!(self.server.is_none(), "the database is still running");
        self.server = Some(or_fail(self.cluster.start()));
    }

    fn create(flavour: Flavour) -> Self {
        let mut folder = tempfile::Builder::new();
        let folder = folder.prefix("tagfrag-timescale-");
        let folder = folder.tempdir_in(INSTALLATION.account.temp_dir()).unwrap();
        Self {
            cluster: or_fail(Cluster::open(&INSTALLATION, flavour, folder.path())).temporary(),
            server: None,
            folder,
        }
    }

    fn started(mut self) -> Self {
        self.start_again();
        self
    }

    fn postmaster(&self) -> u32 {
        let server = self.server.as_ref().expect("the database is running");
        server.postmaster.id()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some(mut server) = self.server.take() {
            family::signal(server.postmaster.id(), Signal::CONT);
            drop(server.lifeline);
            let _ = server.keeper.wait();
            let _ = server.postmaster.wait();
        }
    }
}

fn or_fail<T>(result: tagfrag_ops::Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

#[cfg(test)]
mod timescale_tests;
