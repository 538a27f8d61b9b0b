//! Parses an SVG file with `usvg`, and keeps what that leaves out: labels, heights and the page's units.

use std::collections::HashMap;
use std::rc::Rc;

use usvg::roxmltree::{Document, Node, ParsingOptions};

use super::Scale;
use crate::METRE;
use crate::error::{MapError, MapErrorCode, quoted, scale_option};
use crate::marks::MarkKind;

const MAX_BYTES: usize = 32 << 20;
/// This also bounds how deeply the parser recurses.
const MAX_NODES: u32 = 300_000;
const SVG: &str = "http://www.w3.org/2000/svg";
const METRES_PER_PIXEL: f64 = 0.0254 / 96.0;
/// A page that is smaller than this is paper, and not the hall at its real size.
const MIN_REAL_METRES: f64 = 3.0;

/// What is known about one element.
#[derive(Clone)]
pub struct Label {
    pub name: Rc<str>,
    /// The height that the element gives, in map units.
    pub height: Option<f64>,
}

pub struct Drawing {
    pub tree: usvg::Tree,
    /// By the element's id in `tree`.
    pub labels: HashMap<String, Label>,
    /// How many map units one of the tree's pixels is.
    pub unit: f64,
}

fn not_svg(cause: impl std::fmt::Display) -> MapError {
    let cause = cause.to_string().replace(char::is_control, " ");
    MapErrorCode::NotSvg.because(format!(
        "The file is not valid SVG ({cause:.160}). Save it again as SVG, or export glTF."
    ))
}

fn too_large() -> MapError {
    MapErrorCode::TooLarge.because(format!(
        "The drawing is over {} MiB or {MAX_NODES} elements, or nests them too deeply; remove pictures, hatching and details.",
        MAX_BYTES >> 20
    ))
}

fn parse_xml(text: &str) -> Result<Document<'_>, MapError> {
    let options = ParsingOptions {
        allow_dtd: true,
        nodes_limit: MAX_NODES,
        ..ParsingOptions::default()
    };
    Document::parse_with_options(text, options).map_err(|error| match error {
        usvg::roxmltree::Error::NodesLimitReached => too_large(),
        error => not_svg(error),
    })
}

fn label_of(element: Node) -> Option<Label> {
    let is_label = |name| {
        matches!(
            name,
            "label" | "aria-label" | "data-label" | "data-name" | "name"
        )
    };
    let labels = element
        .attributes()
        .filter(|it| is_label(it.name()))
        .map(|it| it.value());
    let title = element
        .children()
        .find(|it| it.has_tag_name("title"))
        .and_then(|it| it.text());
    let names: Vec<_> = labels.chain(title).chain(element.attribute("id")).collect();
    // A height is given as `data-height="2.5"`, or after the name, as in `Filler h=2.5`.
    let suffix = |name: &str| name.to_ascii_lowercase().rfind(" h=");
    let in_name = names
        .iter()
        .find_map(|name| Some(&name[suffix(name)? + " h=".len()..]));
    let height = match element.attribute("data-height").or(in_name).map(str::parse) {
        Some(Ok(Scale::MetresPerUnit(metres))) => Some(metres * METRE),
        _ => None,
    };
    let name = names
        .iter()
        .find(|name| MarkKind::of(name).is_some())
        .or(names.first());
    let name =
        name.map(|name| format!("{:.200}", name[..suffix(name).unwrap_or(name.len())].trim()));
    (name.is_some() || height.is_some()).then(|| Label {
        name: name.unwrap_or_default().into(),
        height,
    })
}

/// The text with an id on each labelled element, since `usvg` keeps nothing else that could identify one.
fn with_ids(text: &str, document: &Document, labels: &mut HashMap<String, Label>) -> String {
    let (mut edited, mut copied) = (String::new(), 0);
    for element in document.descendants().filter(Node::is_element) {
        let Some(label) = label_of(element) else {
            continue;
        };
        let start = element.range().start;
        let name_end = text[start..]
            .find([' ', '\t', '\r', '\n', '/', '>'])
            .map(|it| start + it);
        if let Some(id) = element.attribute("id") {
            labels.insert(id.into(), label);
        // An element that comes from an entity is elsewhere in the text.
        } else if let Some(name_end) = name_end.filter(|&end| end > copied) {
            let id = format!("tagfrag-label-{start}");
            edited += &format!("{} id=\"{id}\"", &text[copied..name_end]);
            labels.insert(id, label);
            copied = name_end;
        }
    }
    edited + &text[copied..]
}

fn metres_per_pixel(root: Node, size: usvg::Size, scale: Option<Scale>) -> Result<f64, MapError> {
    let view_box = root
        .attribute("viewBox")
        .unwrap_or_default()
        .split([' ', ',', '\t', '\n']);
    let view_box: Vec<f64> = view_box.filter_map(|it| it.parse().ok()).collect();
    let [width, height] = [size.width(), size.height()].map(f64::from);
    let pixels_per_unit = match view_box[..] {
        [_, _, across, down] if across > 0.0 && down > 0.0 => (width / across).min(height / down),
        _ => 1.0,
    };
    let stated_width = root.attribute("width").unwrap_or_default().trim();
    let has_unit = ["mm", "cm", "in", "pt", "pc"]
        .iter()
        .any(|unit| stated_width.ends_with(unit));
    match scale {
        Some(Scale::MetresPerUnit(metres)) => Ok(metres / pixels_per_unit),
        Some(Scale::Ratio(times)) => Ok(times * METRES_PER_PIXEL),
        None if has_unit && width.max(height) * METRES_PER_PIXEL >= MIN_REAL_METRES => Ok(METRES_PER_PIXEL),
        None if has_unit => Err(MapErrorCode::NoScale.because(format!(
            "The page is {} wide, so the hall is not at its real size. Give the drawing's scale, as in {}.",
            quoted(stated_width),
            scale_option("1:100")
        ))),
        None => Err(MapErrorCode::NoScale.because(format!(
            "The drawing is {0:.0} units wide, and does not say how long a unit is. If it shows 50 m, give {1}.",
            width / pixels_per_unit,
            scale_option((50e6 * pixels_per_unit / width).round() / 1e6)
        ))),
    }
}

pub fn parse(bytes: &[u8], scale: Option<Scale>) -> Result<Drawing, MapError> {
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    let (text, mut labels) = (encoding_rs::UTF_8.decode(bytes).0, HashMap::new());
    let text = text.trim_start().trim_end_matches('\0');
    let text = with_ids(text, &parse_xml(text)?, &mut labels);
    let document = parse_xml(&text)?;
    let root = document.root_element();
    if root.tag_name().name() != "svg" || root.tag_name().namespace().is_some_and(|it| it != SVG) {
        return Err(not_svg(format!(
            "its first element is {}",
            quoted(root.tag_name().name())
        )));
    }
    let no_images = usvg::Resolvers {
        image_href: usvg::ImageHrefResolver {
            resolve_data: Box::new(|_, _, _, _| None),
            resolve_string: Box::new(|_, _, _| None),
        },
    };
    let tree = usvg::Tree::from_xmltree(&document, &usvg::Options::default(), &no_images);
    let tree = tree.map_err(|error| match error {
        usvg::Error::ElementsLimitReached | usvg::Error::ParsingFailed(_) => too_large(),
        error => not_svg(error),
    })?;
    let unit = metres_per_pixel(root, tree.size(), scale)? * METRE;
    Ok(Drawing { tree, labels, unit })
}
