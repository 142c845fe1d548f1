//! The cells that Tiled's shapes and pictures cover.
#![cfg(feature = "tiled")]

use crate::{
    files::{letters, parse_world},
    seeded,
};
use proptest::prelude::*;
use throng_maps::*;
use throng_nav::*;

/// A shape may close no cell, or all.
fn lenient() -> MapSettings {
    MapSettings::default()
        .no_walls()
        .layer("walls", "wall")
        .clone()
}

fn read(attributes: &str, inside: &str) -> MapFile {
    let text = format!("<map {attributes}>{inside}</map>");
    let world = parse_world(&lenient(), &[("a.tmx", &text)]);
    world.unwrap().maps.remove(0)
}

const SQUARE: &str = "width='4' height='4' tilewidth='8' tileheight='8'";
const ISOMETRIC: &str =
    "orientation='isometric' width='4' height='4' tilewidth='16' tileheight='8'";

fn walls(objects: &str) -> String {
    format!("<objectgroup name='walls'>{objects}</objectgroup>")
}

#[test]
fn a_shape_closes_the_cells_that_it_covers_or_parts() {
    for (objects, expected) in [
        (
            "<object width='32' height='32'><ellipse/></object>",
            ".##. #### #### .##.",
        ),
        (
            "<object y='8' width='32' height='16'><capsule/></object>",
            ".... #### #### ....",
        ),
        (
            "<object x='16' width='24' height='8' rotation='90'/>",
            ".#.. .#.. .#.. ....",
        ),
        (
            "<object><polygon points='0,0 32,0 32,8 8,8 8,24 0,24'/></object>",
            "#### #... #... ....",
        ),
        (
            "<object x='9' width='1' height='32'/>",
            ".#.. .#.. .#.. .#..",
        ),
        ("<object y='16' width='32'/>", ".... .... #### ...."),
        (
            "<object><polyline points='0,0 32,32'/></object>",
            "#... .#.. ..#. ...#",
        ),
        // A line along a wall takes no further cell, and a note or a stray click takes none.
        (
            "<object x='8'><polyline points='0,0 0,32'/></object><object width='8' height='16'/>",
            "#... #... .#.. .#..",
        ),
        (
            "<object width='32' height='8'><text>A note</text></object>",
            ".... .... .... ....",
        ),
        ("<object x='4' y='4'/>", ".... .... .... ...."),
    ] {
        assert_eq!(
            letters(&read(SQUARE, &walls(objects))),
            expected,
            "{objects}"
        );
    }
}

#[test]
fn a_tile_object_lies_as_its_tileset_aligns_it() {
    for (alignment, expected) in [
        ("unspecified", "..## ..## .... ...."),
        ("topleft", ".... .... ..## ..##"),
        ("center", ".... .##. .##. ...."),
        ("right", ".... ##.. ##.. ...."),
        ("bottom", ".##. .##. .... ...."),
    ] {
        let set = format!(
            "<tileset firstgid='1' tilewidth='16' tileheight='16' objectalignment='{alignment}'/>"
        );
        let map = read(SQUARE, &(set + &walls("<object gid='1' x='16' y='16'/>")));
        assert_eq!(letters(&map), expected, "{alignment}");
    }
}

#[test]
fn an_isometric_map_measures_objects_in_tile_heights_and_offsets_on_the_screen() {
    let set = "<tileset firstgid='1' tilewidth='16' tileheight='40'/>";
    let objects = walls("<object gid='1' x='24' y='16'/><object y='24' width='16' height='8'/>");
    assert_eq!(
        letters(&read(ISOMETRIC, &format!("{set}{objects}"))),
        ".... ..#. .... ##.."
    );
    let moved = format!("{set}<group offsetx='8' offsety='4'>{objects}</group>");
    assert_eq!(letters(&read(ISOMETRIC, &moved)), ".... ...# .... .##.");
}

#[test]
fn the_collision_shapes_of_a_tile_are_flipped_with_it() {
    // Two cells wide and three tall, with a shape on the upper two of its left side.
    let set = "<tileset firstgid='1' tilewidth='16' tileheight='24'><tile id='0'><objectgroup>
        <object width='8' height='16'/></objectgroup></tile></tileset>";
    for (flips, expected) in [
        (0b000, "#... #... .... ...."),
        (0b100, ".#.. .#.. .... ...."),
        (0b010, ".... #... #... ...."),
        (0b001, ".... ##.. .... ...."),
        (0b101, ".... .##. .... ...."),
        (0b111, ".... .... .##. ...."),
    ] {
        let gid = 1_u32 | flips << 29;
        let data = format!("<data encoding='csv'>0,0,{gid}</data>");
        let map = read(
            SQUARE,
            &format!("{set}<layer width='1' height='3'>{data}</layer>"),
        );
        assert_eq!(letters(&map), expected, "{flips:03b}");
    }
    let placed = |more| {
        format!(
            "{set}<objectgroup><object gid='1' y='24' width='32' height='24' {more}/></objectgroup>"
        )
    };
    assert_eq!(
        letters(&read(SQUARE, &placed("class='tree'"))),
        "##.. ##.. .... ...."
    );
    assert_eq!(
        letters(&read(SQUARE, &placed("name='hero'"))),
        ".... .... .... ...."
    );
    let text = format!("<map {SQUARE}>{}</map>", placed(""));
    let without = parse_world(lenient().ignore_tile_shapes(), &[("a.tmx", &text)]);
    assert_eq!(letters(&without.unwrap().maps[0]), ".... .... .... ....");
}

type Point = (f64, f64);

fn cross([a, b]: [Point; 2], [c, d]: [Point; 2]) -> bool {
    let side = |p: Point, q: Point, r: Point| (q.0 - p.0) * (r.1 - p.1) - (q.1 - p.1) * (r.0 - p.0);
    side(a, b, c) * side(a, b, d) < 0.0 && side(c, d, a) * side(c, d, b) < 0.0
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_straight_step_goes_through_a_shape_and_no_cell_is_closed_without_cause(
        corners in prop::collection::vec((-20.0..100.0_f64, -20.0..100.0_f64), 2..7),
        is_filled: bool,
    ) {
        let points: Vec<_> = corners.iter().map(|(x, y)| format!("{x},{y}")).collect();
        let tag = if is_filled { "polygon" } else { "polyline" };
        let shape = walls(&format!("<object><{tag} points='{}'/></object>", points.join(" ")));
        let grid = read("width='10' height='10' tilewidth='8' tileheight='8'", &shape).grid;

        let ends = corners.iter().cycle().skip(1).take(corners.len() - usize::from(!is_filled));
        let edges: Vec<_> = corners.iter().zip(ends).map(|(&a, &b)| [a, b]).collect();
        let crossed = |line| edges.iter().filter(|&&edge| cross(edge, line)).count();
        let centre = |cell: Cell| (f64::from(cell.x) * 8.0 + 4.0, f64::from(cell.y) * 8.0 + 4.0);
        for cell in grid.size().cells() {
            let is_inside = is_filled && crossed([centre(cell), (-999.0, -777.0)]) % 2 == 1;
            let beside = [(1, 0), (0, 1), (-1, 0), (0, -1)].map(|(x, y)| cell.offset(x, y));
            let mut parted = beside.into_iter().flatten();
            let is_open = |cell| grid.is_open(MoveClass::WALKER, cell);
            let is_parted = |other| crossed([centre(cell), centre(other)]) > 0;
            match is_open(cell) {
                true => prop_assert!(!is_inside && !parted.any(|other| is_open(other) && is_parted(other))),
                false => prop_assert!(is_inside || parted.any(is_parted)),
            }
        }
    }
}
