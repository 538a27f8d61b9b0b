//! Validates `[[maps]]`: the models and drawings that become levels, and the tags of their objects.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use tagfrag_base::api_error::quote;
use tagfrag_base::suggestion::did_you_mean;
use tagfrag_core::project::{Faults, KnownTags};
use tagfrag_engine::plant::{ObjectKind, PlantObject};
use tagfrag_games::wads::MapBinding;
use tagfrag_maps::{
    BuildOptions, BuiltMap, MapError, Progress, Source, kind_of_mark, without_copy_number,
};
use tagfrag_protocol::Value;
use tagfrag_tags::{DataType, Expression, Reference, TagDefinition, TagOrigin, TagPath, fold_case};
use toml::Spanned;

const MAX_MAPS: usize = 32;
const MAX_NAME_BYTES: usize = 40;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [[maps]]")]
pub(super) struct RawMap {
    name: Spanned<String>,
    source: Spanned<String>,
    scale: Option<Spanned<Value>>,
    storey: Option<Spanned<i64>>,
    #[serde(default)]
    bindings: Vec<RawBinding>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a binding such as { object = \"door_A\", tag = \"[default]A\" }"
)]
struct RawBinding {
    object: Spanned<String>,
    tag: Spanned<String>,
}

/// A map that the project lists.
#[derive(Clone, Debug)]
pub struct MapConfig {
    /// What a game gives as its `pwads`.
    pub name: String,
    /// The tags of its objects.
    pub bindings: Arc<[MapBinding]>,
    pub(super) source: PathBuf,
    /// The source's contents, if the project is embedded in the binary.
    pub(super) embedded: Option<Arc<[u8]>>,
    options: BuildOptions,
    /// `file:line` of the source, and then of each binding.
    places: Arc<[String]>,
}

/// The index of an object's binding. A copy with no binding of its own has that of its original.
pub fn binding_of(object: &PlantObject, bindings: &[MapBinding]) -> Option<usize> {
    let find = |name: &str| {
        let name = fold_case(name);
        bindings
            .iter()
            .position(|it| it.kind == object.kind && fold_case(&it.object) == name)
    };
    find(&object.name).or_else(|| find(without_copy_number(&object.name)))
}

impl MapConfig {
    /// Builds the level. This blocks.
    pub fn build(&self, progress: Progress) -> Result<BuiltMap, MapError> {
        let (bytes, folder) = match &self.embedded {
            Some(bytes) => (bytes.to_vec(), None),
            None => (
                tagfrag_maps::read_file(&self.source)?,
                self.source.parent().map(Path::to_owned),
            ),
        };
        tagfrag_maps::build(
            &Source {
                bytes: &bytes,
                folder,
            },
            self.options,
            progress,
        )
    }

    /// Changes whenever the level may have: with its settings, its file or a `.bin` file beside that.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        format!("{:?}", self.options).hash(&mut hasher);
        let folder = self.source.parent().filter(|_| self.embedded.is_none());
        let beside = folder.into_iter().flat_map(super::watch::visible_entries);
        for file in beside.filter(|it| {
            *it == self.source
                || it
                    .extension()
                    .is_some_and(|it| it.eq_ignore_ascii_case("bin"))
        }) {
            (
                &file,
                file.metadata().ok().as_ref().map(super::watch::stamp),
            )
                .hash(&mut hasher);
        }
        hasher.finish()
    }

    /// A failed build, as `file:line: cause`.
    pub fn fault(&self, cause: impl std::fmt::Display) -> String {
        format!("{}: {cause}", self.places[0])
    }

    /// A fault for each binding whose object is not among `objects`.
    pub fn missing_objects(&self, objects: &[PlantObject]) -> Vec<String> {
        let names = || {
            objects
                .iter()
                .flat_map(|it| [&it.name, without_copy_number(&it.name)])
        };
        let known: HashSet<_> = names().map(fold_case).collect();
        let missing = self
            .bindings
            .iter()
            .zip(&self.places[1..])
            .filter(|(it, _)| !known.contains(&fold_case(&it.object)));
        let describe = |(MapBinding { object, .. }, place): (&MapBinding, &String)| {
            let offer = did_you_mean(object, names());
            format!(
                "{place}: The map {} has no object {}; check its name in the drawing.{offer}",
                self.name,
                quote(object)
            )
        };
        missing.map(describe).collect()
    }
}

fn alarm_binding(
    text: &str,
    tags: &[TagDefinition],
    known: &KnownTags,
) -> Result<(TagPath, Expression, Vec<TagPath>), String> {
    let path = TagPath::parse_folder(text).map_err(|error| error.to_string())?;
    let literal = path.as_str().replace('\\', "\\\\").replace('\'', "\\'");
    let count: Expression = format!("alarmCount('{literal}')")
        .parse()
        .map_err(|error| format!("{error}"))?;
    count
        .inputs()
        .iter()
        .try_for_each(|it| known.check_input(it))?;
    let prefix = fold_case(&path.prefix());
    let is_counted = |tag: &&TagDefinition| {
        !tag.alarms.is_empty() && (tag.path == path || tag.path.key().starts_with(&prefix))
    };
    let revealed: Vec<_> = tags
        .iter()
        .filter(is_counted)
        .map(|it| it.path.clone())
        .chain([path.clone()])
        .collect();
    // A beacon that could never light would read as "all is well".
    if revealed.len() == 1 && tags.iter().any(|it| it.path == path) {
        return Err(format!(
            "{path} has no alarm; add one, or bind a folder that has some."
        ));
    }
    Ok((path, count, revealed))
}

