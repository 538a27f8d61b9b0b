//! Writes the placeholder IWADs into a folder: `cargo run --example placeholders -- FOLDER`.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).map(PathBuf::from);
    let folder = folder.ok_or("Name the folder to write into.")?;
    std::fs::create_dir_all(&folder)?;
    for game in tagfrag_placeholder::GAMES {
        let path = folder.join(format!("{}.wad", game.info().id));
        // A real IWAD has the same name, and must not be lost.
        let created = std::fs::File::create_new(&path);
        let mut file = created.map_err(|error| format!("{}: {error}", path.display()))?;
        std::io::Write::write_all(&mut file, &tagfrag_placeholder::iwad(game))?;
        println!("{}", path.display());
    }
    Ok(())
}
