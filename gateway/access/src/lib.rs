//! Decides who may do what. Every route, socket message and protocol request is checked with
//! [`Access::check`].

pub mod accounts;
mod allow_list;
mod caller;
mod expiry;
mod hosts;
mod identify;
mod login;
mod minting;
mod origins;
mod policy;
mod read_scope;
mod rights;
mod save_owners;
mod seat_tickets;
mod sign_ins;
mod slots;
mod throttle;
mod ticketing;
pub mod tickets;
mod user_admin;

use std::fmt;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::database::OpenError;
use tagfrag_tags::TagPath;

pub use self::allow_list::AllowList;
pub use self::caller::Caller;
pub use self::hosts::{HostName, is_loopback_host};
pub use self::login::{LoginError, VerifiedLogin};
pub use self::minting::{GuestTokenRequest, MintedToken};
pub use self::origins::WebOrigin;
pub use self::policy::{AccessFlags, AccessPolicy};
pub use self::read_scope::ReadScope;
pub use self::rights::{FolderRule, Rights};
pub use self::sign_ins::{CredentialSource, SignIn};
pub use self::slots::{ConnectionSlot, ConnectionSlots, SlotLimit, SlotOwner};
pub use self::ticketing::TicketLease;
pub use self::user_admin::UserChange;
use crate::accounts::{Accounts, GuestList};
pub use crate::accounts::{Identity, Role, TagPrefix, UserDirectory};

/// Something that a caller wants to do.
#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    /// Fetch a view, an asset or a health probe. These contain no plant data.
    Load,
    /// List tags or alarms, or evaluate an expression. Each tag involved is then checked with
    /// [`Action::Read`].
    Browse,
    /// Read a tag's value, alarms or history.
    Read(&'a TagPath),
    /// Claim a player's folder of tags and publish the game's stats to it.
    Play,
    /// Watch games, and read recordings. Each player involved is then checked with [`Action::Read`].
    Watch,
    /// Get a ticket.
    Ticket,
    /// Mint a guest token for one of an HMI's own users.
    Mint,
    /// Take a seat in an arena.
    Seat,
    /// Have the gateway run a bot in an arena.
    AddBot,
    /// See what is in the wads folder.
    ListWads,
    /// Play from the files in the wads folder.
    UseWads,
    /// Keep saves of one's own on the gateway.
    KeepSaves,
    /// Delay the gateway's stop for a moment.
    DelayShutdown,
    /// Read who wrote which tag.
    Audit,
    /// See every connection and end one, manage users, and add game data.
    Administer,
    /// Write a tag.
    Write(&'a TagPath),
    /// Acknowledge an alarm on this tag.
    Acknowledge(&'a TagPath),
    /// Shelve or unshelve an alarm on this tag.
    Shelve(&'a TagPath),
}

impl Action<'_> {
    fn required_role(self, rights: &Rights) -> Role {
        match self {
            Self::Load => Role::None,
            Self::Browse | Self::ListWads | Self::Mint => Role::Viewer,
            Self::Play
            | Self::Watch
            | Self::Ticket
            | Self::Seat
            | Self::AddBot
            | Self::UseWads
            | Self::KeepSaves
            | Self::DelayShutdown => Role::Player,
            Self::Audit | Self::Administer => Role::Admin,
            Self::Read(path) => rights.read(path),
            Self::Write(path) => rights.write(path),
            Self::Acknowledge(path) | Self::Shelve(path) => rights.acknowledge(path),
        }
    }
}

impl fmt::Display for Action<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Load => write!(f, "Loading a page"),
            Self::Browse => write!(f, "Reading tags and alarms"),
            Self::Read(path) => write!(f, "Reading {path}"),
            Self::Audit => write!(f, "Reading the audit trail"),
            Self::Administer => write!(f, "Administering the gateway"),
            Self::ListWads => write!(f, "Listing the WADs"),
            Self::UseWads => write!(f, "Playing the operator's WADs"),
            Self::Play => write!(f, "Publishing a player"),
            Self::Watch => write!(f, "Watching games and recordings"),
            Self::KeepSaves => write!(f, "Keeping saves on the gateway"),
            Self::DelayShutdown => write!(f, "Delaying the gateway's stop"),
            Self::Seat => write!(f, "Taking a seat in an arena"),
            Self::AddBot => write!(f, "Adding a bot"),
            Self::Mint => write!(f, "Creating a guest token"),
            Self::Ticket => write!(f, "Getting a ticket"),
            Self::Write(path) => write!(f, "Writing {path}"),
            Self::Acknowledge(path) => write!(f, "Acknowledging an alarm on {path}"),
            Self::Shelve(path) => write!(f, "Shelving an alarm on {path}"),
        }
    }
}

