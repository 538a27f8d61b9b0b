//! The driver for `[[devices.mqtt]]`.

mod node;
#[cfg(test)]
mod node_tests;
mod part;
mod plain;
mod writes;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use rumqttc::{Publish, QoS};
use tagfrag_protocol::{Quality, Value};

use self::node::Node;
use self::plain::Topics;
use self::writes::Underway;
use super::connection::{Connection, Event, Hello, Message, forbidden};
use super::payload::{Metric, Payload, REBIRTH};
use super::{Broker, Source};
use crate::clock;
use crate::plant::{Port, Report, Write};
use crate::refusal::{Code, Refusal};
use crate::tags::DataType;

/// How often values are checked for age, and nodes for a rebirth that is due.
const TICK: Duration = Duration::from_millis(100);

/// A device's settings and points.
#[derive(Debug, PartialEq)]
pub struct Client {
    /// Where it connects.
    pub broker: Broker,
    /// One for each of the device's tags.
    pub points: Vec<Point>,
}

/// Where a tag's value comes from.
#[derive(Debug, PartialEq)]
pub enum Point {
    /// A plain topic.
    Topic(Topic),
    /// A Sparkplug metric, by its name.
    Metric(Source, String),
}

/// A plain topic, and how to read it.
#[derive(Debug, PartialEq)]
pub struct Topic {
    /// Its name, with no wildcard.
    pub name: String,
    /// The tag's type, which decides how a raw payload is read.
    pub data_type: DataType,
    /// A JSON pointer into the payload, unless that is raw.
    pub pointer: Option<String>,
    /// How long a value stays good.
    pub stale_after: Option<Duration>,
    /// Whether a retained value is good, although its age is unknown.
    pub trusts_retained: bool,
    /// Where writes go.
    pub write_to: Option<String>,
}

/// What one connection has learnt.
struct Session<'a> {
    points: &'a [Point],
    topics: Topics<'a>,
    nodes: BTreeMap<Source, Node>,
}

impl Client {
    /// Makes one connection and serves it until it is lost. Returns why, as a sentence.
    pub async fn run(&self, port: &Port) -> String {
        let Err(error) = self.serve(port).await;
        error
    }

    async fn serve(&self, port: &Port) -> Result<Infallible, String> {
        let mut session = Session::new(&self.points);
        let hello = || Hello {
            client_id: format!("tagfrag-{:012x}", fastrand::u64(..1 << 48)),
            will: None,
            filters: session.filters(),
            qos: QoS::AtMostOnce,
        };
        let mut connection = Connection::open(&self.broker, hello).await?;
        let (mut writes, mut underway) = (port.up(), Underway::default());
        port.report(session.topics.unheard());
        port.report(session.nodes.values_mut().flat_map(Node::unborn));
        let mut ticks = tokio::time::interval(TICK);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            let reports = tokio::select! {
                event = connection.next() => match event? {
                    Event::Message(message) => session.hear(message),
                    Event::Refused(filter) => {
                        port.complain(&forbidden(&filter));
                        session.refused(&filter)
                    }
                    Event::Pong(number) => {
                        underway.advance(number, &mut connection, |it| session.encode(it))?;
                        continue;
                    }
                    Event::Accepted => continue,
                },
                write = writes.next(), if underway.has_room() => {
                    underway.begin(write, &mut connection)?;
                    continue;
                }
                _ = ticks.tick() => session.tick(&mut connection)?,
            };
            port.report_in_order(reports);
        }
    }
}

impl<'a> Session<'a> {
    fn new(points: &'a [Point]) -> Self {
        let (mut topics, mut nodes) = (Topics::default(), BTreeMap::<_, Node>::new());
        for (number, point) in points.iter().enumerate() {
            match point {
                Point::Topic(topic) => topics.watch(topic, number),
                Point::Metric(source, name) => {
                    let node = nodes.entry(source.with(None)).or_default();
                    node.watch(source, name, number);
                }
            }
        }
        Self {
            points,
            topics,
            nodes,
        }
    }

    fn filters(&self) -> Vec<String> {
        let nodes = self.nodes.keys().map(Source::filter);
        self.topics.names().chain(nodes).collect()
    }

    fn hear(&mut self, message: Message) -> Vec<Report> {
        let mut reports = self.topics.hear(&message, Instant::now());
        if let Some((source, kind)) = Source::of_topic(&message.topic)
            && let Some(node) = self.nodes.get_mut(&source.with(None))
            && !message.is_retained
        {
            let payload = Payload::read(message.payload);
            reports.extend(node.hear(&source, kind, payload, Instant::now()));
        }
        reports
    }

    fn refused(&self, filter: &str) -> Vec<Report> {
        let is_under = |(_, point): &(usize, &Point)| match point {
            Point::Topic(topic) => topic.name == filter,
            Point::Metric(source, _) => source.filter() == filter,
        };
        let bad = |(number, _)| Report::bad(number, Quality::BAD, forbidden(filter));
        let points = self.points.iter().enumerate();
        points.filter(is_under).map(bad).collect()
    }

    fn tick(&mut self, connection: &mut Connection) -> Result<Vec<Report>, String> {
        let now = Instant::now();
        let mut reports = self.topics.expire(now);
        for (source, node) in &mut self.nodes {
            reports.extend(node.expire(now));
            if node.asks_for_rebirth(now) {
                let request = Metric::plain(REBIRTH, DataType::Boolean, Value::Bool(true));
                connection.publish(command(source, request))?;
            }
        }
        Ok(reports)
    }

    fn encode(&self, write: &Write) -> Result<Publish, Refusal> {
        match &self.points[write.point] {
            Point::Topic(topic) => plain::encode(topic, &write.value).ok_or_else(|| {
                Code::DeviceRefused.because("This tag has nowhere to write; add `write_topic`.")
            }),
            Point::Metric(source, name) => {
                let metric = self.nodes[&source.with(None)].command(source, name, &write.value)?;
                Ok(command(source, metric))
            }
        }
    }
}

fn command(to: &Source, metric: Metric) -> Publish {
    Payload::message(to.topic("CMD"), None, vec![metric], clock::now())
}
