//! The names that give an object a meaning.

use tagfrag_engine::plant::ObjectKind;

/// What a mark makes of its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarkKind {
    Spawn,
    NoCollision,
    Movable,
    Object(ObjectKind),
}

impl MarkKind {
    pub fn of(name: &str) -> Option<Self> {
        let (word, _) = name.trim().split_once('_')?;
        match &*word.to_ascii_lowercase() {
            "spawn" => Some(Self::Spawn),
            "nocol" => Some(Self::NoCollision),
            "movable" => Some(Self::Movable),
            word => (ObjectKind::ALL.into_iter())
                .find(|kind| kind.name() == word)
                .map(Self::Object),
        }
    }
}

/// The mark that a name such as `Door CIP` would be with an underscore. It is only suggested,
/// because `Door frame` and `Light grey` are ordinary names.
pub(crate) fn suggested_mark(name: &str) -> Option<String> {
    let (word, rest) = name.trim().split_once([' ', '-', ':'])?;
    let mark = format!(
        "{}_{}",
        word.to_ascii_lowercase(),
        rest.trim_start_matches([' ', '-'])
    );
    (MarkKind::of(name).is_none() && MarkKind::of(&mark).is_some()).then_some(mark)
}

/// What kind of object this name marks, if it is one that a tag can be bound to.
pub fn kind_of_mark(name: &str) -> Option<ObjectKind> {
    match MarkKind::of(name)? {
        MarkKind::Object(kind) => Some(kind),
        _ => None,
    }
}

/// A name without the `.001` that Blender gives a copy.
pub fn without_copy_number(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, number))
            if number.len() >= 3 && number.bytes().all(|it| it.is_ascii_digit()) =>
        {
            stem
        }
        _ => name,
    }
}