/// The access policy, with the accounts and tickets to which it is applied.
pub struct Access {
    policy: RwLock<AccessPolicy>,
    /// The policy of a project edit that is being applied.
    pending_policy: RwLock<Option<AccessPolicy>>,
    rights_version: AtomicU64,
    /// The connection for look-ups by key. A look-up never waits for a writer, so every request can
    /// afford one, and a change made by a command takes effect at once.
    reader: Mutex<Accounts>,
    /// The connection for writes. A write blocks on the disk, so use it only off the async threads.
    writer: Mutex<Accounts>,
    tickets: Mutex<tickets::TicketStore>,
    /// Serialises the tasks that wait for the tickets to be saved.
    ticket_save_lock: tokio::sync::Mutex<()>,
    /// A cache of the guests, because there are too many to read each time that a player joins.
    guests: RwLock<Arc<GuestList>>,
    login_limiter: login::LoginLimiter,
    sign_ins: sign_ins::SignIns,
    site_id: String,
    clock: Box<dyn Fn() -> i64 + Send + Sync>,
}

impl Access {
    /// Opens the accounts database in `file` and applies `policy` to it. All expiry times are
    /// compared with `clock`.
    pub fn open(
        policy: AccessPolicy,
        file: &Path,
        clock: impl Fn() -> i64 + Send + Sync + 'static,
    ) -> Result<Self, OpenError> {
        let explain = |error| OpenError::from_sqlite(file, error);
        let mut writer = Accounts::open(file)?;
        let tickets = tickets::load(writer.connection(), clock()).map_err(explain)?;
        let guests = writer.guests_if_changed(&GuestList::default());
        Ok(Self {
            guests: RwLock::new(Arc::new(guests.map_err(explain)?.unwrap_or_default())),
            policy: RwLock::new(policy),
            pending_policy: RwLock::default(),
            rights_version: AtomicU64::new(0),
            site_id: writer.site_id().map_err(explain)?,
            reader: Mutex::new(Accounts::open(file)?),
            writer: Mutex::new(writer),
            tickets: Mutex::new(tickets),
            ticket_save_lock: tokio::sync::Mutex::default(),
            login_limiter: login::LoginLimiter::new(),
            sign_ins: sign_ins::SignIns::default(),
            clock: Box::new(clock),
        })
    }

    /// Prepares the policy of an edited project, under the same command-line flags. Until
    /// [`Self::commit`], only [`Self::check_subscription`] uses the new policy.
    pub fn prepare(&self, anonymous: Role, rights: Rights) {
        let flags = self.policy.read().flags.clone();
        *self.pending_policy.write() = Some(AccessPolicy::new(anonymous, rights, flags));
    }

    /// Makes the prepared policy current, and returns the policy that it replaces.
    pub fn commit(&self) -> Option<AccessPolicy> {
        let mut pending_policy = self.pending_policy.write();
        let replaced = std::mem::replace(&mut *self.policy.write(), pending_policy.take()?);
        self.rights_version.fetch_add(1, Ordering::SeqCst);
        Some(replaced)
    }

