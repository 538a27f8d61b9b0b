//! Makes a cluster insist on TLS, with a certificate from an authority of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tagfrag_ops::timescale::Cluster;

/// A second superuser, with which a test looks into the database without TLS.
pub const EXEMPT_USER: &str = "inspector";

const AUTHORITY: &str = "authority.crt";

/// Returns the authority's certificate.
pub fn require(cluster: &Cluster) -> PathBuf {
    let config: postgres::Config = cluster.url().parse().unwrap();
    let password = String::from_utf8_lossy(config.get_password().unwrap());
    let create = format!("CREATE USER {EXEMPT_USER} SUPERUSER PASSWORD '{password}'");
    crate::or_fail(cluster.execute_offline(&create));

    let data = &cluster.data();
    certify(
        data,
        "authority",
        "-addext basicConstraints=critical,CA:TRUE",
    );
    certify(
        data,
        "server",
        "-CA authority.crt -CAkey authority.key -addext subjectAltName=IP:127.0.0.1 \
         -addext basicConstraints=CA:FALSE",
    );
    let rules = format!(
        "hostssl all all 127.0.0.1/32 scram-sha-256\n\
         host all {EXEMPT_USER} 127.0.0.1/32 scram-sha-256\n"
    );
    fs::write(data.join("pg_hba.conf"), rules).unwrap();
    fs::write(data.join("postgresql.auto.conf"), "ssl = on\n").unwrap();
    data.join(AUTHORITY)
}

pub fn is_required(data: &Path) -> bool {
    data.join(AUTHORITY).exists()
}

fn certify(folder: &Path, name: &str, options: &str) {
    let arguments = format!(
        "req -x509 -config /dev/null -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
         -subj /CN={name} -keyout {name}.key -out {name}.crt {options}"
    );
    let mut openssl = Command::new("openssl");
    let ended = openssl
        .args(arguments.split(' '))
        .current_dir(folder)
        .output();
    let ended = ended.expect("openssl is missing; install OpenSSL 3");
    let complaint = String::from_utf8_lossy(&ended.stderr);
    assert!(ended.status.success(), "{complaint}");
}
