//! Saves and replays across processes.

use crate::common::{folder, throng};
use std::fs;

#[test]
fn a_new_process_goes_on_from_a_save_to_the_same_hash_with_any_threads() {
    let folder = folder(&[]);
    let hash = |arguments: String| {
        let report = throng(folder.path(), &arguments).unwrap();
        (report["tick"].clone(), report["state_hash"].clone())
    };
    for scene in ["siege", "colony", "wander", "village", "dungeon"] {
        let start = format!("run {scene} --agents 2500 --seed 4");
        let never_stopping = hash(format!("{start} --ticks 70"));
        for (tick, threads) in [(0, 1), (41, 8)] {
            let saved = hash(format!("{start} --ticks {tick} --threads 3 --save a.save"));
            assert_eq!(hash(format!("{start} --load a.save --ticks 0")), saved);
            let rest = format!(
                "run --load a.save --ticks {} --threads {threads}",
                70 - tick
            );
            assert_eq!(hash(rest), never_stopping, "{scene} from tick {tick}");
        }
    }
    for (flags, cause) in [
        ("village", "Dungeon scene"),
        ("--agents 7", "the flags ask"),
    ] {
        let error = throng(folder.path(), &format!("run {flags} --load a.save")).unwrap_err();
        assert!(error.contains("a.save") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_bad_save_is_refused_with_its_name() {
    let folder = folder(&[]);
    throng(
        folder.path(),
        "run village --agents 50 --ticks 9 --save good",
    )
    .unwrap();
    let good = fs::read(folder.path().join("good")).unwrap();
    let changed = |at: usize, bits: u8| {
        let mut bytes = good.clone();
        bytes[at] ^= bits;
        bytes
    };
    for (bytes, cause) in [
        (Vec::new(), "empty"),
        (good[..good.len() / 2].to_vec(), "cut off"),
        (changed(good.len() / 2, 16), "damaged"),
        (changed(12, 1), "version 3"),
        (changed(23, 127), "cut off"),
    ] {
        fs::write(folder.path().join("bad.save"), bytes).unwrap();
        let error = throng(folder.path(), "run --load bad.save").unwrap_err();
        assert!(
            error.contains("bad.save") && error.contains(cause),
            "{error}"
        );
    }
}

/// A limit on the size of files kills the process in mid-write, or fails the write as a full disk
/// does if the signal is ignored.
#[cfg(unix)]
#[test]
fn a_kill_or_a_full_disk_during_a_save_leaves_the_previous_one_whole() {
    let folder = folder(&[]);
    throng(
        folder.path(),
        "run wander --agents 5 --ticks 3 --save a.save",
    )
    .unwrap();
    let before = fs::read(folder.path().join("a.save")).unwrap();
    for (prelude, code) in [("trap '' XFSZ", Some(1)), ("ulimit -c 0", None)] {
        let script =
            format!("{prelude}; ulimit -f 20; exec \"$0\" run village --ticks 1 --save a.save");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_throng")]);
        let output = shell.current_dir(folder.path()).output().unwrap();
        assert_eq!(output.status.code(), code);
        assert!(fs::read(folder.path().join("a.save")).unwrap() == before);
        if code.is_some() {
            assert!(String::from_utf8_lossy(&output.stderr).contains("a.save: cannot write"));
            assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        }
    }
}

#[test]
fn a_replay_matches_or_names_the_first_tick_and_store_that_differ() {
    let folder = folder(&[]);
    let run = |arguments| throng(folder.path(), arguments);
    run("run village --agents 200 --seed 2 --ticks 12 --save a.save").unwrap();
    let recorded = run("run --load a.save --ticks 19 --record b.replay --hash-every 5").unwrap();
    let played = run("run --replay b.replay --threads 1 --check").unwrap();
    assert_eq!(
        (&played["tick"], &played["state_hash"]),
        (&31.into(), &recorded["state_hash"])
    );
    assert!(played["first_difference"].is_null());

    run("run village --agents 200 --seed 2 --ticks 20 --record a.replay").unwrap();
    let path = folder.path().join("a.replay");
    let text = fs::read_to_string(&path).unwrap();
    let text = text.replace("Hash(9,", "Command(8,Alarm(true))\nHash(9,");
    fs::write(&path, &text).unwrap();
    let error = run("run --replay a.replay").unwrap_err();
    assert!(
        error.contains("a.replay: tick 9 ") && error.contains("resource/village"),
        "{error}"
    );
    assert_eq!(run("run --replay a.replay --ticks 8").unwrap()["tick"], 8);
    fs::write(&path, text.replace(env!("CARGO_PKG_VERSION"), "0.0.1")).unwrap();
    let played = run("run --replay a.replay").unwrap();
    assert_eq!(
        (&played["tick"], &played["first_difference"]["tick"]),
        (&20.into(), &9.into())
    );
}
