//! Running the binary.

use serde_json::Value;
use std::{path::Path, process::Command};

/// Runs in a folder, with arguments that hold no spaces.
pub fn throng(folder: &Path, arguments: &str) -> Result<Value, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng"));
    let output = command
        .current_dir(folder)
        .args(arguments.split(' '))
        .arg("--json")
        .output()
        .unwrap();
    if output.status.success() {
        return Ok(serde_json::from_slice(&output.stdout).unwrap());
    }
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(
        matches!(output.status.code(), Some(1 | 2))
            && error.lines().count() == 1
            && output.stdout.is_empty(),
        "{error}"
    );
    Err(error)
}

pub fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}
