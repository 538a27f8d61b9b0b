//! Lists the public surface, which is everything that a user's program can name, with one fact on
//! each line, and compares it with each release's.

use std::collections::BTreeSet;

use serde_json::Value;
use tagfrag_base::api_error::ErrorCode;
use tagfrag_engine::props::Prop;
use tagfrag_protocol::{Reply, Request};

use super::{releases, text};
use crate::support::{Gateway, PageSocket};

#[derive(Default)]
struct Surface(BTreeSet<String>);

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

impl Surface {
    fn add(&mut self, line: String) {
        self.0.insert(line.replace('"', ""));
    }

    fn command(&mut self, line: &str, command: &clap::Command) {
        self.add(format!("command {line}"));
        for argument in command.get_arguments() {
            let name =
                (argument.get_long()).map_or(argument.get_id().to_string(), |it| format!("--{it}"));
            let need = if argument.is_required_set() {
                "takes"
            } else {
                "may take"
            };
            let start = format!("command {line} {need} {name}");
            self.0.extend(
                argument
                    .get_env()
                    .map(|it| format!("{start}, or {}", it.display())),
            );
            let defaults = argument.get_default_values().iter();
            self.0
                .extend(defaults.map(|it| format!("{start}, by default {}", it.display())));
            let choices = argument.get_possible_values();
            self.0.extend(
                choices
                    .iter()
                    .map(|it| format!("{start} {}", it.get_name())),
            );
            self.add(start);
        }
        for inner in command.get_subcommands() {
            self.command(&format!("{line} {}", inner.get_name()), inner);
        }
    }

    /// Adds the facts of a JSON schema. References are expanded in place, so that schemas' names
    /// are free to change.
    fn shape(&mut self, location: &str, schema: &Value, document: &Value) {
        if let Some(link) = schema["$ref"].as_str() {
            self.shape(location, document.pointer(&link[1..]).unwrap(), document);
        }
        for kind in items(&schema["type"])
            .chain([&schema["type"]])
            .filter_map(Value::as_str)
        {
            if !["object", "array"].contains(&kind) {
                self.add(format!("{location}: {kind}"));
            }
        }
        for choice in items(&schema["enum"]).chain(schema.get("const")) {
            self.add(format!("{location} = {choice}"));
        }
        for (name, inner) in members(&schema["properties"]) {
            let mark = if items(&schema["required"]).any(|it| it == name) {
                ""
            } else {
                "?"
            };
            self.shape(&format!("{location}.{name}{mark}"), inner, document);
        }
        for (index, inner) in items(&schema["prefixItems"]).enumerate() {
            self.shape(&format!("{location}[{index}]"), inner, document);
        }
        if let Some(inner) = schema.get("items") {
            self.shape(&format!("{location}[]"), inner, document);
        }
        for inner in ["allOf", "anyOf", "oneOf"]
            .iter()
            .flat_map(|key| items(&schema[key]))
        {
            self.shape(location, inner, document);
        }
    }

    fn routes(&mut self, document: &Value) {
        for (path, methods) in members(&document["paths"]) {
            for (method, operation) in members(methods) {
                let route = format!("route {}", operation["operationId"]);
                self.add(format!("{route} is {} {path}", method.to_uppercase()));
                for it in items(&operation["parameters"]) {
                    let mark = if it["required"] == true { "" } else { "?" };
                    self.shape(
                        &format!("{route} {} {}{mark}", it["in"], it["name"]),
                        &it["schema"],
                        document,
                    );
                }
                for (_, content) in members(&operation["requestBody"]["content"]) {
                    self.shape(&format!("{route} body "), &content["schema"], document);
                }
                for (status, response) in members(&operation["responses"]) {
                    let location = if status == "default" {
                        "problem".into()
                    } else {
                        format!("{route} {status}")
                    };
                    self.add(location.clone());
                    for (media_type, content) in members(&response["content"]) {
                        self.add(format!("{location} {media_type}"));
                        self.shape(&format!("{location} "), &content["schema"], document);
                    }
                }
            }
        }
    }

    fn component(&mut self, manifest: &Value) {
        for prop in Prop::all() {
            self.add(format!(
                "prop {}: {:?} = {:?}",
                prop.path(),
                prop.kind(),
                prop.default()
            ));
        }
        for element in items(&manifest["modules"]).flat_map(|it| items(&it["declarations"])) {
            for kind in ["attributes", "members", "events"] {
                let names = items(&element[kind]).map(|it| &it["name"]);
                names.for_each(|name| {
                    self.add(format!("element {} {kind} {name}", element["tagName"]))
                });
            }
        }
    }

