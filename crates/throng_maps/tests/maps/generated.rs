//! Random maps and scenarios, written in each format and read back.

use crate::{
    files::{as_people_save, parse},
    seeded,
};
use proptest::{prelude::*, sample::Index};
use throng_maps::*;
use throng_nav::*;

/// By terrain index.
const LETTERS: &[u8] = b".#=,~:+T_sX^";

/// Rows of terrain indices, drawn from `kinds`.
fn rows(kinds: &'static [u8]) -> impl Strategy<Value = Vec<Vec<u8>>> {
    let row = move |width| prop::collection::vec(prop::sample::select(kinds), width);
    (1..20_usize).prop_flat_map(move |width| prop::collection::vec(row(width), 1..20))
}

fn any_rows() -> impl Strategy<Value = Vec<Vec<u8>>> {
    rows(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11])
}

fn picture(rows: &[Vec<u8>], letters: &[u8]) -> String {
    let letter = |&kind: &u8| char::from(letters[usize::from(kind)]);
    rows.iter()
        .flat_map(|row| row.iter().map(letter).chain(['\n']))
        .collect()
}

fn saved(text: &str, way: Index) -> Vec<u8> {
    way.get(&as_people_save(text)).clone()
}

fn rows_of(grid: Result<Grid, FileError>) -> Vec<Vec<u8>> {
    let grid = grid.unwrap();
    let rows = grid.terrains().chunks(grid.size().width().into());
    rows.map(|row| row.iter().map(|kind| kind.index()).collect())
        .collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_ascii_map_reads_back_with_its_levels_and_stairs(rows in any_rows(), way: Index) {
        let flipped: Vec<_> = rows.iter().rev().cloned().collect();
        let text = [&rows, &flipped].map(|level| picture(level, LETTERS)).join("--\n");
        let grid = parse("a.txt", saved(&text, way));
        let pairs = rows.concat().into_iter().zip(flipped.concat());
        let stairs = pairs.filter(|&pair| pair == (10, 10)).count();
        prop_assert_eq!(grid.as_ref().unwrap().links().count(), stairs);
        prop_assert_eq!(rows_of(grid), [rows, flipped].concat());
    }

    #[test]
    fn a_moving_ai_map_reads_back(rows in rows(&[0, 1, 4, 7, 9]), way: Index) {
        let (height, width, cells) = (rows.len(), rows[0].len(), picture(&rows, b".@  W  T S"));
        let text = format!("type octile\nheight {height}\nwidth {width}\nmap\n{cells}");
        prop_assert_eq!(rows_of(parse("a.map", saved(&text, way))), rows);
    }

    #[test]
    fn a_scenario_reads_back(
        rows in prop::collection::vec((any::<[u16; 6]>(), 0.0..1e6_f64), 0..9),
        name in "[a-zäß][a-z0-9 ./地図]{0,9}",
        gap in "\t| {1,3}",
        way: Index,
    ) {
        let line = |(numbers, length): &([u16; 6], f64)| {
            let numbers = numbers.map(|number| number.to_string()).join(&gap);
            format!("0{gap}{name}{gap}{numbers}{gap}{length}\n")
        };
        let text = format!("version 1\n{}", rows.iter().map(line).collect::<String>());
        let fields = |ScenarioRow { map_size: (width, height), from, to, length, .. }| {
            ([width, height, from.x, from.y, to.x, to.y], length)
        };
        let read = parse_scenario(&saved(&text, way)).unwrap();
        prop_assert_eq!(read.into_iter().map(fields).collect::<Vec<_>>(), rows);
    }

    #[test]
    #[cfg(feature = "png")]
    fn a_picture_reads_back_in_every_colour_type(
        (rows, is_grey) in prop_oneof![(any_rows(), Just(false)), (rows(&[0, 1, 2, 8]), Just(true))],
        depth in 0..4_usize,
        shift in 0..=24_u8,
    ) {
        use image::{DynamicImage, RgbImage};
        let kinds: Vec<_> = TerrainTable::default().terrains().collect();
        let rgb = RgbImage::from_fn(rows[0].len() as u32, rows.len() as u32, |x, y| {
            let colour = terrain_color(kinds[usize::from(rows[y as usize][x as usize])]);
            colour.map(|channel| channel.saturating_sub(shift)).into()
        });
        let rgb = DynamicImage::from(rgb);
        let picture: DynamicImage = match (is_grey, depth) {
            (true, 0) => rgb.into_luma8().into(),
            (true, 1) => rgb.into_luma16().into(),
            (true, 2) => rgb.into_luma_alpha8().into(),
            (true, _) => rgb.into_luma_alpha16().into(),
            (false, 0) => rgb,
            (false, 1) => rgb.into_rgb16().into(),
            (false, 2) => rgb.into_rgba8().into(),
            (false, _) => rgb.into_rgba16().into(),
        };
        let mut file = std::io::Cursor::new(Vec::new());
        picture.write_to(&mut file, image::ImageFormat::Png).unwrap();
        prop_assert_eq!(rows_of(parse("A.PNG", file.into_inner())), rows);
    }

    #[test]
    #[cfg(feature = "tiled")]
    fn a_tiled_map_reads_back_in_every_encoding_with_a_rectangle_on_top(
        mut rows in any_rows(),
        packing in prop::sample::select(&["csv", "", "zlib", "gzip", "zstd"][..]),
        chunk in prop::option::of((-40..40_i32, -40..40_i32)),
        (x, y, across, down) in (-3..22_i32, -3..22_i32, 1..25_i32, 1..25_i32),
        way: Index,
    ) {
        let table = TerrainTable::default();
        let tiles: String = table.terrains().map(|kind| format!(
            "<tile id='{}'><properties><property name='terrain' value='{}'/></properties></tile>\n",
            kind.index(), table.terrain_name(kind).unwrap(),
        )).collect();
        let size = format!("width='{}' height='{}'", rows[0].len(), rows.len());
        let ((format, mut data), (left, top)) = (pack(&rows.concat(), packing), chunk.unwrap_or((0, 0)));
        if chunk.is_some() {
            data = format!("<chunk x='{left}' y='{top}' {size}>{data}</chunk>");
        }
        let text = format!(
            "<map version='1.10' orientation='orthogonal' {size} tilewidth='1' tileheight='1' infinite='{}'>
            <tileset firstgid='1' tilewidth='1' tileheight='1' tilecount='12' columns='0'>{tiles}</tileset>
            <layer {size}><data {format}>\n{data}\n</data></layer>
            <objectgroup name='walls'><object x='{}' y='{}' width='{across}' height='{down}'/></objectgroup>
            </map>",
            u8::from(chunk.is_some()), left + x, top + y,
        );
        for (row, kinds) in (0..).zip(&mut rows) {
            for (column, kind) in (0..).zip(kinds) {
                if (x..x + across).contains(&column) && (y..y + down).contains(&row) {
                    *kind = Terrain::WALL.index();
                }
            }
        }
        // It may have no closed cell, or no open one.
        let settings = MapSettings::default().no_walls().layer("walls", "wall").clone();
        let reader = MapReader::default().with_settings(settings);
        let map = reader.parse("a.tmx".as_ref(), &saved(&text, way), &|_| unreachable!());
        prop_assert_eq!(rows_of(map.map(|map| map.grid)), rows);
    }
}