    /// A number that changes whenever the current policy is replaced.
    pub fn rights_version(&self) -> u64 {
        self.rights_version.load(Ordering::SeqCst)
    }

    fn now(&self) -> i64 {
        (self.clock)()
    }

    /// Runs `work` on a blocking thread. The work finishes even if the returned future is dropped.
    async fn run_blocking<T: Send + 'static, E: From<ApiError> + Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let access = self.clone();
        let result = tokio::task::spawn_blocking(move || work(&access)).await;
        let detail = "The request was interrupted. The gateway may be stopping; try again.";
        result.map_err(|_| ErrorCode::AccountsUnavailable.because(detail))?
    }

    /// The random id that distinguishes this gateway from others on its host. It is not a secret.
    pub fn site_id(&self) -> &str {
        &self.site_id
    }

    /// If the caller is anonymous and has a lower role than the project asks for, returns a
    /// sentence that says why.
    pub fn role_notice(&self, caller: &Caller) -> Option<String> {
        let notice = self.policy.read().notice_for(caller.may_be_remote);
        notice.filter(|_| caller.identity() == Identity::Anonymous)
    }

    /// Whether `--trusted-proxy` covers `address`, so that its `X-Forwarded-For` header is
    /// believed.
    pub fn trusts_proxy(&self, address: IpAddr) -> bool {
        allow_list::covers(&self.policy.read().flags.proxies, address)
    }

    /// Returns an error if a `Host` header is not an address, `localhost` or an allowed name.
    pub fn check_host(&self, header: &str) -> Result<(), ApiError> {
        hosts::check(&self.policy.read().flags.hosts, header)
    }

    /// Like [`Self::check`], but a project edit that is being applied must allow the action too,
    /// because a subscription outlasts that edit.
    pub fn check_subscription(&self, caller: &Caller, action: Action) -> Result<(), ApiError> {
        if let Some(pending_policy) = &*self.pending_policy.read() {
            Self::check_under(pending_policy, caller, action)?;
        }
        self.check(caller, action)
    }

    /// Returns an error unless the caller's role allows `action` and the caller's prefixes cover
    /// its tag.
    pub fn check(&self, caller: &Caller, action: Action) -> Result<(), ApiError> {
        Self::check_under(&self.policy.read(), caller, action)
    }

    fn check_under(policy: &AccessPolicy, caller: &Caller, action: Action) -> Result<(), ApiError> {
        if let Action::Read(path)
        | Action::Write(path)
        | Action::Acknowledge(path)
        | Action::Shelve(path) = action
            && !caller.covers_path(path)
        {
            return Err(ErrorCode::Forbidden.because(format!(
                "{action} is outside this token's prefixes; use a token whose --prefix covers it."
            )));
        }
        if let Action::Write(path) | Action::Acknowledge(path) | Action::Shelve(path) = action
            && caller.credential.is_none()
            && policy.rights.is_on_a_device(path)
        {
            return Err(ErrorCode::Forbidden.because(format!(
                "{action} acts on a device, which anonymous users may not do. Sign in, or use \
                 a token."
            )));
        }
        let needed = action.required_role(&policy.rights);
        let actual = caller.role_under(policy);
        if actual >= needed {
            return Ok(());
        }
        let advice = match caller.identity() {
            Identity::Anonymous => format!(
                "Sign in as a user with that role; or start the gateway with --anonymous-role {needed}"
            ),
            Identity::User(_) => "Sign in as a user with that role".to_owned(),
            Identity::Token(_) => "Sign in, or use a token with that role".to_owned(),
            Identity::Guest(_) => {
                "Sign in, or have the HMI create a guest token with that role".to_owned()
            }
            Identity::Protocol => "Raise this protocol's `role` in the project".to_owned(),
        };
        Err(ErrorCode::Forbidden.because(format!(
            "{action} needs the role {needed}, and yours is {actual}. {advice}."
        )))
    }
}
