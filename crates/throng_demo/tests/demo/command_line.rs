use crate::take_the_display;
use std::{collections::HashSet, fs, path::Path, process::Command};
use tempfile::tempdir;
use throng_scenes::Rules;

/// Runs in a folder that has no assets.
fn demo(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng_demo"));
    command
        .args(arguments.split(' '))
        .current_dir(folder)
        .env_remove("CARGO_MANIFEST_DIR");
    command
}

#[track_caller]
fn assert_fails(command: &mut Command, wanted: &[&str]) {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{:?}: {errors}",
        output.status
    );
    assert!(
        wanted.iter().all(|text| errors.contains(text)),
        "no {wanted:?} in: {errors}"
    );
    assert!(!errors.contains("panicked"), "{errors}");
}

fn picture(folder: &Path, arguments: &str) -> image::RgbImage {
    let output = demo(folder, &format!("{arguments} --screenshot shot.png"))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !errors.contains("ERROR"),
        "{errors}"
    );
    image::open(folder.join("shot.png")).unwrap().into_rgb8()
}

#[test]
fn bad_arguments_give_their_error_before_a_window_opens() {
    let folder = tempdir().unwrap();
    fs::write(
        folder.path().join("short.map"),
        "type octile\nheight 2\nwidth 2\nmap\n..\n",
    )
    .unwrap();
    fs::write(folder.path().join("bad.ron"), "Scene(rules: Chess)").unwrap();
    for (arguments, wanted) in [
        ("nowhere", "`nowhere` is no scene"),
        ("bad.ron", "bad.ron"),
        ("--map missing.map", "missing.map"),
        ("--map short.map", "short.map"),
        ("--agents 99000000", "too many"),
        ("--model missing.glb", "missing.glb"),
        ("--model bad.ron --clips lost.glb", "lost.glb"),
        ("--clips bad.ron", "--model"),
        ("--screenshot shot.bmp", "must end in .png"),
        ("--screenshot missing/shot.png", "folder does not exist"),
        ("--overlay weather", "routes"),
        ("--size 0x0", "1920x1080"),
    ] {
        assert_fails(
            demo(folder.path(), arguments).env_remove("DISPLAY"),
            &[wanted],
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_it_names_the_headless_command() {
    let folder = tempdir().unwrap();
    let mut command = demo(folder.path(), "wander");
    assert_fails(
        command.env_remove("DISPLAY"),
        &["no display", "throng_cli -- run wander"],
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs a display"]
fn without_an_adapter_it_names_the_headless_command() {
    let folder = tempdir().unwrap();
    let mut command = demo(folder.path(), "wander");
    assert_fails(
        command.env("WGPU_BACKEND", "metal"),
        &["no graphics adapter", "throng_cli -- run wander"],
    );
}

#[test]
#[ignore = "needs a display and a Vulkan driver"]
fn a_broken_model_or_a_missing_agent_gives_its_error() {
    let (_turn, folder) = (take_the_display(), tempdir().unwrap());
    fs::write(folder.path().join("broken.glb"), "no model").unwrap();
    assert_fails(
        &mut demo(
            folder.path(),
            "--agents 5 --size 320x320 --model broken.glb",
        ),
        &["broken.glb"],
    );
    fs::copy(
        "../../assets/models/ogre.glb",
        folder.path().join("ogre.glb"),
    )
    .unwrap();
    assert_fails(
        &mut demo(
            folder.path(),
            "--agents 5 --size 320x320 --model ogre.glb --clips ogre.glb --clips broken.glb",
        ),
        &["broken.glb"],
    );
    assert_fails(
        &mut demo(folder.path(), "--agents 5 --size 320x320 --inspect 7"),
        &["no agent has the id 7"],
    );
}

#[test]
#[ignore = "needs a display and a Vulkan driver"]
fn every_scene_gives_a_screenshot_from_any_folder() {
    let (_turn, folder) = (take_the_display(), tempdir().unwrap());
    for (scene, _) in Rules::NAMED {
        let shot = picture(
            folder.path(),
            &format!("{scene} --agents 300 --at-tick 20 --size 800x480 --no-debug"),
        );
        assert_eq!(shot.dimensions(), (800, 480));
        let beside_the_menu = shot.enumerate_pixels().filter(|&(x, ..)| x > 300);
        let colours: HashSet<_> = beside_the_menu.map(|(.., pixel)| pixel.0).collect();
        assert!(
            colours.len() > 1000,
            "{scene} has {} colours",
            colours.len()
        );
    }
}

#[test]
#[ignore = "needs a display and a Vulkan driver"]
fn a_model_from_a_file_is_drawn() {
    let (_turn, folder) = (take_the_display(), tempdir().unwrap());
    fs::copy(
        "../../assets/models/ogre.glb",
        folder.path().join("my#ogre.glb"),
    )
    .unwrap();
    let [empty, crowded] = [0, 4000].map(|agents| {
        picture(
            folder.path(),
            &format!("--agents {agents} --model my#ogre.glb --size 640x400 --no-debug"),
        )
    });
    let pairs = empty.enumerate_pixels().zip(crowded.pixels());
    let changed = pairs
        .filter(|&((x, _, before), after)| x > 300 && before != after)
        .count();
    assert!(changed > 2000, "the crowd covers {changed} pixels");
}
