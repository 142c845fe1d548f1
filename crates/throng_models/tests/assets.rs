//! The committed models are the generator's.

use std::{fs, path::Path, process::Command};

#[test]
fn the_committed_models_are_up_to_date() {
    let fresh = tempfile::tempdir().unwrap();
    let run = Command::new(env!("CARGO_BIN_EXE_throng_models"))
        .arg(fresh.path())
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );

    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../assets/models");
    let files: Vec<_> = fs::read_dir(fresh.path())
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert_eq!(files.len(), 6);
    for file in files {
        let same =
            fs::read(file.path()).unwrap() == fs::read(committed.join(file.file_name())).unwrap();
        assert!(
            same,
            "run `cargo run -p throng_models -- assets/models`: {:?} differs",
            file.file_name()
        );
    }
}
