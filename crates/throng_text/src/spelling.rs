//! Help for misspelt names.

/// As much of a name as is worth quoting or comparing.
pub fn start_of(name: &str) -> &str {
    &name[..name.floor_char_boundary(48)]
}

/// The known name that the fewest edits lead to, whatever the case, and their number.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<(usize, &'a str)> {
    // The distance takes time and memory by the product of the lengths.
    let name = start_of(name).to_lowercase();
    let distance =
        |known: &str| strsim::damerau_levenshtein(&name, &start_of(known).to_lowercase());
    known.map(|known| (distance(known), known)).min()
}

/// "unknown task `x`", with the nearest known name.
pub fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    match nearest(name, known) {
        Some((_, nearest)) => format!("unknown {what} `{name}`; the nearest known is `{nearest}`"),
        None => format!("unknown {what} `{name}`; none is known"),
    }
}
