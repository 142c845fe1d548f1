//! Tiled files that are broken, or that would fill the memory.
#![cfg(feature = "tiled")]

use crate::{files::parse, generated::pack};

fn refusal(is_infinite: bool, inside: &str) -> String {
    let infinite = u8::from(is_infinite);
    let text = format!(
        "<map version='1' orientation='orthogonal' width='2' height='1' tilewidth='8' \
         tileheight='8' infinite='{infinite}'>\n{inside}</map>"
    );
    parse("a.tmx", text).unwrap_err().to_string()
}

fn layer(inside: &str) -> String {
    format!("<layer name='walls' width='2' height='1'>{inside}</layer>")
}

#[test]
fn a_layer_must_have_the_tiles_of_its_size() {
    let short = "<data encoding='csv'>0</data>";
    for (inside, expected) in [
        (layer(""), "has 0 tiles"),
        (layer("<data encoding='base64'/>"), "has 0 tiles"),
        (layer("<data><tile gid='1'/></data>"), "has 1 tiles"),
        (layer(short).replace("layer", "x:layer"), "has 1 tiles"),
        (layer(&short.replace("csv", "&#99;sv")), "has 1 tiles"),
        (layer(&short.replace('0', "0,0,0")), "more than the 2 tiles"),
        (
            layer(&short.replace('0', "0,x")),
            "tile 2 of this layer is no number",
        ),
        (
            layer(&short.replace("csv", "base64")),
            "the tile data is damaged",
        ),
        (layer(short).replace("'2'", "'2,5'"), "the width is `2,5`"),
    ] {
        let message = refusal(false, &inside);
        assert!(
            message.starts_with("a.tmx:2: ") && message.contains(expected),
            "{message}"
        );
    }
}

#[test]
fn tile_data_that_unpacks_to_more_than_its_layer_is_refused() {
    for packing in ["zlib", "gzip", "zstd"] {
        let (format, bomb) = pack(&[0; 100_000], packing);
        let message = refusal(false, &layer(&format!("<data {format}>{bomb}</data>")));
        assert!(message.contains("more than the 2 tiles"), "{message}");
    }
}

#[test]
fn chunks_that_lie_far_apart_are_refused() {
    let chunk = |at| format!("<chunk x='{at}' y='{at}' width='1' height='1'>1</chunk>");
    for (far, expected) in [
        ("9000", "a Tiled map may have"),
        ("1e30", "too far from the origin"),
    ] {
        let data = format!("<data encoding='csv'>{}{}</data>", chunk("0"), chunk(far));
        let message = refusal(true, &layer(&data));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_file_that_is_no_square_map_is_refused_as_what_it_is() {
    for (name, text, expected) in [
        ("a.tmx", "<tileset/>", "a.tmx:1: this is a Tiled tileset"),
        (
            "a.json",
            r#"{"name": "x"}"#,
            "a.json: this is no map from Tiled or LDtk",
        ),
        ("a.tmj", "{\n\"layers\": [", "a.tmj:2: the JSON ends early"),
        (
            "a.tmx",
            "<map orientation='hexagonal' width='1' height='1'/>",
            "a.tmx:1: the map is hexagonal",
        ),
        (
            "a.tmx",
            "<map width='1' height='1' tilewidth='1' tileheight='1'><tileset source='b.tsx'/></map>",
            "a.tmx: its tileset `b.tsx` cannot be opened",
        ),
    ] {
        let message = parse(name, text).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn tiles_on_a_layer_of_another_type_are_not_dropped_in_silence() {
    for kind in ["", r#""type": "tiles","#] {
        let text = format!(
            r#"{{"type": "map", "width": 1, "height": 1, "tilewidth": 8, "tileheight": 8,
            "layers": [{{{kind} "name": "walls", "width": 1, "height": 1, "data": [1]}}]}}"#
        );
        let message = parse("a.tmj", text).unwrap_err().to_string();
        assert!(
            message.contains("its type must be `tilelayer`"),
            "{message}"
        );
    }
}
