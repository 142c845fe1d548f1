//! Maps that are written as rows of letters.

use crate::FileError;
use throng_nav::Terrain;

/// The lines that are not blank, trimmed, with their numbers.
pub(crate) fn content_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let numbered = (1..).zip(text.lines().map(str::trim));
    numbered.filter(|(_, line)| !line.is_empty())
}

/// Appends one row of letters to `terrain`. `known` lists the letters for an error.
pub(crate) fn push_row(
    terrain: &mut Vec<Terrain>,
    (number, row): (usize, &str),
    width: u16,
    meaning: impl Fn(char) -> Option<Terrain>,
    known: &str,
) -> Result<(), FileError> {
    let error = |cause: String| FileError::new(cause).at_line(number);
    let found = row.chars().count();
    if found != usize::from(width) {
        return Err(error(format!(
            "this row has {found} cells and the map is {width} wide: make every row the same length"
        )));
    }
    for (column, letter) in (1..).zip(row.chars()) {
        terrain.push(meaning(letter).ok_or_else(|| {
            error(format!(
                "unknown letter `{letter}` in column {column}: use one of {known}"
            ))
        })?);
    }
    Ok(())
}
