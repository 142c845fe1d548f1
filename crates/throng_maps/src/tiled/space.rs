//! Where Tiled draws things. Objects are placed in pixels, which an isometric or oblique map
//! skews onto the screen. Turns, pictures and the offsets of layers are on the screen.

use super::{
    schema::{Map, Object},
    tiles::Shown,
};
use crate::{
    FileError,
    editor::{Outline, Point},
};
use std::f64::consts::TAU;

#[derive(Clone, Copy)]
pub(super) struct Space {
    pub tile: Point,
    pub is_isometric: bool,
    shear: Point,
    /// On the screen, from the corner of the whole map to that of tile 0,0.
    inset: f64,
}

impl Space {
    pub fn of(map: &Map) -> Result<Self, FileError> {
        let tile = (map.tilewidth, map.tileheight);
        let shear = match map.orientation.as_str() {
            "" | "orthogonal" | "isometric" => (0.0, 0.0),
            "oblique" => (map.skewx / tile.1, map.skewy / tile.0),
            other => {
                return Err(FileError::new(format!(
                    "the map is {other}, and so no square grid: use an orthogonal or isometric map"
                )));
            }
        };
        let is_isometric = map.orientation == "isometric";
        match tile.0.min(tile.1) > 0.0 {
            true => Ok(Self {
                tile,
                is_isometric,
                shear,
                inset: f64::from(is_isometric) * map.height * tile.0 / 2.0,
            }),
            false => Err(FileError::new("the map's tiles have no size")),
        }
    }

    fn to_screen(self, (x, y): Point) -> Point {
        match self.is_isometric {
            true => ((x - y) / self.tile.1 * self.tile.0 / 2.0, (x + y) / 2.0),
            false => (x + y * self.shear.0, y + x * self.shear.1),
        }
    }

    /// From the screen, whose origin is the top corner of tile 0,0.
    pub fn to_cells(self, (x, y): Point) -> Point {
        let ((width, height), shear) = (self.tile, self.shear);
        let area = 1.0 - shear.0 * shear.1;
        match self.is_isometric {
            true => (y / height + x / width, y / height - x / width),
            false => (
                (x - y * shear.0) / area / width,
                (y - x * shear.1) / area / height,
            ),
        }
    }

    /// Where tile 0,0 of a map at this place in a world lies, in pixels along the map's own axes.
    pub fn in_world(self, (x, y): Point) -> (i64, i64) {
        let (column, row) = self.to_cells((x + self.inset, y));
        let pixels = |cells: f64, side: f64| i64::from((cells * side).round() as i32);
        (pixels(column, self.tile.0), pixels(row, self.tile.1))
    }

    /// Takes what is drawn around an object's position to the screen.
    fn placing(self, object: &Object) -> impl Fn(Point) -> Point + use<> {
        let (left, top) = self.to_screen((object.x, object.y));
        let (sin, cos) = object.rotation.unwrap_or(0.0).to_radians().sin_cos();
        move |(x, y)| (left + x * cos - y * sin, top + x * sin + y * cos)
    }

    /// The shape of an object that shows no tile, on the screen. A point has one corner.
    pub fn outline(self, object: &Object) -> Outline {
        let size = (object.width.unwrap_or(0.0), object.height.unwrap_or(0.0));
        let corners = object.polygon.as_ref().or(object.polyline.as_ref());
        let points = match corners {
            Some(corners) => corners.iter().map(|corner| (corner.x, corner.y)).collect(),
            None if object.point || size == (0.0, 0.0) => vec![(0.0, 0.0)],
            None if object.ellipse => rounded(size, size),
            None if object.capsule => rounded(size, (size.0.min(size.1), size.0.min(size.1))),
            None => Outline::rectangle((0.0, 0.0), size).points,
        };
        let (is_filled, place) = (object.polyline.is_none(), self.placing(object));
        Outline { points, is_filled }.map(|point| place(self.to_screen(point)))
    }

    /// The picture of a tile object.
    pub fn picture<'a>(self, object: &Object, tile: Shown<'a>) -> Picture<'a> {
        let or_own = |side: Option<f64>, own| side.filter(|&side| side != 0.0).unwrap_or(own);
        let own = tile.size();
        let size = (or_own(object.width, own.0), or_own(object.height, own.1));
        let anchor = match tile.set.objectalignment.as_str() {
            "topleft" => (0.0, 0.0),
            "top" => (0.5, 0.0),
            "topright" => (1.0, 0.0),
            "left" => (0.0, 0.5),
            "center" => (0.5, 0.5),
            "right" => (1.0, 0.5),
            "bottomleft" => (0.0, 1.0),
            "bottom" => (0.5, 1.0),
            "bottomright" => (1.0, 1.0),
            _ if self.is_isometric => (0.5, 1.0),
            _ => (0.0, 1.0),
        };
        let corner = (-anchor.0 * size.0, -anchor.1 * size.1);
        let place = Box::new(self.placing(object));
        Picture {
            space: self,
            tile,
            corner,
            size,
            place,
        }
    }

    /// The picture of a layer's tile 0,0. A larger tile than the map's reaches up and right.
    pub fn first_picture(self, tile: Shown) -> Picture {
        let size = match tile.set.tilerendersize.as_str() {
            "grid" => self.tile,
            _ => tile.size(),
        };
        let (left, bottom) = match self.is_isometric {
            true => (-self.tile.0 / 2.0, self.tile.1),
            false => self.to_screen((0.0, self.tile.1)),
        };
        let (corner, place) = ((left, bottom - size.1), Box::new(|point| point));
        Picture {
            space: self,
            tile,
            corner,
            size,
            place,
        }
    }
}

