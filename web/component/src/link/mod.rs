//! The page's one socket to a gateway, shared by every game and widget on it.
//!
//! Standing requests are sent again after each reconnection. While the link is down, everything
//! that is open is refused with a code for which `is_link_down` holds, and a write is never queued.
//! No handler is called from inside the call that registered it.

mod exported;
mod socket;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use tagfrag_dom::{Gateway, OFFLINE, RECONNECTING, Timer, is_link_down};
use tagfrag_protocol::{Id, Reply, Request};

use socket::{Socket, SocketEvent};

/// The waits before each attempt to reconnect. The last repeats, and by then the link is `offline`.
const RETRY_MS: [f64; 6] = [100.0, 250.0, 500.0, 1000.0, 1000.0, 2000.0];

type Handler = Rc<dyn Fn(Reply)>;

struct Open {
    id: Id,
    /// `None` for a request that is answered once.
    standing: Option<Request>,
    handler: Handler,
}

enum Status {
    /// The first attempt has no outcome yet.
    Unknown,
    /// With the gateway's `Welcome`.
    Up(Reply),
    /// With the refusal that everything gets.
    Down(Reply),
}

struct Link {
    gateway: Gateway,
    socket: RefCell<Option<Socket>>,
    status: RefCell<Status>,
    open: RefCell<Vec<Open>>,
    last_id: Cell<Id>,
    failures: Cell<usize>,
    /// Why the gateway refuses this page's origin, as of the attempt before.
    verdict: Cell<Option<String>>,
    retry: Timer,
}

thread_local! {
    static LINKS: RefCell<Vec<Weak<Link>>> = const { RefCell::new(Vec::new()) };
}

/// A standing request: a subscription, a player, or with `Hello` a watch on the link itself.
/// Dropping it ends the request, and dropping a link's last one closes the socket.
pub struct Channel {
    link: Rc<Link>,
    id: Id,
}

impl Channel {
    /// The id in `request` is replaced.
    pub fn open(
        gateway: &Gateway,
        mut request: Request,
        handler: impl Fn(Reply) + 'static,
    ) -> Self {
        let link = Link::to(gateway);
        let id = link.number(&mut request);
        let sent = !is_watch(&request) && link.send(&request);
        link.open.borrow_mut().push(Open {
            id,
            standing: Some(request),
            handler: Rc::new(handler),
        });
        if !sent {
            link.repeat_status_to(id);
        }
        Self { link, id }
    }

    /// Carries on over another link. The old one is listened to until the new one has answered, and
    /// only then told to let go, so that a player or a seat passes from one to the other.
    pub fn move_to(&mut self, gateway: &Gateway) {
        if self.link.gateway == *gateway {
            return;
        }
        let mut open = self.link.open.borrow_mut();
        let Some(own) = open.iter_mut().find(|open| open.id == self.id) else {
            return;
        };
        let Some(request) = own.standing.clone() else {
            return;
        };
        let (handler, meanwhile) = (own.handler.clone(), own.handler.clone());
        own.handler = Rc::new(move |reply| match &reply {
            // The gateway refuses the old holder when the new one has taken over.
            Reply::Refused { code, .. } if !is_link_down(code) => {}
            _ => meanwhile(reply),
        });
        drop(open);
        let old = Rc::new(Cell::new(None));
        let replaced = old.clone();
        let new = Self::open(gateway, request, move |reply| {
            replaced.take();
            handler(reply);
        });
        old.set(Some(std::mem::replace(self, new)));
    }

    /// Replaces the standing request, now and for every reconnection.
    pub fn amend(&self, mut request: Request) {
        if let Some(id) = request.id_mut() {
            *id = self.id;
        }
        self.link.send(&request);
        let mut open = self.link.open.borrow_mut();
        if let Some(open) = open.iter_mut().find(|open| open.id == self.id) {
            open.standing = Some(request);
        }
    }

    /// Sends a request that belongs to this one, if the link is up.
    pub fn send(&self, request: impl FnOnce(Id) -> Request) {
        self.link.send(&request(self.id));
    }

    /// Sends a request of its own over this channel's link, and hands over its one answer.
    pub fn ask(&self, mut request: Request, handler: impl Fn(Reply) + 'static) {
        let id = self.link.number(&mut request);
        self.link.open.borrow_mut().push(Open {
            id,
            standing: None,
            handler: Rc::new(handler),
        });
        if !self.link.send(&request) {
            self.link
                .later(move |link| link.deliver(id, link.refusal(OFFLINE)));
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        let closed = self.link.remove(self.id).and_then(|open| open.standing);
        if closed.is_some_and(|request| !is_watch(&request)) {
            self.link.send(&Request::Close { id: self.id });
        }
    }
}

fn is_watch(request: &Request) -> bool {
    matches!(request, Request::Hello { .. })
}

impl Link {
    fn to(gateway: &Gateway) -> Rc<Self> {
        LINKS.with_borrow_mut(|links| {
            links.retain(|link| link.strong_count() > 0);
            let mut alive = links.iter().filter_map(Weak::upgrade);
            alive
                .find(|link| link.gateway == *gateway)
                .unwrap_or_else(|| {
                    let link = Self::new(gateway.clone());
                    links.push(Rc::downgrade(&link));
                    link
                })
        })
    }

