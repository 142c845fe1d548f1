//! Saves that have been damaged, and saves on disk.

use crate::kit::*;
use bevy_throng::state::LoadError;
use proptest::prelude::*;
use std::{cell::RefCell, path::PathBuf};
use throng_tests::fuzz_saves::{resealed, sample_saves};

fn small_save() -> Save {
    let mut sim = Sim::open(6);
    sim.spawn(at(1, 1), Mind::wander());
    sim.run(3);
    sim.save()
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    let bytes = small_save().into_bytes();
    let refusal = |bytes: &[u8]| Save::from_bytes(bytes.into()).unwrap_err();
    assert_eq!(refusal(&[]), LoadError::Empty);
    for length in 1..bytes.len() {
        assert!(matches!(
            refusal(&bytes[..length]),
            LoadError::CutOff { .. }
        ));
    }
    for bit in 0..bytes.len() * 8 {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        let error = refusal(&flipped);
        assert!(
            bit < 24 * 8 || error == LoadError::Damaged,
            "bit {bit}: {error}"
        );
    }
    assert_eq!(refusal(&[&bytes[..], b"\n"].concat()), LoadError::Damaged);
    assert_eq!(refusal(b"type octile"), LoadError::NotASave);
    let mut newer = bytes.clone();
    newer[12] = 3;
    assert!(matches!(
        refusal(&resealed(&newer)),
        LoadError::Newer {
            found: 3,
            newest: 2,
            ..
        }
    ));
    let without_returns: Vec<_> = bytes
        .iter()
        .copied()
        .filter(|&byte| byte != b'\r')
        .collect();
    let with_mark = [b"\xef\xbb\xbf", &bytes[..]].concat();
    let as_utf8 = String::from_utf8_lossy(&bytes).into_owned().into_bytes();
    for mangled in [without_returns, with_mark, as_utf8] {
        assert_eq!(refusal(&mangled), LoadError::TreatedAsText);
    }
}

#[test]
fn a_save_that_is_wrong_under_a_right_checksum_never_panics() {
    let (samples, outcomes) = (sample_saves(), RefCell::new([0; 2]));
    let changes = prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4);
    proptest!(seeded(1_500), |(sample in 0..samples.len(), changes in changes)| {
        let mut bytes = samples[sample].as_bytes().to_vec();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        outcomes.borrow_mut()[usize::from(fuzz_saves::save(&bytes))] += 1;
    });
    let outcomes = outcomes.take();
    assert!(
        outcomes.iter().all(|&count| count > 100),
        "refused and run: {outcomes:?}"
    );
}

#[test]
#[ignore = "only `fuzz/seed` needs it"]
fn the_samples_can_seed_the_fuzzer() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = std::env::var_os("SAVE_CORPUS").map_or(scratch.path().into(), PathBuf::from);
    for (number, save) in sample_saves().iter().enumerate() {
        assert!(fuzz_saves::save(save.as_bytes()));
        save.write(folder.join(number.to_string())).unwrap();
    }
}

#[test]
fn writing_replaces_a_file_whole_and_leaves_nothing_else() {
    let (folder, save) = (tempfile::tempdir().unwrap(), small_save());
    let path = folder.path().join("Überfahrt 一.SAVE");
    std::fs::write(&path, "old").unwrap();
    save.write(&path).unwrap();
    assert!(Save::read(&path).unwrap().as_bytes() == save.as_bytes());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    for bad in [folder.path().join("missing/a.save"), folder.path().into()] {
        assert_eq!(save.write(&bad).unwrap_err().path.as_ref(), Some(&bad));
        assert_eq!(Save::read(&bad).unwrap_err().path, Some(bad));
    }
    #[cfg(unix)]
    {
        let link = folder.path().join("latest");
        std::os::unix::fs::symlink(&path, &link).unwrap();
        save.write(&link).unwrap();
        assert!(link.is_symlink());
    }
}

#[test]
fn what_a_killed_writer_left_is_removed_and_what_a_live_one_holds_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let [left, held] = [".saving-left", ".saving-held"].map(|name| folder.path().join(name));
    for file in [&left, &held] {
        std::fs::write(file, "half a save").unwrap();
    }
    let writer = std::fs::File::open(&held).unwrap();
    writer.lock().unwrap();
    Sim::open(4)
        .save()
        .write(folder.path().join("a.save"))
        .unwrap();
    assert_eq!((left.exists(), held.exists()), (false, true));
}
