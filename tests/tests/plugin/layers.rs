//! The shape of the core's source: layers that point one way, and names that mean one thing.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// From the bottom, as in `docs/architecture.md`. A folder may import only those in rows before its own.
const LAYERS: &[&[&str]] = &[
    &["tick"],
    &["diagnostics", "text"],
    &["agent"],
    &["state"],
    &["assets"],
    &["action"],
    &["zone"],
    &["route"],
    &["movement"],
    &["spatial", "pose", "population"],
    &["brain"],
    &["life", "save"],
    &["travel"],
    &["assembly"],
];

/// Each file but `lib.rs`, by its path in `src`, without its comments.
fn sources() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/bevy_throng_core/src");
    let (mut unread, mut found) = (vec![root.clone()], Vec::new());
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path != root.join("lib.rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.lines().filter(|line| !line.trim().starts_with("//"));
            let code = code.collect::<Vec<_>>().join("\n");
            found.push((path.strip_prefix(&root).unwrap().into(), code));
        }
    }
    assert!(found.len() > 100);
    found
}

fn first_word(text: &str) -> &str {
    let mut words = text
        .trim_start()
        .split(|c: char| !c.is_alphanumeric() && c != '_');
    words.next().unwrap()
}

/// The first name of each path that begins with `crate::`.
fn imports(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in code.replace("$crate", "").leak().split("crate::").skip(1) {
        if !rest.starts_with('{') {
            names.push(first_word(rest));
            continue;
        }
        let mut depth = 0;
        for (at, letter) in rest.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (0, _) => break,
                (1, '{' | ',') => names.push(first_word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn faults(path: &Path, code: &str) -> Vec<String> {
    let row = |folder: &str| LAYERS.iter().position(|row| row.contains(&folder));
    let own = path.iter().next().unwrap().to_str().unwrap();
    let (Some(own_row), file) = (row(own), path.display()) else {
        return vec![format!("{} is in no layer", path.display())];
    };
    // The root's re-exports would hide a name's layer, so only the top may use them.
    let is_allowed =
        |name: &str| name == own || row(name).map_or(own == "assembly", |row| row < own_row);
    let upward = imports(code).into_iter().filter(|name| !is_allowed(name));
    let mut faults: Vec<_> = upward
        .map(|name| format!("{file} imports `{name}`"))
        .collect();
    let is_beside_root = path.iter().count() == 2 && path.ends_with("mod.rs");
    if code.contains("super::super") || is_beside_root && code.contains("super::") {
        faults.push(format!("{file} leaves its folder by `super`"));
    }
    faults
}

#[test]
fn no_import_points_up_or_sideways() {
    let found = sources()
        .into_iter()
        .flat_map(|(path, code)| faults(&path, &code));
    assert_eq!(found.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_import_that_points_up_is_found_however_it_is_written() {
    let count = |code| faults(Path::new("action/a.rs"), code).len();
    assert_eq!(count("use crate::{tick::{a, mob}, state::B,};"), 0);
    assert_eq!(count("use crate::{tick::{a, b},\n mob::Mob};"), 1);
    assert_eq!(count("fn f() { crate::zone::g(); }"), 1);
    assert_eq!(count("use crate::Agents; use super::super::mob;"), 2);
    assert_eq!(faults(Path::new("loose.rs"), "").len(), 1);
}

#[test]
fn no_two_types_have_one_name() {
    let mut homes = BTreeMap::<String, Vec<PathBuf>>::new();
    for (path, code) in sources() {
        for line in code.lines().filter(|line| !line.starts_with(' ')) {
            let defined = ["struct ", "enum ", "trait "].map(|word| line.split_once(word));
            for (_, rest) in defined.into_iter().flatten() {
                homes
                    .entry(first_word(rest).into())
                    .or_default()
                    .push(path.clone());
            }
        }
    }
    // Each section of a save has its `Record`.
    homes.retain(|name, paths| paths.len() > 1 && name != "Record");
    assert_eq!(homes, BTreeMap::new());
}
