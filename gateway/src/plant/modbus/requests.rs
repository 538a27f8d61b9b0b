//! Answers one client's requests from the tags.

use std::net::{IpAddr, TcpStream};
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tagfrag_protocol::Value;
use tokio_modbus::ExceptionCode::{
    IllegalDataAddress, IllegalDataValue, IllegalFunction, ServerDeviceFailure,
};
use tokio_modbus::server::Service;
use tokio_modbus::{ExceptionCode, Request, Response};

use super::blocks::MAX_READ_BITS;
use super::watchdog::Watchdog;
use super::{Address, MAX_READ_WORDS, Map, Mapping, Table};
use crate::access::{Action, Caller};
use crate::gateway::Gateway;
use crate::plant::Status;
use crate::refusal::{Code, Refusal};

const MAX_WRITE_WORDS: usize = 123;
const MAX_WRITE_BITS: usize = 1968;

pub(super) struct Shared {
    pub gateway: Arc<Gateway>,
    pub status: Status,
    pub watchdog: Mutex<Watchdog>,
}

pub(super) struct Connection {
    pub shared: Arc<Shared>,
    pub client: IpAddr,
    /// A second handle, with which the server can close it.
    pub socket: TcpStream,
    pub heard: Mutex<Instant>,
}

pub(super) struct Handler(pub Arc<Connection>);

impl Service for Handler {
    type Request = Request<'static>;
    type Response = Response;
    type Exception = ExceptionCode;
    type Future = BoxFuture<'static, Result<Response, ExceptionCode>>;

    fn call(&self, request: Request<'static>) -> Self::Future {
        let connection = self.0.clone();
        Box::pin(async move { connection.answer(request).await })
    }
}

impl Connection {
    async fn answer(&self, request: Request<'_>) -> Result<Response, ExceptionCode> {
        let now = Instant::now();
        *self.heard.lock() = now;
        self.shared.watchdog.lock().hear(self.client, now);
        let project = self.shared.gateway.project();
        let map = &project.modbus_server;
        let read = |table, offset, count| {
            let words = self.read(map, Address { table, offset }, count);
            words.map_err(|refusal| self.exception(&refusal))
        };
        let bits = |words: Vec<u16>| words.into_iter().map(|word| word != 0).collect();
        let write = async |table, offset, words: &[u16], mask| {
            let written = self.write(map, Address { table, offset }, words, mask);
            written.await.map_err(|refusal| self.exception(&refusal))
        };
        Ok(match request {
            Request::ReadCoils(at, count) => {
                Response::ReadCoils(bits(read(Table::Coil, at, count)?))
            }
            Request::ReadDiscreteInputs(at, count) => {
                Response::ReadDiscreteInputs(bits(read(Table::Discrete, at, count)?))
            }
            Request::ReadInputRegisters(at, count) => {
                Response::ReadInputRegisters(read(Table::Input, at, count)?)
            }
            Request::ReadHoldingRegisters(at, count) => {
                Response::ReadHoldingRegisters(read(Table::Holding, at, count)?)
            }
            Request::WriteSingleCoil(at, bit) => {
                write(Table::Coil, at, &[bit.into()], u16::MAX).await?;
                Response::WriteSingleCoil(at, bit)
            }
            Request::WriteMultipleCoils(at, bits) => {
                let words: Vec<u16> = bits.iter().map(|&bit| bit.into()).collect();
                write(Table::Coil, at, &words, u16::MAX).await?;
                Response::WriteMultipleCoils(at, words.len() as u16)
            }
            Request::WriteSingleRegister(at, word) => {
                write(Table::Holding, at, &[word], u16::MAX).await?;
                Response::WriteSingleRegister(at, word)
            }
            Request::WriteMultipleRegisters(at, words) => {
                write(Table::Holding, at, &words, u16::MAX).await?;
                Response::WriteMultipleRegisters(at, words.len() as u16)
            }
            Request::MaskWriteRegister(at, keep, set) => {
                let word = read(Table::Holding, at, 1)?[0] & keep | set & !keep;
                write(Table::Holding, at, &[word], !keep).await?;
                Response::MaskWriteRegister(at, keep, set)
            }
            Request::ReadWriteMultipleRegisters(from, count, at, words) => {
                // A read that would fail must not leave the write done.
                read(Table::Holding, from, count)?;
                write(Table::Holding, at, &words, u16::MAX).await?;
                Response::ReadWriteMultipleRegisters(read(Table::Holding, from, count)?)
            }
            _ => return Err(IllegalFunction),
        })
    }

