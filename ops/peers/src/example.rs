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

/// Each block in `language` that the README or the manual has, after its page's name.
pub fn blocks(language: &str) -> Vec<(String, String)> {
    let (root, mut blocks) = (tagfrag_ops::root(), Vec::new());
    let pages = tagfrag_ops::files(&root.join("docs")).unwrap().into_iter();
    for file in pages
        .filter(|it| it.extension() == Some("md".as_ref()))
        .chain([root.join("README.md")])
    {
        let page = file.file_stem().unwrap().to_string_lossy();
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.split("```").skip(1).step_by(2);
        let code = code.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        blocks.extend(code.map(|code| (page.to_string(), code.to_owned())));
    }
    assert!(!blocks.is_empty(), "the manual has no {language}");
    blocks
}
