//! Plain maps of one letter per cell.

use super::{MapReader, link_stairs};
use crate::{
    FileError,
    rows::{content_lines, push_row},
};
use throng_nav::{Grid, GridSize};

pub(super) fn parse(reader: &MapReader, text: &str) -> Result<Grid, FileError> {
    let is_divider = |line: &str| line.bytes().all(|byte| byte == b'-');
    let lines = content_lines(text);
    let Some((first_line, first_row)) = lines.clone().next() else {
        return Err(FileError::new("the map has no rows"));
    };
    if first_row.to_ascii_lowercase().starts_with("type ") {
        let cause = "this looks like a Moving AI map: name the file .map";
        return Err(FileError::new(cause).at_line(first_line));
    }
    let height = lines.clone().take_while(|line| !is_divider(line.1)).count();
    let levels = 1 + lines.clone().filter(|line| is_divider(line.1)).count();
    let width = first_row.chars().count();
    let size = GridSize::new(width as u64, height as u64, levels as u64)
        .map_err(|error| FileError::new(error).at_line(first_line))?;

    let known: Vec<_> = reader
        .letters
        .iter()
        .map(|pair| pair.0.to_string())
        .collect();
    let known = known.join(" ");
    let meaning = |letter| Some(reader.letters.iter().find(|pair| pair.0 == letter)?.1);
    let check_level = |rows: usize, line: usize| match rows == height {
        true => Ok(()),
        false => Err(FileError::new(format!(
            "this level has {rows} rows and the first has {height}: make every level the same size"
        ))
        .at_line(line)),
    };
    let mut terrain = Vec::with_capacity(size.cell_count().min(text.len()));
    let (mut rows, mut last_line) = (0, first_line);
    for line in lines {
        last_line = line.0;
        if is_divider(line.1) {
            check_level(std::mem::take(&mut rows), last_line)?;
        } else {
            push_row(&mut terrain, line, size.width(), meaning, &known)?;
            rows += 1;
        }
    }
    check_level(rows, last_line)?;
    let mut grid = Grid::from_terrain(size, terrain);
    link_stairs(&mut grid)?;
    Ok(grid)
}
