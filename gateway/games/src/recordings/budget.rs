//! Limits what one caller, and all callers together, may upload and hold in memory.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tagfrag_access::{Caller, SlotOwner};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::rate_limiter::{Rate, RateLimiter};

const MAX_LOGS: usize = 8192;
const MAX_LOGS_OF_A_CALLER: usize = 1024;
const MAX_MIB: usize = 512;
const MAX_MIB_OF_A_CALLER: usize = 128;
/// The burst, of four seconds' worth, holds a day of ordinary play that arrives after an outage.
const UPLOAD_RATE: Rate = Rate {
    frames: 20_000,
    bytes: 2 << 20,
};

/// Whose share a log counts against. This type is stored, so its field names are fixed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Payer {
    /// Callers who are cheap to make more of share a group: all anonymous ones, and all guests of one
    /// issuer.
    pub(super) group: String,
    /// An account, or an anonymous caller's address.
    pub(super) caller: String,
}

impl Payer {
    /// The payer for what `caller` does from `address`.
    pub fn of(caller: &Caller, address: IpAddr) -> Self {
        let (group, caller) = match (SlotOwner::of(caller, address), caller.guest()) {
            (SlotOwner::Address(network), _) => ("anonymous".into(), network.to_string()),
            (SlotOwner::Account(_), Some((guest, _))) => {
                (format!("token:{}", guest.issuer), caller.audit_name())
            }
            (SlotOwner::Account(_), None) => (caller.audit_name(), caller.audit_name()),
        };
        Self { group, caller }
    }
}

#[derive(Default)]
pub(super) struct Budgets(Mutex<Accounts>);

#[derive(Default)]
struct Accounts {
    total: Usage,
    by_payer: HashMap<Payer, (Usage, RateLimiter)>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    logs: usize,
    bytes: usize,
}

/// One log's part of the memory. Dropping it gives that part back.
pub(super) struct Allowance {
    budgets: Arc<Budgets>,
    payer: Payer,
    bytes: usize,
}

impl Budgets {
    /// Makes room for one more log, of this size.
    pub fn allow(self: &Arc<Self>, payer: &Payer, bytes: usize) -> Result<Allowance, ApiError> {
        let mut accounts = self.0.lock();
        let own = accounts.by_payer.get(payer).map_or(0, |(it, _)| it.logs);
        if own >= MAX_LOGS_OF_A_CALLER || accounts.total.logs >= MAX_LOGS {
            return Err(ErrorCode::Full.because(format!(
                "One caller may have {MAX_LOGS_OF_A_CALLER} recordings open, and the gateway {MAX_LOGS}; close some games."
            )));
        }
        accounts.total.logs += 1;
        let new = || {
            (
                Usage::default(),
                RateLimiter::new(UPLOAD_RATE, Instant::now()),
            )
        };
        (accounts.by_payer.entry(payer.clone()).or_insert_with(new).0).logs += 1;
        drop(accounts);
        let mut allowance = Allowance {
            budgets: self.clone(),
            payer: payer.clone(),
            bytes: 0,
        };
        allowance.grow(bytes)?;
        Ok(allowance)
    }

    /// Counts an upload of this size. A payer with no open log has nothing to upload to.
    pub fn count_upload(&self, payer: &Payer, bytes: usize) -> Result<(), ApiError> {
        let mut accounts = self.0.lock();
        let limiter = accounts.by_payer.get_mut(payer);
        if limiter.is_none_or(|(_, limiter)| limiter.allow(bytes, Instant::now())) {
            return Ok(());
        }
        Err(ErrorCode::RateExceeded.because(format!(
            "Append at most {} MiB a second. Wait a moment, and send `record` again.",
            UPLOAD_RATE.bytes >> 20
        )))
    }
}

impl Allowance {
    pub fn payer(&self) -> &Payer {
        &self.payer
    }

    pub fn grow(&mut self, bytes: usize) -> Result<(), ApiError> {
        let Accounts { total, by_payer } = &mut *self.budgets.0.lock();
        let own = by_payer.get_mut(&self.payer).map(|(usage, _)| usage);
        let fits = |own: &&mut Usage| {
            own.bytes + bytes <= MAX_MIB_OF_A_CALLER << 20 && total.bytes + bytes <= MAX_MIB << 20
        };
        let own = own.filter(fits).ok_or_else(|| {
            ErrorCode::Full.because(format!(
                "One caller's open recordings may take {MAX_MIB_OF_A_CALLER} MiB, and the gateway's {MAX_MIB} MiB; close some games."
            ))
        })?;
        own.bytes += bytes;
        total.bytes += bytes;
        self.bytes += bytes;
        Ok(())
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        let Accounts { total, by_payer } = &mut *self.budgets.0.lock();
        (total.logs, total.bytes) = (total.logs - 1, total.bytes - self.bytes);
        if let Some((own, _)) = by_payer.get_mut(&self.payer) {
            (own.logs, own.bytes) = (own.logs - 1, own.bytes - self.bytes);
            if own.logs == 0 {
                by_payer.remove(&self.payer);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn payer(number: usize) -> Payer {
        Payer {
            group: String::new(),
            caller: number.to_string(),
        }
    }

    #[test]
    fn one_caller_cannot_take_everybodys_memory_or_logs() {
        let budgets = Arc::new(Budgets::default());
        let share = MAX_MIB_OF_A_CALLER << 20;
        let mut first = budgets.allow(&payer(0), share).unwrap();
        assert_eq!(first.grow(1).unwrap_err().code, ErrorCode::Full);
        let others: Vec<_> = (1..10)
            .map_while(|number| budgets.allow(&payer(number), share).ok())
            .collect();
        assert_eq!(others.len() + 1, MAX_MIB / MAX_MIB_OF_A_CALLER);
        drop(first);
        let many = std::iter::from_fn(|| budgets.allow(&payer(0), 1).ok());
        assert_eq!(Vec::from_iter(many).len(), MAX_LOGS_OF_A_CALLER);
        drop(others);
        assert!(budgets.0.lock().by_payer.is_empty());
    }

    #[test]
    fn a_callers_uploads_share_one_rate() {
        let budgets = Arc::new(Budgets::default());
        let _open = [0, 1].map(|number| budgets.allow(&payer(number), 0));
        assert!(budgets.count_upload(&payer(0), 8 << 20).is_ok());
        let refusal = budgets.count_upload(&payer(0), 8 << 20).unwrap_err();
        assert_eq!(refusal.code, ErrorCode::RateExceeded);
        assert!(budgets.count_upload(&payer(1), 8 << 20).is_ok());
    }
}
