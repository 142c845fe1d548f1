//! Where Tiled's objects lie, in cells.

use super::Marker;
use crate::{Cell, GridSize};
use tiled::{Object, ObjectAlignment, ObjectShape, Orientation};

/// The size of a tile in the units of objects. Isometric objects are measured in tile heights.
pub(super) fn tile_size(map: &tiled::Map) -> (f32, f32) {
    let width = match map.orientation {
        Orientation::Isometric => map.tile_height,
        _ => map.tile_width,
    };
    (width as f32, map.tile_height as f32)
}

/// `origin` is the tile that is cell 0,0.
pub(super) fn marker(
    object: &Object,
    origin: (i32, i32),
    level: u16,
    size: GridSize,
) -> Option<Marker> {
    let tile = object.get_tile().and_then(|tile| tile.get_tile());
    let inherited = tile.as_ref().map(|tile| tile.user_type.trim());
    let (name, own) = (object.name.trim(), object.user_type.trim());
    let class = inherited.filter(|_| own.is_empty()).unwrap_or(own);
    if name.is_empty() && class.is_empty() {
        return None;
    }
    let middle;
    let points = match object.shape {
        ObjectShape::Polyline { ref points } | ObjectShape::Polygon { ref points } => &points[..],
        ObjectShape::Rect { width, height }
        | ObjectShape::Ellipse { width, height }
        | ObjectShape::Capsule { width, height }
        | ObjectShape::Text { width, height, .. } => {
            middle = [to_middle(object, width, height)];
            &middle
        }
        ObjectShape::Point(..) => &[(0.0, 0.0)],
    };
    let ((sin, cos), tile) = (
        object.rotation.to_radians().sin_cos(),
        tile_size(object.map()),
    );
    let index = |at: f32, side: f32, first: i32| {
        // A quarter turn is not exact, and must not push a point off a grid line.
        let at = (at * 256.0).round() / 256.0;
        let index = (at / side).floor() - first as f32;
        (0.0..65_536.0).contains(&index).then_some(index as u16)
    };
    let cells = points.iter().map(|&(x, y)| {
        let column = index(object.x + x * cos - y * sin, tile.0, origin.0)?;
        let row = index(object.y + x * sin + y * cos, tile.1, origin.1)?;
        Some(Cell::new(column, row).on_level(level)).filter(|&cell| size.contains(cell))
    });
    let cells: Vec<_> = cells.collect::<Option<_>>()?;
    (!cells.is_empty()).then(|| Marker {
        name: name.into(),
        class: class.into(),
        cells,
    })
}

/// From the position of an object of this size to its middle.
fn to_middle(object: &Object, width: f32, height: f32) -> (f32, f32) {
    use ObjectAlignment::*;
    let (right, down) = match object
        .get_tile()
        .map(|tile| tile.get_tileset().object_alignment)
    {
        // Its picture is not skewed, and stands on the near corner of its cell.
        Some(Unspecified | Bottom) if object.map().orientation == Orientation::Isometric => {
            let half = tile_size(object.map()).1 / 2.0;
            return (-half, -half);
        }
        None | Some(TopLeft) => (0.5, 0.5),
        Some(Top) => (0.0, 0.5),
        Some(TopRight) => (-0.5, 0.5),
        Some(Left) => (0.5, 0.0),
        Some(Center) => (0.0, 0.0),
        Some(Right) => (-0.5, 0.0),
        Some(Unspecified | BottomLeft) => (0.5, -0.5),
        Some(Bottom) => (0.0, -0.5),
        Some(BottomRight) => (-0.5, -0.5),
    };
    (right * width, down * height)
}
