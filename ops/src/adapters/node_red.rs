//! The Node-RED package. Its one library is bundled, so that installing it needs no registry.

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Bundler, source, text};
use crate::{Error, Result, root, tools};

const EXAMPLE: &str = "examples/Doom on a Dashboard.json";

pub fn package(bundler: &Bundler) -> Result<Vec<u8>> {
    let own = |name: &str| text(&source("node-red").join(name));
    // Node-RED calls the module itself. Minifying the spaces also drops the comments with the library's path.
    let for_node = [
        "--platform=node",
        "--minify-whitespace",
        "--minify-identifiers",
        "--line-limit=160",
        "--footer:js=module.exports = module.exports.default;",
    ];
    let editor = bundler.bundle("node-red/editor.js", &[])?;
    let library_licence = tools::node_modules(bundler.cache)?.join("ws/LICENSE");
    let files = [
        (
            "package.json",
            own("package.json")?.replace("%VERSION%", env!("CARGO_PKG_VERSION")),
        ),
        ("nodes.js", bundler.bundle("node-red/nodes.js", &for_node)?),
        (
            "nodes.html",
            format!("<script>\n{editor}</script>\n\n{}", own("editor.html")?),
        ),
        (
            "resources/widget.js",
            bundler.bundle("node-red/widget.js", &[])?,
        ),
        (EXAMPLE, own(EXAMPLE)?),
        ("LICENSE", text(&root().join("LICENSE"))?),
        ("LICENSE-ws", text(&library_licence)?),
    ];
    let pack = || {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
        for (name, text) in &files {
            let mut header = tar::Header::new_ustar();
            header.set_size(text.len() as u64);
            header.set_mode(0o644);
            header.set_mtime(0);
            archive.append_data(&mut header, format!("package/{name}"), text.as_bytes())?;
        }
        archive.into_inner()?.finish()
    };
    pack().map_err(Error::file(&bundler.output))
}
