//! The FUXA widget: an SVG file whose script declares a variable for each thing that a tag can be bound to.

use std::fmt::Write;

use tagfrag_engine::props::{Config, Prop, PropKind};
use tagfrag_engine::{Control, Stat};

use super::{Bundler, source, text};
use crate::typings::default_of;
use crate::{Error, Result};

/// FUXA's form has a row for each variable, so the rarer props are left out.
const CONFIG: [Config; 15] = {
    use Config::*;
    [
        Player,
        Game,
        Iwad,
        Pwads,
        Skill,
        Episode,
        Map,
        Multiplayer,
        Arena,
        Watch,
        AutoStart,
        Resume,
        Sound,
        Music,
        HostTimeoutMs,
    ]
};

struct Variable {
    /// FUXA takes the type from the start of the name.
    name: String,
    /// A prop's path, or a setting's name.
    path: String,
    /// As JavaScript.
    default: String,
}

fn setting(name: &str, default: &str) -> Variable {
    Variable {
        name: format!("_ps_{name}"),
        path: name.into(),
        default: format!("{default:?}"),
    }
}

fn variable(prop: Prop) -> Variable {
    let kind = match prop.kind() {
        PropKind::Bool => 'b',
        PropKind::Int(..) => 'n',
        _ => 's',
    };
    let mut name = prop.name().to_owned();
    let mut inputs = CONFIG.into_iter().map(Prop::from).chain([Prop::Weapon]);
    if prop.is_output() && inputs.any(|input| input.name() == name) {
        name = format!("current{}{}", name[..1].to_uppercase(), &name[1..]);
    }
    let default = match prop {
        Prop::Config(Config::AutoStart | Config::Resume) => "true".into(),
        Prop::Config(Config::HostTimeoutMs) => "3000".into(),
        _ if matches!(prop.kind(), PropKind::List(_)) => "\"\"".into(),
        _ => default_of(prop),
    };
    Variable {
        name: format!("_p{kind}_{name}"),
        path: prop.path(),
        default,
    }
}

/// What most users bind comes first.
fn variables() -> Vec<Variable> {
    let first = [Prop::Control(Control::Fire), Prop::Stat(Stat::Health)];
    let mut all = vec![
        variable(first[0]),
        setting("hold", ""),
        variable(first[1]),
        setting("holdReason", ""),
        setting("holdOnAlarms", ""),
        setting("gateway", ""),
        setting("token", ""),
    ];
    all.extend(CONFIG.map(|it| variable(it.into())));
    let controls = Prop::all().filter(|it| it.group() == "data.controls");
    let stats = Prop::all().filter(|it| matches!(it, Prop::Stat(_)));
    let rest = controls
        .chain(stats)
        .chain(Prop::all().filter(|it| matches!(it, Prop::Output(_))));
    all.extend(rest.filter(|it| !first.contains(it)).map(variable));
    all
}

/// The widget's script around `code`. FUXA calls `putValue`, and redirects the calls of `postValue`.
pub fn script(code: &str) -> String {
    let (mut declarations, mut table) = (String::new(), String::new());
    for Variable {
        name,
        path,
        default,
    } in variables()
    {
        let _ = writeln!(declarations, "let {name} = {default};");
        let _ = writeln!(table, "  [{name:?}, {path:?}, {name}],");
    }
    format!(
        "//!export-start\n{declarations}//!export-end\n{code}\n\
         const variables = [\n{table}];\n\
         const takeValue = startWidget(document.getElementById('tagfrag-widget'), variables, (name, value) => postValue(name, value));\n\
         function postValue(name, value) {{}}\n\
         function putValue(name, value) {{ takeValue(name, value); }}"
    )
}

pub fn widget(bundler: &Bundler) -> Result<String> {
    let module = bundler.bundle("fuxa/widget.js", &["--format=esm"])?;
    // FUXA runs the code as a classic script, after treating each `/*` as the start of a comment.
    let is_safe = |code: &&str| {
        !code.contains("]]>") && code.matches("/*").count() == code.matches("*/").count()
    };
    let code = module
        .split_once("\nexport {")
        .map(|it| it.0)
        .filter(is_safe);
    let code = code.ok_or_else(|| Error::Build("FUXA would break the widget's script. Remove `/*` and `]]>` from its texts and patterns.".into()))?;
    Ok(text(&source("fuxa/widget.svg"))?.replace("%SCRIPT%", &script(code)))
}