    /// Serde lists the kinds that it knows only in an error.
    fn messages<T: serde::de::DeserializeOwned>(&mut self, direction: &str) {
        let error = serde_json::from_str::<T>(r#"{"?":{}}"#)
            .err()
            .unwrap()
            .to_string();
        for kind in error.split('`').skip(3).step_by(2) {
            self.add(format!("socket {direction} {kind}"));
        }
    }

    fn of(gateway: &Gateway) -> Self {
        let mut surface = Self::default();
        surface.command("tagfrag", &tagfrag::cli::command());
        surface.routes(&gateway.get("/api/v1/openapi.json").ok());
        surface.component(&gateway.get("/res/tagfrag/custom-elements.json").ok());
        surface.messages::<Request>("request");
        surface.messages::<Reply>("reply");
        (surface.0).extend(
            ErrorCode::ALL
                .iter()
                .map(|code| format!("code {}", code.name())),
        );
        let feed = gateway.get("/api/v1/feed/schema.json").ok();
        for kind in items(&feed["oneOf"]).chain([&feed["$defs"]["request"]]) {
            let name = kind["$ref"]
                .as_str()
                .unwrap_or("request")
                .replace("#/$defs/", "");
            surface.shape(&format!("feed {name}"), kind, &feed);
        }
        let mut page = PageSocket::open(gateway);
        page.join(1, "Ann", "");
        for tag in items(&gateway.get("/api/v1/tags").ok()["tags"]) {
            surface.add(format!("tag {}: {}", tag["path"], tag["type"]));
        }
        for line in gateway.get("/metrics").body.lines() {
            surface.0.extend(
                line.strip_prefix("# TYPE tagfrag_")
                    .map(|it| format!("metric tagfrag_{it}")),
            );
        }
        surface
    }
}

/// This test also writes the current surface to `target/tmp/surface.txt`, for the next release's
/// folder.
#[test]
fn nothing_that_was_released_has_gone_or_changed() {
    let Surface(present) = Surface::of(&Gateway::start());
    let listing: String = present.iter().flat_map(|line| [line, "\n"]).collect();
    std::fs::write(
        concat!(env!("CARGO_TARGET_TMPDIR"), "/surface.txt"),
        listing,
    )
    .unwrap();
    for release in releases() {
        let released = text(release.join("surface.txt"));
        // A parameter that a caller had to give may have become optional.
        let is_relaxed = |line: &str| {
            line.contains(" query ") && present.contains(&line.replacen("[]: ", "?[]: ", 1))
                || line.starts_with("command ")
                    && present.contains(&line.replacen(" takes ", " may take ", 1))
        };
        // A prop may have gained choices.
        let is_widened = |line: &str| {
            let parts = |line: &str| {
                Vec::from_iter(line.split(['[', ']', ',']).map(|it| it.trim().to_owned()))
            };
            let has_all = |now: &String| parts(line).iter().all(|part| parts(now).contains(part));
            line.contains(": Choice([") && present.iter().any(has_all)
        };
        let broken: Vec<_> = released
            .lines()
            .filter(|it| !present.contains(*it) && !is_relaxed(it) && !is_widened(it))
            .collect();
        assert!(broken.is_empty(), "{release:?} had:\n{}", broken.join("\n"));

        // A released command or request must not gain a required argument or field either.
        let is_requirement = |line: &&String| {
            line.contains(" takes ")
                || line.starts_with("route")
                    && [" body ", " query ", " header "]
                        .iter()
                        .any(|it| line.contains(it))
                    && !line.contains('?')
        };
        let was_released = |line: &&String| {
            let owner = line
                .split(" takes ")
                .next()
                .filter(|_| line.starts_with("command"))
                .map(|it| format!("{it}\n"));
            let route = || {
                line.split(' ')
                    .take(2)
                    .flat_map(|word| [word, " "])
                    .collect::<String>()
                    + "is "
            };
            released.contains(&owner.unwrap_or_else(route))
        };
        let requirements = present.iter().filter(is_requirement).filter(was_released);
        let name = |line: &str| line.split([':', '=']).next().unwrap().to_owned();
        let new: Vec<_> = requirements
            .filter(|line| !released.contains(&name(line)))
            .collect();
        assert!(new.is_empty(), "{release:?} did not need: {new:#?}");
    }
}
