//! Small files and flags that ask for huge work. Each is refused in one line, in 2 GB of memory.
#![cfg(target_os = "linux")]

use std::process::Command;

const MAP: &str = "type octile\nheight 2\nwidth 3\nmap\n.@.\n...\n";
const DEEP: usize = 100_000;

/// Runs `throng` beside these files.
#[track_caller]
fn assert_refused(files: &[(&str, &[u8])], arguments: &str, expected: &str) {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let output = Command::new("sh")
        .args(["-c", r#"ulimit -v 2000000 && exec "$0" "$@""#])
        .arg(env!("CARGO_BIN_EXE_throng"))
        .args(arguments.split(' '))
        .current_dir(folder.path())
        .output()
        .unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    let is_one_line = error.lines().count() == 1 && error.len() < 2_000;
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{}: {error}",
        output.status
    );
    assert!(is_one_line && output.stdout.is_empty(), "{error}");
    assert!(error.contains(expected), "no `{expected}` in {error}");
}

#[track_caller]
fn assert_map_refused(name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    assert_refused(&[(name, bytes.as_ref())], &format!("map {name}"), expected);
}

fn tmx(width: u32, height: u32, inside: &str) -> String {
    format!(
        r#"<map version="1.10" orientation="orthogonal" width="{width}" height="{height}" tilewidth="1" tileheight="1">{inside}</map>"#
    )
}

/// A PNG chunk, from its name and data.
fn chunk(body: &[u8]) -> Vec<u8> {
    let crc = body.iter().fold(u32::MAX, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte), |crc, _| {
            (crc >> 1) ^ ((crc & 1) * 0xedb8_8320)
        })
    });
    [
        &(body.len() as u32 - 4).to_be_bytes(),
        body,
        &(!crc).to_be_bytes(),
    ]
    .concat()
}

/// The header of a picture of 16-bit RGBA, and so many bytes that are no pixels.
fn png(width: u32, height: u32, padding: usize) -> Vec<u8> {
    let header = [
        &b"IHDR"[..],
        &width.to_be_bytes(),
        &height.to_be_bytes(),
        &[16, 6, 0, 0, 0],
    ];
    let pixels = [&b"IDAT"[..], &vec![0; padding]];
    [
        b"\x89PNG\r\n\x1a\n".to_vec(),
        chunk(&header.concat()),
        chunk(&pixels.concat()),
    ]
    .concat()
}

#[test]
fn a_map_that_claims_a_huge_or_negative_size_is_refused() {
    let sized = |height, width| MAP.replace("t 2", height).replace("h 3", width);
    for (text, expected) in [
        (
            sized("t 2000000000", "h 3"),
            "a.map:2: the height is `2000000000`",
        ),
        (sized("t 2", "h -3"), "a.map:3: the width is `-3`"),
        (
            sized("t 16384", "h 16384"),
            "a.map:4: a map of 16384 × 16384",
        ),
        (sized("t 8192", "h 16384"), "a.map:5: this row has 3 cells"),
    ] {
        assert_map_refused("a.map", text, expected);
    }
    assert_map_refused("a.txt", ".\n-\n".repeat(DEEP), "levels 1 to 1024");
    assert_map_refused(
        "a.png",
        png(1, 2_000_000_000, 9),
        "a.png: a map of 1 × 2000000000",
    );
    assert_map_refused(
        "a.png",
        png(16_384, 8_192, 9),
        "a.png: the file is too short",
    );
    assert_map_refused("a.png", png(8_192, 4_096, 20_000), "not a readable PNG");
    assert_map_refused("a.png", png(16_384, 8_192, 20_000), "not enough memory");
    assert_map_refused(
        "a.tmx",
        tmx(1, 2_000_000_000, ""),
        "a.tmx:1: a map of 1 × 2000000000",
    );
    let negative = tmx(3, 7, "").replace('7', "-7");
    assert_map_refused("a.tmx", negative, "a.tmx:1: the height is `-7`");
}

#[test]
fn a_picture_whose_palette_is_not_up_to_256_whole_colours_is_refused() {
    let sample = include_bytes!("../../../../tests/samples/room.png");
    let (header, after_palette) = (&sample[..33], &sample[57..]);
    for length in [4, 5, 13, 767, 769, 771] {
        let palette = chunk(&[&b"PLTE"[..], &vec![0; length]].concat());
        let file = [header, &palette, after_palette].concat();
        assert_map_refused("a.png", file, "a.png: this is not a readable PNG");
    }
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    let samples: [(_, _, &[u8]); 5] = [
        ("map a.map", "a.map", MAP.as_bytes()),
        (
            "map a.png",
            "a.png",
            include_bytes!("../../../../tests/samples/room.png"),
        ),
        (
            "map a.tmx",
            "a.tmx",
            include_bytes!("../../../../tests/samples/layers.tmx"),
        ),
        (
            "run a.ron",
            "a.ron",
            include_bytes!("../../../../tests/samples/raid.scene.ron"),
        ),
        (
            "route b.map --scen a.scen",
            "a.scen",
            b"version 1\n0 b.map 3 2 0 0 2 0 4",
        ),
    ];
    for (arguments, name, bytes) in samples {
        for length in [0, bytes.len() / 2, bytes.len() * 3 / 4] {
            let files = [(name, &bytes[..length]), ("b.map", MAP.as_bytes())];
            assert_refused(&files, arguments, name);
        }
    }
}

