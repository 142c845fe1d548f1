//! Map and scenario files as people save them, and as they break.

use crate::{ascii, seeded};
use proptest::prelude::*;
use std::path::Path;
use throng_maps::*;
use throng_nav::*;

const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n.@.\nT.W\n";
const SCENARIO: &str = "version 1\n0\tmy map.map\t3\t2\t0\t0\t2\t1\t2.5\n";
const LEVELS: &str = "X.#\n=,~\n---\nX_^\n^^^\n";
const TMX: &str = r#"<?xml version="1.0"?>
<map version="1.10" orientation="orthogonal" width="3" height="2" tilewidth="8" tileheight="8">
 <tileset firstgid="1" name="t" tilewidth="8" tileheight="8" tilecount="4" columns="0">
  <tile id="1"><properties><property name="Walkable" type="bool" value="false"/></properties></tile>
  <tile id="2"><properties><property name="cost" type="float" value="2.5"/></properties></tile>
  <tile id="3"><properties><property name="terrain" value="water"/></properties></tile>
 </tileset>
 <layer id="1" name="ground" width="3" height="2">
  <data encoding="csv">1,2,3,4,1,1</data>
 </layer>
 <objectgroup id="2" name="Collision"><object id="1" x="16" y="8" width="8" height="8"/></objectgroup>
</map>"#;

pub fn parse(name: &str, bytes: impl AsRef<[u8]>) -> Result<Grid, FileError> {
    let no_files = |_: &Path| Err(std::io::ErrorKind::NotFound.into());
    let map = MapReader::default().parse(Path::new(name), bytes.as_ref(), &no_files)?;
    Ok(map.grid)
}

/// Reads the first of these files, which may name the others.
#[cfg(any(feature = "ldtk", feature = "tiled"))]
pub fn parse_world(settings: &MapSettings, files: &[(&str, &str)]) -> Result<MapWorld, FileError> {
    let open = |path: &Path| {
        let file = files.iter().find(|(name, _)| Path::new(name) == path);
        Ok(file.ok_or(std::io::ErrorKind::NotFound)?.1.into())
    };
    let reader = MapReader::default().with_settings(settings.clone());
    reader.parse_world(Path::new(files[0].0), files[0].1.as_bytes(), &open)
}

/// The rows in the letters of ASCII maps, parted by spaces. A kind that has no letter is `$`.
#[cfg(any(feature = "ldtk", feature = "tiled"))]
pub fn letters(map: &MapFile) -> String {
    let letter = |kind: &Terrain| ".#=,~:+T_sX^".chars().nth(kind.index().into());
    let rows = map.grid.terrains().chunks(map.grid.size().width().into());
    let rows = rows.map(|row| row.iter().map(|kind| letter(kind).unwrap_or('$')).collect());
    rows.collect::<Vec<String>>().join(" ")
}

pub fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}");
    let texts = [
        format!("\u{feff}{text}"),
        format!("\u{feff}\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \t\n"),
        text.replace('\n', "\n\n"),
        text.trim_end().into(),
    ];
    let mut files = Vec::from(texts.map(String::into_bytes));
    files.push(utf16.encode_utf16().flat_map(u16::to_le_bytes).collect());
    files
}

#[test]
fn text_files_read_the_same_however_they_were_saved() {
    let expected = ascii(".#.\nT.~");
    for file in as_people_save(MAP)
        .into_iter()
        .chain([MAP.to_uppercase().into()])
    {
        assert_eq!(
            parse("städte.MAP", file).unwrap().terrains(),
            expected.terrains()
        );
    }
    for file in as_people_save(LEVELS) {
        assert_eq!(
            parse("a.txt", file).unwrap().terrains(),
            ascii(LEVELS).terrains()
        );
    }
    for file in as_people_save(SCENARIO) {
        let row = parse_scenario(&file).unwrap()[0];
        assert_eq!(
            (row.from, row.to, row.length),
            (Cell::new(0, 0), Cell::new(2, 1), 2.5)
        );
    }
}

#[test]
fn a_map_that_is_included_as_a_string_may_have_a_byte_order_mark() {
    assert_eq!(ascii("\u{feff}.#\r").terrains(), ascii(".#").terrains());
}

#[test]
fn stairs_above_stairs_are_linked() {
    let links: Vec<_> = ascii(LEVELS).links().collect();
    assert_eq!(links, [(Cell::new(0, 0), Cell::new(0, 0).on_level(1))]);
}

