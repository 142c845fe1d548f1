//! Tiled files on which the `tiled` crate alone would panic, or fill the memory.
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
fn a_layer_cannot_show_the_check_more_tiles_than_it_shows_the_reader() {
    let (whole, short) = (
        "<data encoding='csv'>0,0</data>",
        "<data encoding='csv'>0</data>",
    );
    let two = pack(&[0, 0], "").1;
    for (inside, expected) in [
        (
            layer(&format!("{whole}<data encoding='base64'/>")),
            "tile data twice",
        ),
        (
            layer(&format!("<data encoding='base64'> <!---->{two}</data>")),
            "has 0 tiles",
        ),
        (
            layer(&format!("<data encoding='base64'><a>{two}</a></data>")),
            "no tile data",
        ),
        (layer(&format!("<a>{whole}</a>{short}")), "out of place"),
        (layer(short).replace("layer", "x:layer"), "has 1 tiles"),
        (
            layer(whole).replace("height='1'", "height='1' x:width='9'"),
            "needs 9",
        ),
        (layer(&short.replace("csv", "&#99;sv")), "has 1 tiles"),
        (
            format!("<map infinite='1' width='1' height='1'/>{}", layer(short)),
            "has 1 tiles",
        ),
        (
            layer("<data encoding='csv'>0,x</data>"),
            "tile 2 of this layer is no number",
        ),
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
fn thin_chunks_count_as_the_blocks_that_hold_them() {
    let (format, row) = pack(&[0; 16_384], "zstd");
    let chunk = |y| {
        format!(
            "<chunk x='0' y='{}' width='16384' height='1'>{row}</chunk>",
            y * 16
        )
    };
    let chunks: String = (0..129).map(chunk).collect();
    let message = refusal(true, &layer(&format!("<data {format}>{chunks}</data>")));
    assert!(message.contains("more than 33554432 tiles"), "{message}");
}

#[test]
fn a_tileset_whose_measures_would_overflow_is_refused() {
    for (measures, expected) in [
        ("margin='9'", "cannot be 8 pixels wide"),
        ("spacing='4294967288'", "`spacing` cannot be"),
    ] {
        let tileset = format!(
            "<tileset firstgid='1' tilewidth='8' tileheight='8' tilecount='1' {measures}>\
             <image source='a.png' width='8' height='8'/></tileset>"
        );
        let message = refusal(false, &tileset);
        assert!(message.contains(expected), "{message}");
    }
}
