//! The map and scenario files of the Moving AI grid benchmarks.

use crate::{
    FileError,
    rows::{content_lines, push_row},
};
use std::path::Path;
use throng_nav::{Cell, Grid, GridSize, Terrain};
use throng_text::{decode_text, excerpt, read_file};

pub(super) fn parse_map(text: &str) -> Result<Grid, FileError> {
    let mut lines = content_lines(text);
    let (size, mut last_line) = parse_header(&mut lines)?;
    let mut terrain = Vec::with_capacity(size.cell_count().min(text.len()));
    for row in 0..size.height() {
        let line = lines.next().ok_or_else(|| {
            let height = size.height();
            let cause = format!("the file ends after {row} of {height} rows: is it cut off?");
            FileError::new(cause).at_line(last_line)
        })?;
        last_line = line.0;
        push_row(&mut terrain, line, size.width(), meaning, ". G S @ O T W")?;
    }
    match lines.next() {
        None => Ok(Grid::from_terrain(size, terrain)),
        Some((number, _)) => Err(FileError::new(format!(
            "there are more rows than the height of {}: correct the `height` line",
            size.height()
        ))
        .at_line(number)),
    }
}

fn meaning(letter: char) -> Option<Terrain> {
    Some(match letter.to_ascii_uppercase() {
        '.' | 'G' => Terrain::GROUND,
        'S' => Terrain::SHALLOWS,
        '@' | 'O' => Terrain::WALL,
        'T' => Terrain::TREE,
        'W' => Terrain::WATER,
        _ => return None,
    })
}

/// Reads through to the `map` line, and returns its number too.
fn parse_header<'a>(
    lines: &mut impl Iterator<Item = (usize, &'a str)>,
) -> Result<(GridSize, usize), FileError> {
    let (mut width, mut height) = (None, None);
    for (number, line) in lines {
        let error = |cause: String| FileError::new(cause).at_line(number);
        let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (key, value) = (key.to_ascii_lowercase(), excerpt(value.trim()));
        let side = || {
            let limit = throng_nav::MAX_SIDE;
            let side = value.parse().ok().filter(|side| (1..=limit).contains(side));
            side.ok_or_else(|| {
                error(format!(
                    "the {key} is `{value}`, and must be a whole number from 1 to {limit}"
                ))
            })
        };
        match (key.as_str(), width, height) {
            ("type", ..) if value.eq_ignore_ascii_case("octile") => {}
            ("type", ..) => {
                return Err(error(format!(
                    "unknown map type `{value}`: only `type octile` can be read"
                )));
            }
            ("width", None, _) => width = Some(side()?),
            ("height", _, None) => height = Some(side()?),
            ("map", Some(width), Some(height)) => {
                let size = GridSize::new(u64::from(width), u64::from(height), 1);
                return Ok((size.map_err(|cause| error(cause.to_string()))?, number));
            }
            _ => {
                return Err(error(format!(
                    "unexpected `{}`: a Moving AI map begins with the lines `type octile`, \
                     `height H`, `width W` and `map` (name a plain ASCII map .txt)",
                    excerpt(line)
                )));
            }
        }
    }
    Err(FileError::new(
        "the file ends before the `map` line: is it empty or cut off?",
    ))
}

/// One query of a `.scen` file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScenarioRow {
    /// The line of the file.
    pub line: usize,
    /// The width and height of the map that the row was made for.
    pub map_size: (u16, u16),
    /// The start.
    pub from: Cell,
    /// The goal.
    pub to: Cell,
    /// The published optimal length.
    pub length: f64,
}

/// Reads a `.scen` file.
pub fn read_scenario(path: impl AsRef<Path>) -> Result<Vec<ScenarioRow>, FileError> {
    let path = path.as_ref();
    parse_scenario(&read_file(path)?).map_err(|error| error.in_file(path))
}

/// Reads a `.scen` file from memory.
pub fn parse_scenario(bytes: &[u8]) -> Result<Vec<ScenarioRow>, FileError> {
    let text = decode_text(bytes)?;
    let mut lines = content_lines(&text);
    let (number, header) = lines.next().unwrap_or((1, ""));
    let words: Vec<_> = header.split_whitespace().take(3).collect();
    if !matches!(words[..], [key, "1" | "1.0"] if key.eq_ignore_ascii_case("version")) {
        let found = excerpt(header);
        let cause = format!("a scenario begins with `version 1`, and this has `{found}`");
        return Err(FileError::new(cause).at_line(number));
    }
    let row = |(line, text)| parse_row(line, text).map_err(|error| error.at_line(line));
    lines.map(row).collect()
}

fn parse_row(line: usize, text: &str) -> Result<ScenarioRow, FileError> {
    // Counted from the end, because a map's name may hold spaces.
    let fields: Vec<_> = text.split_whitespace().rev().take(9).collect();
    let [length, to_y, to_x, from_y, from_x, height, width, _, _] = fields[..] else {
        return Err(FileError::new(format!(
            "this row has {} fields and needs 9: bucket, map, width, height, start x, start y, \
             goal x, goal y, length",
            fields.len()
        )));
    };
    let whole = |name: &str, field: &str| {
        field.parse::<u16>().map_err(|_| {
            FileError::new(format!(
                "the {name} is `{}`, and must be a whole number from 0 to 65535",
                excerpt(field)
            ))
        })
    };
    let valid_length = length.parse().ok().filter(|n| (0.0..f64::MAX).contains(n));
    Ok(ScenarioRow {
        line,
        map_size: (whole("width", width)?, whole("height", height)?),
        from: Cell::new(whole("start x", from_x)?, whole("start y", from_y)?),
        to: Cell::new(whole("goal x", to_x)?, whole("goal y", to_y)?),
        length: valid_length.ok_or_else(|| {
            let found = excerpt(length);
            FileError::new(format!(
                "the length is `{found}`, and must be a number such as 12.5"
            ))
        })?,
    })
}
