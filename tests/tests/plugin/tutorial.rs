//! The tutorial's code is an example, which is compiled.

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
