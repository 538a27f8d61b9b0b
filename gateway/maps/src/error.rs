//! Why a file gives no level.

/// The kinds of refusal. `docs/reference/plant-maps.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the manual describes each code")]
pub enum MapErrorCode {
    Unreadable,
    NotGltf,
    NotSvg,
    Damaged,
    CompressedMesh,
    SkinnedMesh,
    OutsideFolder,
    NoScale,
    NoFloor,
    NoSuchStorey,
    StartInWall,
    TooLarge,
    Failed,
}

/// A refusal, which names the object and says what to change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {detail}", code.name())]
pub struct MapError {
    /// The kind of refusal.
    pub code: MapErrorCode,
    /// Whole sentences for the user.
    pub detail: String,
}

impl MapErrorCode {
    /// The code as a user sees it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::NotGltf => "not_gltf",
            Self::NotSvg => "not_svg",
            Self::Damaged => "damaged",
            Self::CompressedMesh => "compressed_mesh",
            Self::SkinnedMesh => "skinned_mesh",
            Self::OutsideFolder => "outside_folder",
            Self::NoScale => "no_scale",
            Self::NoFloor => "no_floor",
            Self::NoSuchStorey => "no_such_storey",
            Self::StartInWall => "start_in_wall",
            Self::TooLarge => "too_large",
            Self::Failed => "failed",
        }
    }

    pub(crate) fn because(self, detail: impl Into<String>) -> MapError {
        MapError {
            code: self,
            detail: detail.into(),
        }
    }
}

/// A name from the file, short enough for a message and safe for a terminal.
pub(crate) fn quoted(name: &str) -> String {
    format!("\"{:.80}\"", name.replace(char::is_control, "\u{fffd}"))
}

/// How to give this scale, for the user of the command and for the author of a project.
pub(crate) fn scale_option(value: impl std::fmt::Display) -> String {
    format!("--scale {value} (in a project, scale = \"{value}\")")
}

/// The first few of `items`, and how many more there are.
pub(crate) fn listed(items: &[String]) -> String {
    const SHOWN: usize = 12;
    match items.split_at_checked(SHOWN) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
