//! `tagfrag serve`: starts the gateway's parts in order, and stops them in reverse order.

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tagfrag_access::Access;
use tagfrag_access::accounts::{self, Accounts, FIRST_USER};
use tagfrag_base::clock;
use tagfrag_base::database::OpenError;
use tagfrag_core::devices::Installation;
use tagfrag_games::matches::{self, MatchStore};
use tagfrag_games::recordings::{self, RecordingStore};
use tagfrag_games::saves::{self, Saves};
use tagfrag_historian::Historian;
use tagfrag_project::{Project, ProjectWatcher};
use tokio::net::TcpListener;

use super::log_writer::LogWriter;
use super::logging::Logging;
use super::{CliError, ServeArgs, print_line, wads};
use crate::data_folder::DataFolder;
use crate::gateway::Gateway;
use crate::http;

/// The time limit for a shutdown. It is shorter than the time that the systemd unit and the
/// container allow.
const STOP_LIMIT: Duration = Duration::from_secs(18);
/// How long a shutdown waits for the recordings to be stored.
const FLUSH_LIMIT: Duration = Duration::from_secs(2);

pub(super) fn run(settings: &ServeArgs) -> ExitCode {
    settings.logging.start();
    let runtime = tokio::runtime::Runtime::new().map_err(CliError::System);
    let result = runtime.and_then(|runtime| {
        let result = runtime.block_on(serve(settings));
        // Do not wait for a history query that is still running, because its client is gone.
        runtime.shutdown_background();
        result
    });
    let result = result.inspect_err(|failure| settings.logging.log_failure(failure));
    LogWriter::flush_queue();
    result.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn serve(settings: &ServeArgs) -> Result<(), CliError> {
    let stop = stop_signal().map_err(CliError::System)?;
    let watcher = settings.project.as_deref().map(ProjectWatcher::new);
    let project = match &settings.project {
        Some(folder) => Project::load(folder)?,
        None => Project::demo(&tagfrag_assets::VERIFY_PROJECT)?,
    };
    let remote = settings.remote()?;
    let tls = settings.tls()?;
    let data = DataFolder::lock(settings.data_dir.as_deref())?;
    tagfrag_historian::remove_spare_file(&data.file(&tagfrag_historian::SCHEMA));
    let emptied: Vec<_> = data.empty_databases().collect();
    let wads = wads::open(&data.path)?;
    // Bind before the historian opens, so that a failed start leaves no trace in history.
    let listener = TcpListener::bind(settings.listen).await;
    let listener = listener.map_err(|error| match error.kind() {
        io::ErrorKind::AddrInUse => CliError::AddressInUse(settings.listen),
        _ => CliError::Listen(settings.listen, error),
    })?;
    let address = listener.local_addr().map_err(CliError::System)?;
    let udp = settings.udp.bind().await?;
    let datagrams = settings.datagrams.bind(address)?;
    let name = settings.gateway_name();
    let site = Installation {
        name: name.clone(),
        data: data.path.clone(),
    };
    let protocols = settings.protocols.prepare(site).await?;
    let accounts = data.file(&accounts::SCHEMA);
    let policy = settings.policy(project.model.anonymous_role, project.model.rights.clone());
    let access = Access::open(policy, &accounts, clock::now)?;
    let saves = Saves::open(&data.file(&saves::SCHEMA), settings.save_quota_mib)?;
    let saves = saves.with_total(settings.save_total_mib);
    let match_store = open_match_store(&data.file(&matches::SCHEMA))?;
    let recording_store = RecordingStore::open(&data.file(&recordings::SCHEMA))?;
    let historian = Historian::open(
        &data.file(&tagfrag_historian::SCHEMA),
        &name,
        project.model.retention,
        remote,
    )?;

    let (folder, role) = (data.path.display(), access.anonymous().role());
    let version = env!("CARGO_PKG_VERSION");
    tracing::info!(version, gateway = name, data_dir = %folder, anonymous_role = %role, "Starting.");
    if let Some(notice) = access.role_notice(&access.anonymous()) {
        tracing::warn!("{notice}");
    }
    for file in emptied {
        let file = file.display();
        tracing::warn!(
            "{file} was empty, so a new database was created. If it had data, restore a backup."
        );
    }
    if let Some(Err(error)) = settings.project.as_ref().map(|it| data.record_project(it)) {
        tracing::warn!("{error} Until then, give `tagfrag backup` the project with --project.");
    }
    create_and_print_first_user(&accounts, &settings.logging)?;
    let gateway = Gateway::new(project, access, historian, wads, saves);
    let gateway = Arc::new(gateway.map_err(CliError::StateNotRestored)?);
    (gateway.recordings)
        .start(recording_store, gateway.historian.clone())
        .map_err(CliError::System)?;
    gateway
        .matches
        .start(match_store)
        .map_err(CliError::System)?;
    if let Some(listener) = datagrams {
        tracing::info!(
            "Hosted matches take datagrams at UDP {}",
            listener.address()
        );
        gateway
            .matches
            .serve_datagrams(listener)
            .map_err(CliError::System)?;
    }
    udp.serve(&gateway.relay);
    let protocols = protocols.serve(&gateway);
    let scheme = if tls.is_some() { "https" } else { "http" };
    LogWriter::flush_queue();
    print_line(&format!("listening on {scheme}://{address}"));

    tokio::spawn(gateway.clone().run_background_tasks());
    tokio::spawn(gateway.relay.clone().run_maintenance());
    if let Some(watcher) = watcher {
        tokio::spawn(gateway.clone().reload_on_edits(watcher));
    }
    let stop = async {
        stop.await;
        tracing::info!("Stopping.");
        spawn_exit_watchdog();
        gateway.shutdown.announce_stop().await;
        gateway.access.keep_tickets_for_restart();
        gateway.relay.keep_seats_for_restart();
    };
    let base = settings.base_path.clone();
    http::serve(
        listener,
        tls,
        gateway.clone(),
        tagfrag_assets::ALL,
        base,
        stop,
    )
    .await;
    tokio::join!(gateway.tags.release_all(), gateway.matches.stop());
    let (_, flushed) = tokio::join!(
        protocols.stop(),
        tokio::time::timeout(FLUSH_LIMIT, gateway.recordings.flush())
    );
    if !matches!(flushed, Ok(Ok(()))) {
        tracing::warn!("The ends of the latest recordings could not be stored.");
    }
    if let Err(error) = gateway.access.save_tickets() {
        tracing::warn!("{error}");
    }
    gateway
        .tags
        .close()
        .await
        .map_err(CliError::HistoryNotSaved)?;
    for error in data.checkpoint() {
        tracing::warn!("{error}");
    }
    tracing::info!("Stopped.");
    Ok(())
}

/// A damaged file is set aside. It has only the running matches, which must not keep the plant's
/// gateway from starting.
fn open_match_store(file: &Path) -> Result<MatchStore, CliError> {
    match MatchStore::open(file) {
        Err(OpenError::Damaged(_, cause)) => {
            tracing::warn!(
                "{} is damaged ({cause}), so the matches in it do not go on.",
                file.display()
            );
            for suffix in ["db", "db-wal", "db-shm"] {
                let _ = std::fs::rename(
                    file.with_extension(suffix),
                    file.with_extension(format!("damaged.{suffix}")),
                );
            }
            Ok(MatchStore::open(file)?)
        }
        store => Ok(store?),
    }
}

/// Starts a thread that ends the process after [`STOP_LIMIT`]. Each step of a shutdown has its own
/// timeout, but a stuck lock or disk has none.
fn spawn_exit_watchdog() {
    let _ = std::thread::Builder::new().spawn(|| {
        std::thread::sleep(STOP_LIMIT);
        tracing::error!(
            "The shutdown took over {STOP_LIMIT:?}, so the last samples may be missing."
        );
        LogWriter::flush_queue();
        std::process::exit(1);
    });
}

/// Creates the first user and prints the password. The password goes to standard error, because
/// programs read the first line of standard output.
fn create_and_print_first_user(accounts: &Path, logging: &Logging) -> Result<(), CliError> {
    if let Some(password) = Accounts::open(accounts)?.create_first_user()? {
        logging.log_always(&format!(
            "Created the user {FIRST_USER} with the password {}\n\
             It is not shown again. To change it: tagfrag user passwd {FIRST_USER} --password-stdin --data-dir {:?}",
            password.reveal(),
            accounts.parent().unwrap_or(accounts)
        ));
    }
    Ok(())
}

/// Returns a future that completes on a signal to stop. Signals are caught from this call onwards,
/// so that one during start-up is not lost.
#[cfg(unix)]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use std::io::IsTerminal;

    use tokio::signal::unix::{SignalKind, signal};

    // With a handler installed, a write past the file size limit fails instead of ending the
    // process.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    // SIGHUP stops the gateway only if it has a terminal. Under `nohup`, or when a certificate
    // renewal hook sends it, the signal is ignored.
    let mut hang_up = signal(SignalKind::hangup())?;
    let has_terminal = io::stdout().is_terminal() || io::stderr().is_terminal();
    Ok(async move {
        tokio::select! {
            _ = hang_up.recv(), if has_terminal => {}
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
