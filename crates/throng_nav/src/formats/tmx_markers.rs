//! Where Tiled's objects lie, in cells.

use super::Marker;
use crate::{Cell, GridSize};
use tiled::{Object, ObjectShape};

/// The size of a tile in the units of objects. Isometric objects are measured in tile heights.
pub(super) fn tile_size(map: &tiled::Map) -> (f32, f32) {
    let width = match map.orientation {
        tiled::Orientation::Isometric => map.tile_height,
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
    let (name, class) = (object.name.trim(), object.user_type.trim());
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
            // Tiled anchors a tile object at its bottom.
            let down = object.tile_data().map_or(height, |_| -height);
            middle = [(width / 2.0, down / 2.0)];
            &middle
        }
        ObjectShape::Point(..) => &[(0.0, 0.0)],
    };
    let ((sin, cos), tile) = (
        object.rotation.to_radians().sin_cos(),
        tile_size(object.map()),
    );
    let index = |at: f32, side: f32, first: i32| {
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
