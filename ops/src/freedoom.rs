//! Puts Freedoom in the wads folder, so that mods can be tried with no game of one's own.

use std::path::Path;
use std::process::Command;

use crate::inputs::Inputs;
use crate::{Cache, Error, Result, announce, process};

const WADS: [&str; 2] = ["freedoom1.wad", "freedoom2.wad"];

/// Uses the folder that `gateway` will when it serves with `flags`. What is there stays.
pub fn install(cache: &Cache, gateway: &Path, flags: &[String]) -> Result<()> {
    let mut ask = Command::new(gateway);
    ask.args(["wads", "folder"]).args(data_dir_flag(flags));
    let folder = process::output(&mut ask);
    let folder = folder.ok_or_else(|| Error::Build("The data folder cannot be used.".into()))?;

    for name in WADS {
        let path = Path::new(&folder).join(name);
        if !path.exists() {
            let source = Inputs::new(cache).freedoom()?.join(name);
            announce(format_args!("Copying {name} to {folder}"));
            // Under a hidden name until it is whole, in case this is interrupted.
            let draft = path.with_file_name(format!(".{name}"));
            let copied = std::fs::copy(source, &draft).and_then(|_| std::fs::rename(&draft, &path));
            copied.map_err(Error::file(&path))?;
        }
    }
    Ok(())
}

fn data_dir_flag(flags: &[String]) -> &[String] {
    match flags.iter().position(|flag| flag.starts_with("--data-dir")) {
        Some(place) if flags[place].contains('=') => &flags[place..=place],
        Some(place) => &flags[place..flags.len().min(place + 2)],
        None => &[],
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_data_folder_is_found_in_either_spelling() {
        for (flags, found) in [
            ("--listen x --data-dir d --project p", "--data-dir d"),
            ("--data-dir=d --project p", "--data-dir=d"),
            ("--listen x", ""),
        ] {
            let flags: Vec<_> = flags.split(' ').map(String::from).collect();
            assert_eq!(super::data_dir_flag(&flags).join(" "), found);
        }
    }
}
