//! All Rust code of the manual is compiled: the tutorial's as an example, and the rest as doc tests.

#[test]
fn the_blocks_of_the_tutorial_are_its_example() {
    let page = include_str!("../../../docs/tutorial.md");
    let blocks = page
        .split("```rust")
        .skip(1)
        .flat_map(|block| block.split("```").next());
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//!");
    let example = include_str!("../../../examples/tutorial.rs")
        .lines()
        .filter(is_code);
    assert_eq!(
        Vec::from_iter(blocks.flat_map(str::lines).filter(is_code)),
        Vec::from_iter(example)
    );
}

#[test]
fn every_other_page_with_rust_code_is_compiled() {
    let compiled = include_str!("../../../examples/manual.rs");
    for page in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap() {
        let page = page.unwrap();
        let name = page.file_name().into_string().unwrap();
        if name.ends_with(".md") && name != "tutorial.md" {
            let text = std::fs::read_to_string(page.path()).unwrap();
            assert!(!text.contains("```rust,ignore"), "{name}");
            assert!(
                !text.contains("```rust") || compiled.contains(&name),
                "{name}"
            );
        }
    }
}
