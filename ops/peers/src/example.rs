//! The manual's examples, so that the tests run what people read.

/// The code block that follows `<!-- example: NAME -->` in `docs/PAGE.md`, with each of
/// `replacements` made. The examples' addresses are never the tests' own, so they must be replaced.
pub fn example(page: &str, name: &str, replacements: &[(&str, &str)]) -> String {
    let file = tagfrag_ops::root().join(format!("docs/{page}.md"));
    let text = std::fs::read_to_string(file).unwrap();
    let marked = text.split_once(&format!("<!-- example: {name} -->"));
    let (_, rest) = marked.unwrap_or_else(|| panic!("{page}.md has no example {name}"));
    let block = rest.split("```").nth(1).unwrap();
    let mut code = block.split_once('\n').unwrap().1.to_owned();
    for (old, new) in replacements {
        assert!(code.contains(old), "{old} is not in {page}.md's {name}");
        code = code.replace(old, new);
    }
    code
}
