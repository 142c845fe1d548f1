//! A whole world in one file.

use super::{Census, Storage};
use crate::{
    ClusterError,
    ledger::{
        Result,
        folder::{read_world, write_world},
    },
};
use std::path::Path;

impl Storage {
    /// Writes all that is stored, as of one moment, to a file that must not exist, and counts it.
    pub fn backup(&self, file: impl AsRef<Path>) -> Result<Census> {
        let file = file.as_ref();
        if file.symlink_metadata().is_ok() {
            return Err(ClusterError::File(file.into(), "it exists already".into()));
        }
        let contents = self.office().read(true)?;
        write_world(file, &contents)?;
        Ok(Census::of(&contents))
    }

    /// Makes this the world of a backup, whether that came from a folder or a database, and counts it.
    /// It changes nothing if a server runs, if the file is damaged, or if a world is stored here and
    /// `replaces` is false. A world of the same game that it replaces keeps its key and its sanctions.
    pub fn restore(&self, file: impl AsRef<Path>, replaces: bool) -> Result<Census> {
        let mut contents = read_world(file.as_ref())?;
        let charter = &mut contents.charter;
        charter.kicks.clear();
        charter.server_keys.clear();
        // Or going back would let in a key that has leaked since, and everyone banned since.
        if let Ok((game, present)) = self.office().charter()
            && game == contents.game
        {
            charter.key = present.key.or(charter.key.take());
            charter.sanctions = present.sanctions;
        }
        let census = Census::of(&contents);
        self.office().restore(contents, replaces).map(|()| census)
    }
}