#[test]
fn a_scene_nested_a_hundred_thousand_deep_is_refused_however_it_hides_that() {
    for opening in [
        "(",
        "[",
        "{",
        "Some(",
        "(\n",
        "(a:",
        "/*",
        "(/*)*/",
        "(//)\n",
        "(\")\",",
        "(\"\\\\\",",
        "(\"\n)\",",
        "(')',",
        "('\"',",
        "('\\'',",
        "(''',",
        "(r\"\\\",",
        "(r#\"\")\"#,",
        "(br\")\",",
        "(\"//\",",
        "(/*\"*/",
        "(/*//*/*/",
    ] {
        let text = format!("Scene(rules: Wander, map: {}", opening.repeat(DEEP));
        assert_refused(&[("a.ron", text.as_bytes())], "run a.ron", "a.ron:");
    }
}

#[test]
fn a_scene_that_asks_for_too_much_is_refused() {
    for (arguments, expected) in [
        (
            "run wander --agents 99999999999",
            "99999999999 agents are too many",
        ),
        ("run wander --agents -1", "-1"),
        ("run /dev/zero", "over the limit of 64 MiB"),
        ("run wander --agents 99999999999999999999", "--agents"),
        (
            "run wander --agents 8000000",
            "not enough memory for 8000000 agents",
        ),
        ("run wander --agents 2000000", "not enough memory"),
        ("run village --agents 600000", "not enough memory"),
        ("run dungeon --agents 1000000", "not enough memory"),
        ("run dungeon --set players=99999999999", "100,000 at most"),
        ("run village --set hour=256", "from 0 to 23"),
    ] {
        assert_refused(&[], arguments, expected);
    }
    for (field, expected) in [
        (
            "agents: 99999999999",
            "a.ron:2: 99999999999 agents are too many",
        ),
        ("players: 99999999999", "a.ron:2: `players` must be"),
        ("hour: 24", "a.ron:2: `hour` must be"),
        (
            "map: \"/dev/zero\"",
            "/dev/zero: this is a folder or a device",
        ),
        ("map: \"two\\nlines.map\"", "two\\nlines.map: cannot read"),
        (
            &format!("{}: 1", "x".repeat(DEEP)),
            "a.ron:2: Unexpected field",
        ),
    ] {
        let text = format!("Scene(rules: Dungeon,\n{field})");
        assert_refused(&[("a.ron", text.as_bytes())], "run a.ron", expected);
    }
}

#[test]
fn a_small_tiled_map_that_asks_for_too_much_is_refused() {
    let tileset = |more| format!(r#"<tileset firstgid="1" tilewidth="8" tileheight="8" {more}"#);
    let walls = |inside: &str| format!(r#"<objectgroup name="walls">{inside}</objectgroup>"#);
    let layer = r#"<layer width="16384" height="8192"><data encoding="base64" compression="zstd"/></layer>"#;
    let stairs = |level| {
        format!(
            r#"<objectgroup><properties><property name="level" value="{level}"/><property name="terrain" value="stairs"/></properties><object width="9999" height="9999"/></objectgroup>"#
        )
    };
    for (text, expected) in [
        (
            tmx(1, 1, &tileset(r#"source="/dev/zero"/>"#)),
            "a folder or a device",
        ),
        (tmx(1, 1, layer), "more than 33554432 tiles"),
        (
            tmx(16_384, 8_192, &walls("")),
            "a Tiled map may have 33554432",
        ),
        (
            tmx(
                4_096,
                4_096,
                &walls(&r#"<object width="4096" height="4096"/>"#.repeat(9_999)),
            ),
            "the shapes and the copies of templates take more work",
        ),
        (
            tmx(4_096, 4_096, &(stairs(0) + &stairs(1))),
            "pairs of stairs",
        ),
        (tmx(1, 1, &"<group>".repeat(DEEP)), "nests more than 64"),
    ] {
        assert_map_refused("a.tmx", text, expected);
    }
    let map = tmx(1, 1, &walls(&r#"<object template="a.tx"/>"#.repeat(30_000)));
    let long = format!(
        r#"<template><object name="{}"/></template>"#,
        "x".repeat(DEEP)
    );
    let files = [("a.tmx", map.as_bytes()), ("a.tx", long.as_bytes())];
    assert_refused(&files, "map a.tmx", "copies of templates");
    let groups = r#"{"layers":["#.repeat(DEEP);
    assert_map_refused(
        "a.tmj",
        groups,
        "a.tmj:1: the JSON is malformed: recursion limit",
    );
}

#[test]
fn a_valid_map_that_the_memory_cannot_hold_is_refused() {
    let map = tmx(8_192, 4_096, r#"<objectgroup name="walls"/>"#);
    let files = [("a.tmx", map.as_bytes())];
    assert_refused(
        &files,
        "run dungeon --map a.tmx --no-walls",
        "not enough memory",
    );
}