/// A box with corners that are quarters of an ellipse of this size.
fn rounded(size: Point, ellipse: Point) -> Vec<Point> {
    // So many stay within a twentieth of a pixel of the curve.
    let corners = 4.0 * (2.0 * ellipse.0.max(ellipse.1).clamp(4.0, 65_536.0).sqrt()).ceil();
    let corner = |step| {
        let (sin, cos) = ((f64::from(step) + 0.5) * TAU / corners).sin_cos();
        let along = |side: f64, round: f64, share: f64| {
            (side + (side - round) * share.signum() + round * share) / 2.0
        };
        (along(size.0, ellipse.0, cos), along(size.1, ellipse.1, sin))
    };
    (0..corners as u32).map(corner).collect()
}

/// A tile where it is drawn.
pub(super) struct Picture<'a> {
    space: Space,
    pub tile: Shown<'a>,
    /// The top left corner, before `place`.
    corner: Point,
    size: Point,
    place: Box<dyn Fn(Point) -> Point>,
}

impl Picture<'_> {
    pub fn is_larger_than_a_cell(&self) -> bool {
        let (size, space) = (self.size, self.space);
        size.0 > space.tile.0 || (size.1 > space.tile.1 && !space.is_isometric)
    }

    fn scale(&self) -> Point {
        let own = self.tile.size();
        let ratio = |side: f64, own: f64| if own > 0.0 { side / own } else { 1.0 };
        let (x, y) = (ratio(self.size.0, own.0), ratio(self.size.1, own.1));
        match self.tile.set.fillmode.as_str() {
            "preserve-aspect-fit" => (x.min(y), x.min(y)),
            _ => (x, y),
        }
    }

    /// The ground that it takes up on the screen, and the middle of the cell where it is. An
    /// isometric picture is upright, and stands on the near corner of a square as wide as itself.
    pub fn footprint(&self) -> (Outline, Point) {
        let ((left, top), (width, height)) = (self.corner, self.size);
        let (outline, middle) = if self.space.is_isometric {
            let (x, bottom) = (left + width / 2.0, top + height);
            let half = width / self.space.tile.0 * self.space.tile.1 / 2.0;
            let (y, far) = (bottom - half, bottom - 2.0 * half);
            let points = vec![(x, bottom), (left, y), (x, far), (left + width, y)];
            let middle = (x, bottom - self.space.tile.1 / 2.0);
            (
                Outline {
                    points,
                    is_filled: true,
                },
                middle,
            )
        } else {
            let (offset, scale) = (self.tile.set.tileoffset, self.scale());
            let (left, top) = (left + offset.x * scale.0, top + offset.y * scale.1);
            let middle = (left + width / 2.0, top + height / 2.0);
            (Outline::rectangle((left, top), self.size), middle)
        };
        (outline.map(&self.place), (self.place)(middle))
    }

    /// One of the tile's shapes from the collision editor, flipped with it, on the screen.
    pub fn shape(&self, shape: &Object) -> Outline {
        let (set, own, scale) = (self.tile.set, self.tile.size(), self.scale());
        let editor = Space {
            tile: (set.grid.width, set.grid.height),
            is_isometric: set.grid.orientation == "isometric",
            shear: (0.0, 0.0),
            inset: 0.0,
        };
        let start = match editor.is_isometric {
            true => (editor.tile.0 / 2.0, own.1 - editor.tile.1),
            false => (0.0, 0.0),
        };
        let [mirrors_x, mirrors_y, swaps] = [31, 30, 29].map(|bit| self.tile.gid >> bit & 1 == 1);
        // With its sides swapped, a picture keeps its bottom left corner.
        let shift = f64::from(swaps) * (self.size.1 - self.size.0) / 2.0;
        let middle = (
            self.corner.0 + self.size.0 / 2.0 + set.tileoffset.x * scale.0 + shift,
            self.corner.1 + self.size.1 / 2.0 + set.tileoffset.y * scale.1 + shift,
        );
        editor.outline(shape).map(|(x, y)| {
            let x = (start.0 + x - own.0 / 2.0) * scale.0;
            let y = (start.1 + y - own.1 / 2.0) * scale.1;
            let (x, y) = if swaps { (y, x) } else { (x, y) };
            let (x, y) = (
                if mirrors_x { -x } else { x },
                if mirrors_y { -y } else { y },
            );
            (self.place)((middle.0 + x, middle.1 + y))
        })
    }
}