fn check_tag(kind: ObjectKind, tag: &TagDefinition) -> Result<(), String> {
    let (path, name) = (&tag.path, kind.name());
    match (kind, &tag.origin, tag.data_type) {
        (ObjectKind::Sign, ..) => Ok(()),
        (_, _, DataType::String | DataType::DateTime) => Err(format!(
            "{path} is no boolean or number, which a {name} needs."
        )),
        (ObjectKind::Zone, TagOrigin::Memory { .. }, _) => Ok(()),
        (ObjectKind::Zone, ..) => Err(format!(
            "{path} is not a memory tag. The game never acts on the plant, so give the zone a tag with no device and no expression."
        )),
        _ => Ok(()),
    }
}

fn binding(
    raw: &RawBinding,
    tags: &[TagDefinition],
    known: &KnownTags,
    faults: &mut Faults,
) -> Option<MapBinding> {
    let (object, text) = (raw.object.get_ref().trim().to_owned(), raw.tag.get_ref());
    let marks = ObjectKind::ALL
        .map(|it| format!("{}_", it.name()))
        .join(", ");
    let advice = format!(
        "{} cannot have a tag; its name must start with one of {marks}.",
        quote(&object)
    );
    let kind = faults.check(&raw.object, kind_of_mark(&object).ok_or(advice))?;
    if kind == ObjectKind::Alarm {
        let (path, count, revealed) = faults.check(&raw.tag, alarm_binding(text, tags, known))?;
        return Some(MapBinding {
            object,
            kind,
            path,
            source: Some(count),
            revealed,
        });
    }
    let path: TagPath = faults.check(&raw.tag, text.parse())?;
    faults.check(
        &raw.tag,
        known.find(&path).and_then(|tag| check_tag(kind, &tag)),
    )?;
    let source = (kind != ObjectKind::Zone).then(|| {
        Reference {
            path: path.clone(),
            property: tagfrag_tags::Property::Value,
        }
        .into()
    });
    Some(MapBinding {
        object,
        kind,
        revealed: vec![path.clone()],
        path,
        source,
    })
}

fn map(raw: &RawMap, tags: &[TagDefinition], known: &KnownTags, faults: &mut Faults) -> MapConfig {
    let (name, source) = (
        raw.name.get_ref().trim(),
        raw.source.get_ref().trim().replace('\\', "/"),
    );
    let is_plain = |it: char| it.is_alphanumeric() || matches!(it, '-' | '_' | ' ');
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.chars().all(is_plain) {
        faults.add(
            &raw.name,
            format!(
                "Give a map a name of up to {MAX_NAME_BYTES} letters, digits, spaces, - and _."
            ),
        );
    }
    if !Path::new(&source)
        .components()
        .all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
    {
        faults.add(&raw.source, "A map's source must be in the project's folder; copy it there, as in \"maps/hall.glb\".");
    }
    let scale = raw.scale.as_ref().and_then(|raw| {
        let text = match raw.get_ref() {
            Value::Text(text) => text.clone(),
            Value::Int(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            _ => String::new(),
        };
        faults.check(raw, text.parse())
    });
    let storey = faults
        .within("storey", raw.storey.clone(), 1000)
        .map(|it| it as usize);
    let (mut bindings, mut objects) = (Vec::new(), HashSet::new());
    let mut places = vec![faults.sources.place(raw.source.span().start)];
    for each in &raw.bindings {
        if !objects.insert(fold_case(each.object.get_ref().trim())) {
            faults.add(
                &each.object,
                format!(
                    "{} has two bindings; remove one.",
                    quote(each.object.get_ref())
                ),
            );
        } else if let Some(binding) = binding(each, tags, known, faults) {
            bindings.push(binding);
            places.push(faults.sources.place(each.object.span().start));
        }
    }
    MapConfig {
        name: name.into(),
        bindings: bindings.into(),
        source: faults.folder().join(
            Path::new(&source)
                .components()
                .filter(|it| *it != Component::CurDir)
                .collect::<PathBuf>(),
        ),
        embedded: None,
        options: BuildOptions {
            scale,
            storey,
            with_preview: false,
        },
        places: places.into(),
    }
}

pub(super) fn build(
    raw: &[RawMap],
    tags: &[TagDefinition],
    known: &KnownTags,
    faults: &mut Faults,
) -> Vec<MapConfig> {
    if let Some(extra) = raw.get(MAX_MAPS) {
        faults.add(
            &extra.name,
            format!("A project may have {MAX_MAPS} maps; remove some."),
        );
    }
    let mut names = HashSet::new();
    for repeated in raw
        .iter()
        .filter(|it| !names.insert(fold_case(it.name.get_ref().trim())))
    {
        faults.add(
            &repeated.name,
            format!(
                "Two maps are called {}; rename one.",
                quote(repeated.name.get_ref())
            ),
        );
    }
    raw.iter().map(|it| map(it, tags, known, faults)).collect()
}