#[test]
fn errors_name_the_file_the_line_and_the_cause() {
    for (name, text, expected) in [
        (
            "a.map",
            MAP.replace("octile", "hex"),
            "a.map:1: unknown map type `hex`",
        ),
        (
            "a.map",
            MAP.replace("T.W", "T."),
            "a.map:6: this row has 2 cells",
        ),
        (
            "a.map",
            MAP.replace("T.W", "T?W"),
            "a.map:6: unknown letter `?` in column 2",
        ),
        (
            "a.map",
            MAP.replace("T.W\n", ""),
            "a.map:5: the file ends after 1 of 2 rows",
        ),
        ("a.map", format!("{MAP}..."), "a.map:7: there are more rows"),
        (
            "a.map",
            MAP.replace("t 2", "t 2000000000"),
            "a.map:2: the height is `2000000000`",
        ),
        (
            "a.map",
            MAP.replace("h 3", "h -3"),
            "a.map:3: the width is `-3`",
        ),
        ("a.map", String::new(), "a.map: the file ends before"),
        (
            "a.txt",
            "..\n---\n..\n..".into(),
            "a.txt:4: this level has 2 rows",
        ),
        (
            "a.txt",
            MAP.into(),
            "a.txt:1: this looks like a Moving AI map",
        ),
        ("a.bmp", MAP.into(), "a.bmp: unknown map format"),
    ] {
        let message = parse(name, text).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
    let error = parse_scenario(SCENARIO.replace("2.5", "2,5").as_bytes()).unwrap_err();
    assert!(error.to_string().starts_with("line 2: the length is `2,5`"));
}

#[test]
#[cfg(feature = "tiled")]
fn tiled_properties_and_rectangles_say_what_is_closed_or_costly() {
    for file in as_people_save(TMX) {
        let grid = parse("a.tmx", file).unwrap();
        let view = grid.view(MoveClass::WALKER).unwrap();
        let costs: Vec<_> = grid.size().cells().map(|cell| view.cost(cell).0).collect();
        assert_eq!(costs, [10, 0, 25, 0, 10, 0]);
    }
}

#[test]
#[cfg(feature = "tiled")]
fn broken_tiled_maps_are_refused_with_the_line() {
    let nested = format!("{}<layer", "<group>".repeat(100_000));
    for (text, expected) in [
        (TMX.replace("4,1,1", "4"), "a.tmx:9: this layer has 4 tiles"),
        (TMX.replace("<layer", &nested), "a.tmx:8: the XML nests"),
        (
            TMX.replace("height=\"2\" t", "height=\"2000000000\" t"),
            "a.tmx:2: a map of 3 × 2000000000",
        ),
        (TMX.replace("</map>", ""), "a.tmx:12: the XML ends early"),
        (
            TMX.replace("water", "lava"),
            "a.tmx:9: the property `terrain` is `lava`",
        ),
    ] {
        let message = parse("a.tmx", text).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
#[cfg(feature = "png")]
fn a_picture_of_a_map_reads_back_as_that_map() {
    let row = ".#=,~:+T_sX^".repeat(86);
    let (grid, folder) = (ascii(&row), tempfile::tempdir().unwrap());
    let path = folder.path().join("map.png");
    let color_of = |x: u32, _| image::Rgb(terrain_color(grid.terrains()[x as usize]));
    let mut picture = image::RgbImage::from_fn(row.len() as u32, 1, color_of);
    picture.save(&path).unwrap();
    assert_eq!(
        MapReader::default().read(&path).unwrap().terrains(),
        grid.terrains()
    );

    picture.put_pixel(0, 0, image::Rgb([220, 30, 30]));
    picture.save(&path).unwrap();
    let error = MapReader::default().read(&path).unwrap_err();
    assert!(
        error.cause.starts_with("pixel 0,0 has the colour #dc1e1e"),
        "{error}"
    );
}

#[test]
#[cfg(feature = "png")]
fn walls_on_a_transparent_background_stand_on_ground() {
    let read = |pixels: [[u8; 4]; 2]| {
        let mut file = std::io::Cursor::new(Vec::new());
        let picture = image::RgbaImage::from_raw(2, 1, pixels.concat()).unwrap();
        picture
            .write_to(&mut file, image::ImageFormat::Png)
            .unwrap();
        parse("a.png", file.into_inner())
            .unwrap()
            .terrains()
            .to_vec()
    };
    assert_eq!(
        read([[0, 0, 0, 255], [0; 4]]),
        [Terrain::WALL, Terrain::GROUND]
    );
    assert_eq!(read([[255; 4], [0; 4]]), [Terrain::GROUND, Terrain::VOID]);
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_damaged_file_gives_a_usable_grid_or_a_one_line_error(
        sample in 0..4_usize,
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, "[ -~\n]{0,3}|[0-9]{1,11}"), 1..4),
    ) {
        let (name, text) = [("a.map", MAP), ("a.txt", LEVELS), ("a.tmx", TMX), ("a.scen", SCENARIO)][sample];
        let mut bytes = text.as_bytes().to_vec();
        for (at, removed, inserted) in damage {
            let at = at.index(bytes.len());
            bytes.splice(at..(at + removed).min(bytes.len() - 1).max(at), inserted.bytes());
        }
        let result = match name {
            "a.scen" => parse_scenario(&bytes).map(|rows| rows.iter().all(|row| row.length >= 0.0)),
            _ => parse(name, &bytes).map(|grid| grid.terrains().len() == grid.size().cell_count()),
        };
        prop_assert!(result.unwrap_or_else(|error| error.to_string().lines().count() == 1));
    }
}

#[test]
#[cfg(feature = "tiled")]
fn tiled_objects_that_mark_no_terrain_are_markers() {
    let objects = r#"<objectgroup id="3" name="people">
      <object id="2" name="start" x="23" y="7"><point/></object>
      <object id="3" type="round" x="4" y="4"><polyline points="0,0 8,8 16,0"/></object>
      <object id="4" name="turned" class="round" x="12" y="4" rotation="90"><polygon points="0,0 8,0 8,8"/></object>
      <object id="5" name="rug" x="0" y="8" width="24" height="8"/>
      <object id="6" name="chest" gid="1" x="0" y="8" width="8" height="8"/>
      <object id="7" name="astray" x="4" y="4"><polyline points="0,0 -8,0"/></object>
      <object id="8" x="4" y="4"><point/></object>
    </objectgroup></map>"#;
    let text = TMX
        .replace("</map>", objects)
        .replace(r#"<object id="1""#, r#"<object id="1" name="wall""#);
    assert_eq!(
        markers(&text),
        [
            "start/: 2,0",
            "/round: 0,0 1,1 2,0",
            "turned/round: 1,0 1,1 0,1",
            "rug/: 1,1",
            "chest/: 0,0"
        ]
    );
}

#[test]
#[cfg(feature = "tiled")]
fn a_marker_follows_its_tiles_class_and_anchor_and_stays_on_grid_lines() {
    let with = |object: &str| {
        let text = TMX.replace(
            "</map>",
            &format!("<objectgroup>{object}</objectgroup></map>"),
        );
        text.replace(r#"<tile id="3">"#, r#"<tile id="3" type="well">"#)
    };
    let well = with(r#"<object id="2" gid="4" x="8" y="8" width="8" height="8"/>"#);
    assert_eq!(markers(&well), ["/well: 1,0"]);
    let top_left = well.replace("columns=", r#"objectalignment="topleft" columns="#);
    assert_eq!(markers(&top_left), ["/well: 1,1"]);
    assert_eq!(
        markers(&well.replace("orthogonal", "isometric")),
        ["/well: 0,0"]
    );
    let edge = r#"<object id="2" name="edge" x="0" y="0" rotation="90"><polyline points="0,0 8,0"/></object>"#;
    assert_eq!(markers(&with(edge)), ["edge/: 0,0 0,1"]);
}

#[cfg(feature = "tiled")]
fn markers(tmx: &str) -> Vec<String> {
    let no_files = |_: &Path| Err(std::io::ErrorKind::NotFound.into());
    let map = MapReader::default().parse(Path::new("a.tmx"), tmx.as_bytes(), &no_files);
    let described = map.unwrap().markers.into_iter().map(|marker| {
        let cells: Vec<_> = marker.cells.iter().map(Cell::to_string).collect();
        format!("{}/{}: {}", marker.name, marker.class, cells.join(" "))
    });
    described.collect()
}

#[test]
fn a_games_own_terrain_is_read_by_its_letter() {
    let mut table = TerrainTable::default();
    let smoke = table.add_terrain("smoke", Cost(25), true).unwrap();
    assert!(table.add_terrain("smoke", Cost::NORMAL, false).is_err());
    let grid = MapReader::default()
        .with_table(table)
        .letter('%', smoke)
        .ascii(".%.")
        .unwrap();
    assert_eq!(
        grid.view(MoveClass::SWIMMER).unwrap().cost(Cell::new(1, 0)),
        Cost(25)
    );
    assert!(!grid.line_of_sight(Cell::new(0, 0), Cell::new(2, 0)));
}
