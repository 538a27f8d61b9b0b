//! Signing in and out.

use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::throttle::Throttle;
use super::{Access, Caller, Identity};
use crate::accounts::{User, password};
use crate::refusal::{Code, Refusal};
use crate::secret::{self, Digest, Secret};

/// Each takes a core and 19 MiB.
const MAX_HASHING: usize = 2;
const MAX_WAITING: usize = 128;

/// Why a login failed.
#[derive(Debug)]
pub enum LoginError {
    /// There were too many failures. The next try is allowed in this many seconds.
    Throttled(u64),
    /// Any other cause.
    Refused(Refusal),
}

impl<E: Into<Refusal>> From<E> for LoginError {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}

/// What stands between a guess and its answer.
pub(super) struct Gate {
    by_address: Mutex<Throttle<IpAddr>>,
    /// Names are hashed, which bounds their size and hides a password typed in the wrong field.
    by_name: Mutex<Throttle<Digest>>,
    waiting: Semaphore,
    hashing: Arc<Semaphore>,
}

impl Gate {
    pub(super) fn new() -> Self {
        Self {
            by_address: Mutex::new(Throttle::new(20, 3_000)),
            by_name: Mutex::new(Throttle::new(5, 12_000)),
            waiting: Semaphore::new(MAX_WAITING),
            hashing: Arc::new(Semaphore::new(MAX_HASHING)),
        }
    }

    fn admit(&self, (address, name): &(IpAddr, Digest), now: i64) -> Result<(), LoginError> {
        let wait = self.by_address.lock().wait(address, now);
        match wait.max(self.by_name.lock().wait(name, now)).unsigned_abs() {
            0 => Ok(()),
            wait => Err(LoginError::Throttled(wait.div_ceil(1000))),
        }
    }

    fn fail(&self, (address, name): (IpAddr, Digest), now: i64) {
        self.by_address.lock().fail(address, now);
        self.by_name.lock().fail(name, now);
    }
}

/// One IPv6 machine can choose among all the addresses of its /64.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

impl Access {
    /// Starts a login, and returns its secret and its user.
    pub async fn login(
        self: &Arc<Self>,
        from: IpAddr,
        name: String,
        password: String,
    ) -> Result<(Secret, User), LoginError> {
        if name.len().max(password.len()) > password::MAX_BYTES {
            let most = password::MAX_BYTES;
            let detail = format!("No name or password is over {most} bytes; check what was sent.");
            return Err(Code::TooLarge.because(detail).into());
        }
        let keys = (network(from), secret::digest(&name.to_ascii_lowercase()));
        self.gate.admit(&keys, self.now())?;
        let busy = || Code::Full.because(format!("{MAX_WAITING} logins are waiting; try again."));
        let _place = self.gate.waiting.try_acquire().map_err(|_| busy())?;
        let turn = self.gate.hashing.clone().acquire_owned().await;
        let turn = turn.map_err(|_| busy())?;
        // The turn and the counting go with the work, so that hanging up escapes neither.
        self.off_thread(move |access| {
            let _turn = turn;
            // Asked again, since the guesses that were ahead in the queue have been counted now.
            access.gate.admit(&keys, access.now())?;
            access.verify(&name, &password)?.ok_or_else(|| {
                access.gate.fail(keys, access.now());
                tracing::warn!("A login from {from} failed.");
                let detail = "The user name or the password is wrong; check both and try again.";
                Code::BadLogin.because(detail).into()
            })
        })
        .await
    }

    fn verify(&self, name: &str, password: &str) -> Result<Option<(Secret, User)>, Refusal> {
        let found = self.reader.lock().user(name)?;
        let is_right = password::verify(password, found.as_ref().map(|(_, hash)| hash.as_str()));
        let Some((user, hash)) = found.filter(|_| is_right) else {
            return Ok(None);
        };
        let secret = self.writer.lock().add_login(user.id, &hash, self.now())?;
        Ok(secret.map(|secret| (secret, user)))
    }

    /// Ends the caller's login, and with it its sockets and tickets. The user's others go on.
    pub async fn logout(self: &Arc<Self>, caller: &Caller) -> Result<(), Refusal> {
        if let Identity::Token(_) = caller.identity() {
            let detail = "An API token is not a login; end it with `tagfrag token revoke`.";
            return Err(Code::BadRequest.because(detail));
        }
        let Some(id) = caller.credential.as_ref().map(|login| login.id) else {
            return Ok(());
        };
        self.off_thread(move |access| Ok(access.writer.lock().remove_login(id)?))
            .await
    }
}
