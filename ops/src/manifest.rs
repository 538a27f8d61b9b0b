//! Writes the component's custom-elements manifest from the prop schema, for editors and catalogues.

use serde_json::{Value, json};
use tagfrag_engine::props::Prop;

use crate::typings::{default_of, describe, type_of};

const MODULE: &str = "tagfrag.js";

/// A name, its type in `tagfrag.d.ts`, and what it means.
type Member = (&'static str, &'static str, &'static str);

const GROUPS: [Member; 4] = [
    (
        "config",
        "Config",
        "The settings. Assigning a part merges it.",
    ),
    (
        "data",
        "{ controls: Controls }",
        "The controls. Assigning a part merges it.",
    ),
    (
        "state",
        "State",
        "Whether the game runs or is paused, and what a watcher sees.",
    ),
    ("output", "Output", "What the game reports."),
];
const CONNECTION: [Member; 2] = [
    ("gateway", "string | null", "The gateway's base address."),
    ("token", "string | null", "A credential."),
];
const EVENTS: [Member; 2] = [
    (
        "propchange",
        "CustomEvent<PropChange>",
        "A prop has changed.",
    ),
    (
        "gameevent",
        "CustomEvent<GameEvent>",
        "A code, and a sentence for people.",
    ),
];
const BIND: [Member; 6] = [
    ("prop", "keyof Props", "The prop's path."),
    ("tag", "string", "The tag that it follows or is written to."),
    (
        "expr",
        "string",
        "An expression that it follows, in place of a tag.",
    ),
    (
        "two-way",
        "boolean",
        "Also write the tag when the prop changes.",
    ),
    ("on-bad", "string", "The value while the source is bad."),
    (
        "reason",
        "string",
        "What the player is told while it pauses the game.",
    ),
];
const PATH: Member = ("path", "string", "The path of a prop or a group.");
const VALUE: Member = ("value", "unknown", "Its value, or null for the default.");
const USER: Member = ("user", "string", "The colleague's user name.");

/// The text of `custom-elements.json`.
pub fn custom_elements() -> String {
    let elements = [game(), bind()];
    let definition = |element: &Value| {
        json!({
            "kind": "custom-element-definition",
            "name": element["tagName"],
            "declaration": { "name": element["name"], "module": MODULE },
        })
    };
    let module = json!({
        "kind": "javascript-module",
        "path": MODULE,
        "exports": elements.each_ref().map(definition),
        "declarations": elements,
    });
    format!(
        "{:#}\n",
        json!({ "schemaVersion": "1.0.0", "modules": [module] })
    )
}

fn entry((name, type_name, description): Member) -> Value {
    json!({ "name": name, "type": { "text": type_name }, "description": description })
}

fn field(row: Member) -> Value {
    let mut field = entry(row);
    field["kind"] = "field".into();
    field
}

fn method(name: &str, parameters: &[Member], result: &str) -> Value {
    json!({
        "kind": "method",
        "name": name,
        "parameters": parameters.iter().copied().map(entry).collect::<Value>(),
        "return": { "type": { "text": result } },
    })
}

fn attribute(prop: Prop) -> Option<Value> {
    Some(json!({
        "name": prop.attribute()?,
        "type": { "text": type_of(prop.kind()) },
        "default": default_of(prop),
        "description": describe(prop),
    }))
}

fn game() -> Value {
    let attributes = Prop::all()
        .filter_map(attribute)
        .chain(CONNECTION.map(entry));
    let members = GROUPS.into_iter().chain(CONNECTION).map(field).chain([
        method("get", &[PATH], "unknown"),
        method("set", &[PATH, VALUE], "boolean"),
        method("heartbeat", &[], "void"),
        method("handOver", &[USER], "Promise<boolean>"),
        method("passControls", &[], "boolean"),
    ]);
    json!({
        "kind": "class",
        "customElement": true,
        "name": "TagfragGame",
        "tagName": "tagfrag-game",
        "description": "A game whose controls and stats are props.",
        "attributes": attributes.collect::<Value>(),
        "members": members.collect::<Value>(),
        "events": EVENTS.map(entry),
    })
}

fn bind() -> Value {
    json!({
        "kind": "class",
        "customElement": true,
        "name": "TagfragBind",
        "tagName": "tagfrag-bind",
        "description": "Binds a prop of the game around it to a tag or an expression.",
        "attributes": BIND.map(entry),
    })
}
