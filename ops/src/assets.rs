//! Gathers and compresses everything that the gateway serves under `/res/tagfrag/`.

use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use tagfrag_engine::Game;

use crate::cache::{Cache, sha256};
use crate::inputs::Inputs;
use crate::{Error, Result, announce, engines, manifest, typings, web};

/// Above this size the best brotli setting takes minutes for a few percent.
const LARGEST_FOR_BEST_BROTLI: usize = 8 << 20;

/// The files that scripts name with their hash, so that a browser never asks for them twice. Each
/// comes after those that it names itself.
const STAMPED: [&str; 5] = [
    "component.wasm",
    "component-glue.js",
    "worker.js",
    "widgets.wasm",
    "widgets-glue.js",
];

/// A file to embed.
pub struct Asset {
    name: String,
    sha256: String,
    /// Holds the file as `bytes`, `gzip` and `brotli`.
    folder: PathBuf,
}

/// Fetches and builds whatever is not yet in the cache.
pub fn build(cache: &Cache) -> Result<Vec<Asset>> {
    let inputs = Inputs::new(cache);
    let mut files = inputs.bundled()?;
    for game in Game::ALL {
        files.push(engines::module(cache, &inputs, game)?);
    }
    files.extend(web::files(cache)?);

    let place = |file: &PathBuf| STAMPED.iter().position(|name| file.ends_with(name));
    files.sort_by_key(|file| place(file).unwrap_or(STAMPED.len()));
    let mut assets = Vec::new();
    for file in files {
        let (name, mut bytes) = (file_name(&file), crate::read(&file)?);
        if name.ends_with(".js") {
            bytes = stamp(String::from_utf8_lossy(&bytes).into(), &assets).into();
        }
        assets.push(compress(cache, &name, &bytes)?);
    }

    let generated = [
        ("tagfrag.d.ts", typings::declarations()),
        ("custom-elements.json", manifest::custom_elements()),
    ];
    let generated = generated.map(|(name, text)| compress(cache, name, text.as_bytes()));
    assets.into_iter().map(Ok).chain(generated).collect()
}

fn stamp(script: String, assets: &[Asset]) -> String {
    let stamped = assets.iter().filter(|it| STAMPED.contains(&&*it.name));
    stamped.fold(script, |script, Asset { name, sha256, .. }| {
        let address = format!("./{name}");
        script.replace(&address, &format!("{address}?{}", &sha256[..16]))
    })
}

/// Copies the assets to `out_dir`, with an `assets.rs` whose one expression embeds them.
pub fn embed(assets: &[Asset], out_dir: &Path) -> Result<()> {
    let mut table = String::from("&[");
    for Asset {
        name,
        sha256,
        folder,
    } in assets
    {
        let _ = write!(table, "Asset {{ name: {name:?}, sha256: {sha256:?},");
        for encoding in ["bytes", "gzip", "brotli"] {
            let copy = out_dir.join(format!("{name}.{encoding}"));
            crate::write(&copy, crate::read(&folder.join(encoding))?)?;
            let _ = write!(table, "{encoding}: include_bytes!({copy:?}),");
        }
        table += "},\n";
    }
    crate::write(&out_dir.join("assets.rs"), table + "]")
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

fn compress(cache: &Cache, name: &str, bytes: &[u8]) -> Result<Asset> {
    let sha256 = sha256(bytes);
    let folder = cache.entry(&format!("compressed/{name}"), &sha256, |folder| {
        announce(format_args!("Compressing {name}"));
        crate::write(&folder.join("bytes"), bytes)?;
        crate::write(
            &folder.join("gzip"),
            gzip(bytes).map_err(Error::file(folder))?,
        )?;
        crate::write(
            &folder.join("brotli"),
            brotli(bytes).map_err(Error::file(folder))?,
        )
    })?;
    Ok(Asset {
        name: name.into(),
        sha256,
        folder,
    })
}

fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes)?;
    encoder.finish()
}

fn brotli(mut bytes: &[u8]) -> io::Result<Vec<u8>> {
    let settings = brotli::enc::BrotliEncoderParams {
        quality: if bytes.len() > LARGEST_FOR_BEST_BROTLI {
            9
        } else {
            11
        },
        lgwin: 24,
        ..Default::default()
    };
    let mut compressed = Vec::new();
    brotli::BrotliCompress(&mut bytes, &mut compressed, &settings)?;
    Ok(compressed)
}