/// The attributes and the text of a `data` element.
#[cfg(feature = "tiled")]
pub fn pack(kinds: &[u8], packing: &str) -> (String, String) {
    use base64::Engine;
    use flate2::{Compression, read::*};
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};
    use std::io::Read;
    let ids = kinds.iter().map(|&kind| u32::from(kind) + 1);
    let plain: Vec<_> = ids.clone().flat_map(u32::to_le_bytes).collect();
    let mut encoder: Box<dyn Read> = match packing {
        "csv" => {
            let ids: Vec<_> = ids.map(|id| id.to_string()).collect();
            return ("encoding='csv'".into(), ids.join(","));
        }
        "zlib" => Box::new(ZlibEncoder::new(&plain[..], Compression::fast())),
        "gzip" => Box::new(GzEncoder::new(&plain[..], Compression::fast())),
        "zstd" => Box::new(std::io::Cursor::new(compress_to_vec(
            &plain[..],
            CompressionLevel::Fastest,
        ))),
        _ => Box::new(&plain[..]),
    };
    let mut packed = Vec::new();
    encoder.read_to_end(&mut packed).unwrap();
    let format =
        format!("encoding='base64' compression='{packing}'").replace(" compression=''", "");
    (format, base64::prelude::BASE64_STANDARD.encode(packed))
}