    fn new(gateway: Gateway) -> Rc<Self> {
        let link = Rc::new_cyclic(|weak: &Weak<Self>| {
            let weak = weak.clone();
            Self {
                gateway,
                socket: RefCell::new(None),
                status: RefCell::new(Status::Unknown),
                open: RefCell::default(),
                last_id: Cell::new(0),
                failures: Cell::new(RETRY_MS.len()),
                verdict: Cell::new(None),
                retry: Timer::new(move || weak.upgrade().iter().for_each(Self::connect)),
            }
        });
        link.later(Self::connect);
        link
    }

    fn later(self: &Rc<Self>, action: impl FnOnce(&Rc<Self>) + 'static) {
        let weak = Rc::downgrade(self);
        wasm_bindgen_futures::spawn_local(async move {
            if let Some(link) = weak.upgrade() {
                action(&link);
            }
        });
    }

    fn connect(self: &Rc<Self>) {
        let weak = Rc::downgrade(self);
        let socket = Socket::open(&self.gateway, move |event| match (weak.upgrade(), event) {
            (Some(link), SocketEvent::Reply(reply)) => link.receive(reply),
            (Some(link), SocketEvent::Lost) => {
                link.lose(link.verdict.take());
                link.ask_why();
            }
            (None, _) => {}
        });
        match socket {
            Some(socket) => *self.socket.borrow_mut() = Some(socket),
            None => self.lose(None),
        }
    }

    fn ask_why(self: &Rc<Self>) {
        let (weak, base) = (Rc::downgrade(self), self.gateway.base.clone());
        wasm_bindgen_futures::spawn_local(async move {
            let verdict = socket::origin_refusal(&base).await;
            if let Some(link) = weak.upgrade().filter(|link| !link.is_up()) {
                link.verdict.set(verdict);
            }
        });
    }

    fn number(&self, request: &mut Request) -> Id {
        self.last_id.set(self.last_id.get() + 1);
        if let Some(id) = request.id_mut() {
            *id = self.last_id.get();
        }
        self.last_id.get()
    }

    fn is_up(&self) -> bool {
        matches!(*self.status.borrow(), Status::Up(_))
    }

    fn send(&self, request: &Request) -> bool {
        let socket = self.socket.borrow();
        let usable = socket.as_ref().filter(|_| self.is_up());
        usable.inspect(|socket| socket.send(request)).is_some()
    }

    fn receive(&self, reply: Reply) {
        match reply {
            Reply::Welcome { .. } => self.welcome(reply),
            Reply::Refused { message, .. } if !self.is_up() => self.lose(Some(message)),
            _ => {
                if let Some(id) = reply.id() {
                    self.deliver(id, reply);
                }
            }
        }
    }

    fn welcome(&self, welcome: Reply) {
        self.failures.set(0);
        self.verdict.take();
        *self.status.borrow_mut() = Status::Up(welcome.clone());
        let mut watches = Vec::new();
        for open in self.open.borrow().iter() {
            match &open.standing {
                Some(request) if is_watch(request) => watches.push(open.id),
                Some(request) => _ = self.send(request),
                None => {}
            }
        }
        watches
            .into_iter()
            .for_each(|id| self.deliver(id, welcome.clone()));
    }

    fn lose(&self, reason: Option<String>) {
        let failures = self.failures.replace(self.failures.get() + 1);
        self.socket.take();
        self.retry.after(RETRY_MS[failures.min(RETRY_MS.len() - 1)]);

        let mut refusal = self.refusal(if failures < RETRY_MS.len() {
            RECONNECTING
        } else {
            OFFLINE
        });
        if let (Reply::Refused { message, .. }, Some(reason)) = (&mut refusal, reason) {
            *message = reason;
        }
        *self.status.borrow_mut() = Status::Down(refusal.clone());
        let ids: Vec<Id> = self.open.borrow().iter().map(|open| open.id).collect();
        ids.into_iter()
            .for_each(|id| self.deliver(id, refusal.clone()));
    }

    fn refusal(&self, code: &str) -> Reply {
        Reply::Refused {
            id: 0,
            code: code.into(),
            message: format!(
                "No link to the gateway at {}; still trying.",
                self.gateway.base
            ),
        }
    }

    /// Tells a new channel what the older ones have already heard.
    fn repeat_status_to(self: &Rc<Self>, id: Id) {
        self.later(move |link| {
            let reply = match &*link.status.borrow() {
                Status::Unknown => return,
                Status::Up(reply) | Status::Down(reply) => reply.clone(),
            };
            link.deliver(id, reply);
        });
    }

    /// A handler may open and drop channels, so nothing is borrowed while it runs.
    fn deliver(&self, id: Id, reply: Reply) {
        let open = self.open.borrow();
        let Some(found) = open.iter().find(|open| open.id == id) else {
            return;
        };
        let (handler, is_standing) = (found.handler.clone(), found.standing.is_some());
        drop(open);
        if !is_standing {
            self.remove(id);
        }
        handler(reply);
    }

    fn remove(&self, id: Id) -> Option<Open> {
        let mut open = self.open.borrow_mut();
        let index = open.iter().position(|open| open.id == id)?;
        Some(open.remove(index))
    }
}