    /// The protocol carries only a number, so the sentence goes to the link's tags.
    fn exception(&self, refusal: &Refusal) -> ExceptionCode {
        let error = format!("Refused a request from {}. {refusal}", self.client);
        self.shared.status.complain(&error);
        match refusal.code {
            Code::BadValue | Code::TooLarge => IllegalDataValue,
            Code::NotStored => ServerDeviceFailure,
            _ => IllegalDataAddress,
        }
    }

    fn caller(&self, map: &Map) -> Caller {
        self.shared.gateway.access.link("modbus", map.role)
    }

    fn read(&self, map: &Map, first: Address, count: u16) -> Result<Vec<u16>, Refusal> {
        let mappings = reached(map, first, count.into(), [MAX_READ_WORDS, MAX_READ_BITS])?;
        let (gateway, caller) = (&self.shared.gateway, self.caller(map));
        let mut words = vec![0; count.into()];
        let (plant, now) = gateway.plant();
        for mapping in mappings {
            let reference = &mapping.reference;
            (gateway.access).check(&caller, Action::Read(&reference.path))?;
            let sample = plant.store.read(reference, now).sample;
            mapping.show(&sample, first.offset.into(), &mut words);
        }
        Ok(words)
    }

    /// Writes the mappings that have a bit in `mask`: all of them or none.
    async fn write(
        &self,
        map: &Map,
        first: Address,
        words: &[u16],
        mask: u16,
    ) -> Result<(), Refusal> {
        let mappings = reached(map, first, words.len(), [MAX_WRITE_WORDS, MAX_WRITE_BITS])?;
        let mut values = Vec::new();
        for mapping in mappings
            .iter()
            .filter(|each| each.layout.mask() & mask != 0)
        {
            let address = mapping.layout.address;
            let value = mapping.take(first.offset.into(), words);
            let Some(value) = value.filter(|_| mapping.is_writable) else {
                return Err(Code::ReadOnly.because(format!(
                    "{address} is read-only, or was written in part; set `writable` on its \
                     mapping, and write all its registers at once."
                )));
            };
            values.push((mapping, value));
        }
        let caller = self.caller(map);
        // A batch has a limit, which is below the protocol's for bits.
        for changes in self.changes(&caller, values)?.chunks(MAX_WRITE_WORDS) {
            let outcomes = self.shared.gateway.write(&caller, changes.to_vec()).await?;
            outcomes.into_iter().collect::<Result<(), _>>()?;
        }
        Ok(())
    }

    /// Checks every value, and leaves out those that their tags have already: a controller writes
    /// its outputs on every scan, which would bury the audit trail.
    fn changes<'a>(
        &self,
        caller: &Caller,
        mut values: Vec<(&'a Mapping, Value)>,
    ) -> Result<Vec<(&'a str, Value)>, Refusal> {
        let gateway = &self.shared.gateway;
        let (plant, now) = gateway.plant();
        for (Mapping { reference, .. }, value) in &mut values {
            (gateway.access).check(caller, Action::Write(&reference.path))?;
            *value = plant.store.admit(&reference.path, value.clone())?;
        }
        let (mut watchdog, mut changes) = (self.shared.watchdog.lock(), Vec::new());
        for (mapping, value) in values {
            let path = &mapping.reference.path;
            if !mapping.is_latched {
                watchdog.watch(self.client, path.clone(), value.clone(), Instant::now());
            }
            if plant.store.read(&mapping.reference, now).sample.value != value {
                changes.push((path.as_str(), value));
            }
        }
        Ok(changes)
    }
}

/// The mappings in a request's range. `most` is the protocol's limit for words and for bits.
fn reached(
    map: &Map,
    first: Address,
    count: usize,
    most: [usize; 2],
) -> Result<&[Mapping], Refusal> {
    let most = most[usize::from(first.table.has_bits())];
    if !(1..=most).contains(&count) {
        return Err(Code::TooLarge.because(format!("Ask for 1 to {most} addresses at once.")));
    }
    let span = usize::from(first.offset)..usize::from(first.offset) + count;
    match map.within(first.table, &span) {
        mappings @ [_, ..] if span.end <= 1 << 16 => Ok(mappings),
        _ => Err(Code::NotFound.because(format!(
            "Nothing is mapped in the {count} from {first}; check [[modbus_server.map]], and \
             whether the client counts from 0 or 1."
        ))),
    }
}
