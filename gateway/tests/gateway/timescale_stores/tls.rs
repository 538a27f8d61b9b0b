//! `sslmode`, against a server that takes only TLS and one that has none.

use tagfrag_timescale::Database;

use super::Rig;
use crate::support::assert_says;

/// Empty if it links.
fn fault(url: &str) -> String {
    let settled =
        Rig::at(url, "one").until(url, |status| status.linked || !status.last_error.is_empty());
    settled.last_error
}

#[test]
fn each_mode_checks_what_it_promises() {
    let (database, authority) = Database::with_tls();
    let (other, stranger) = Database::with_tls();
    let (url, ours, theirs) = (database.url(), authority.display(), stranger.display());
    let misnamed = url.replace("127.0.0.1", "localhost");
    for url in [
        url.clone(),
        format!("{url}?sslmode=require"),
        format!("{url}?sslmode=verify-full&sslrootcert={ours}"),
        format!("{misnamed}?hostaddr=127.0.0.1&sslmode=verify-ca&sslrootcert={ours}"),
    ] {
        assert_eq!(fault(&url), "", "{url}");
    }
    for url in [
        format!("{url}?sslmode=verify-full&sslrootcert={theirs}"),
        format!("{url}?sslmode=require&sslrootcert={theirs}"),
        format!("{misnamed}?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert={ours}"),
    ] {
        assert_says(&fault(&url), "check sslrootcert");
    }
    assert_says(&fault(&format!("{url}?sslmode=disable")), "pg_hba.conf");
    drop(other);
}

#[test]
fn a_server_without_tls_and_a_wrong_password_are_explained() {
    let database = Database::plain();
    let url = database.url();
    assert_says(&fault(&format!("{url}?sslmode=require")), "sslmode");
    let wrong = fault(&url.replacen('@', "hunter2@", 1));
    assert!(
        wrong.contains("password") && !wrong.contains("hunter2"),
        "{wrong}"
    );
}
