//! The examples at the end of each command's help.

use clap::Command;

/// Each subcommand's name, or "" for the program itself, and its examples without the leading
/// `tagfrag`.
const EXAMPLES: [(&str, &[&str]); 17] = [
    ("", &["serve", "init my-plant", "help serve"]),
    (
        "serve",
        &[
            "serve",
            "serve --project my-plant --listen 0.0.0.0:9188 --anonymous-role player",
            "serve --tls-cert gateway.crt --tls-key gateway.key --log-format json",
            "serve --historian-url postgresql://tagfrag@db/plant --mqtt-url mqtt://broker",
        ],
    ),
    ("wads", &["wads list", "wads folder"]),
    (
        "simulate",
        &["simulate --gateway http://127.0.0.1:9188 --players 4 --seconds 60"],
    ),
    ("init", &["init my-plant"]),
    (
        "browse",
        &[
            "browse Press --project my-plant",
            "browse Press --project my-plant --into [default]Press",
        ],
    ),
    (
        "import",
        &["import tags.csv --device Plc1 --into [default]Line3 --project my-plant"],
    ),
    (
        "map",
        &[
            "map build hall.glb --output hall.wad --preview hall.png",
            "map build plan.svg --scale 1:100 --output hall.wad",
        ],
    ),
    ("check", &["check --project my-plant"]),
    (
        "replay",
        &["replay run.lmp --iwad doom2.wad --statdump levels.txt"],
    ),
    (
        "user",
        &[
            "user add ann --role operator --password-stdin",
            "user role ann admin",
            "user list",
        ],
    ),
    (
        "token",
        &[
            "token create prometheus --role viewer --expires 90d",
            "token revoke prometheus",
        ],
    ),
    (
        "backup",
        &["backup tagfrag.zip --data-dir /var/lib/tagfrag"],
    ),
    (
        "restore",
        &["restore tagfrag.zip --data-dir /var/lib/tagfrag --project /etc/tagfrag/project"],
    ),
    ("repair", &["repair --data-dir /var/lib/tagfrag"]),
    (
        "take-over",
        &["take-over --historian-url postgresql://tagfrag@db/plant --data-dir /var/lib/tagfrag"],
    ),
    ("completions", &["completions bash"]),
];

pub(super) fn add(program: Command) -> Command {
    EXAMPLES
        .into_iter()
        .fold(program, |program, (name, lines)| {
            let text = format!("Examples:\n  tagfrag {}", lines.join("\n  tagfrag "));
            match name {
                "" => program.after_help(text),
                name => program.mut_subcommand(name, |command| command.after_help(text)),
            }
        })
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind;

    use super::*;
    use crate::cli::command;

    #[test]
    fn every_command_has_examples_and_they_parse() {
        assert!(
            command()
                .get_subcommands()
                .all(|it| it.get_after_help().is_some())
        );
        for line in EXAMPLES.iter().flat_map(|(_, lines)| *lines) {
            let words = ["tagfrag"].into_iter().chain(line.split(' '));
            if let Err(error) = command().try_get_matches_from(words) {
                assert_eq!(error.kind(), ErrorKind::DisplayHelp, "{line}: {error}");
            }
        }
    }
}
