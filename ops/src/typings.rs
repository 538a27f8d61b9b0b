//! Writes the component's TypeScript declarations from the prop schema.

use tagfrag_engine::props::{Prop, PropKind, Value};

/// The declarations that do not depend on the list of props.
const FIXED: &str = include_str!("typings.d.ts");

/// Each group of props, and the name of its interface.
const GROUPS: [(&str, &str); 4] = [
    ("config", "Config"),
    ("data.controls", "Controls"),
    ("state", "State"),
    ("output", "Output"),
];

/// The text of `tagfrag.d.ts`.
pub fn declarations() -> String {
    let mut text = String::from(FIXED);
    for (group, name) in GROUPS {
        let props = Prop::all().filter(|prop| prop.group() == group);
        let members = props.map(|prop| member(prop, prop.name(), &type_of(prop.kind())));
        text += &interface(name, &format!("The props under `{group}`."), members);
    }
    let attribute = |prop: Prop| {
        let name = format!("{:?}?", prop.attribute()?);
        Some(member(prop, &name, &attribute_type(prop)))
    };
    let attributes = Prop::all().filter_map(attribute);
    text + &interface(
        "ConfigAttributes",
        "The `config` props as attributes.",
        attributes,
    )
}

fn interface(name: &str, summary: &str, members: impl Iterator<Item = String>) -> String {
    let members: String = members.collect();
    format!("\n/** {summary} */\nexport interface {name} {{\n{members}}}\n")
}

fn member(prop: Prop, name: &str, type_name: &str) -> String {
    format!("  /** {} */\n  {name}: {type_name};\n", describe(prop))
}

/// The type of a value of this kind.
pub fn type_of(kind: PropKind) -> String {
    match kind {
        PropKind::Bool => "boolean".into(),
        PropKind::Auto => r#"boolean | "auto""#.into(),
        PropKind::Int(..) => "number".into(),
        PropKind::Text | PropKind::Source(_) => "string".into(),
        PropKind::List(_) => "string[]".into(),
        PropKind::Choice(words) => {
            let words: Vec<_> = words.iter().map(|word| format!("{word:?}")).collect();
            words.join(" | ")
        }
    }
}

fn attribute_type(prop: Prop) -> String {
    match prop.kind() {
        // For `false` React removes the attribute, which would leave the prop true.
        PropKind::Bool if prop.default().is_true() => r#"true | "" | "true" | "false""#.into(),
        PropKind::Bool => r#"boolean | "" | "true" | "false""#.into(),
        PropKind::Auto => r#"true | "" | "true" | "false" | "auto""#.into(),
        PropKind::Int(..) => "number | `${number}`".into(),
        PropKind::List(_) => "string".into(),
        kind => type_of(kind),
    }
}

/// A prop's default, as JavaScript.
pub fn default_of(prop: Prop) -> String {
    match prop.default() {
        Value::Text(text) => format!("{text:?}"),
        Value::List(items) => format!("{items:?}"),
        value => value.to_string(),
    }
}

/// The description that an editor shows for a prop.
pub fn describe(prop: Prop) -> String {
    let (path, kind, default) = (prop.path(), prop.kind(), default_of(prop));
    let restart = if prop.requires_restart() {
        " A change restarts the game."
    } else {
        ""
    };
    if prop.is_output() {
        return format!("`{path}` is set by the game.");
    }
    format!("`{path}` takes {kind}. The default is `{default}`.{restart}")
}
