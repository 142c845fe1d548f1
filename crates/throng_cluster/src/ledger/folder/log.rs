//! A world as one file that only grows, until it is replaced whole. Whatever begins as it does is the
//! world at some moment, so any tool may copy it at any time. A backup is such a file too.

use super::{
    VERSION, in_file,
    record::{self, Blob, MAGIC, PREAMBLE, Writer},
    replace,
    state::{Change, State},
};
use crate::{
    ClusterError,
    ledger::{Contents, Result},
};
use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

/// A log is compacted when it has grown to so many times its first record, or times 256 kB.
const MOST_GROWTH: u64 = 3;

pub(super) struct Log {
    path: PathBuf,
    file: File,
    /// Of the last whole record.
    end: u64,
    compacts_at: u64,
    pub(super) state: State,
}

fn limit(length: u64) -> u64 {
    length.max(1 << 18) * MOST_GROWTH
}

/// Returns the file, its one record, and where that ends.
fn write_whole<B>(
    path: &Path,
    contents: &Contents<B>,
    server: &str,
    mut add: impl FnMut(&mut Writer, &B) -> io::Result<Blob>,
) -> Result<(File, (Change, u64))> {
    replace(path, |mut file| {
        file.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        let mut writer = Writer::begin(file, PREAMBLE)?;
        let whole = Change::Whole(contents.map(|one| add(&mut writer, one))?, server.into());
        let end = writer.finish(&whole)?;
        Ok((whole, end))
    })
}

pub(crate) fn write_world(path: &Path, contents: &Contents) -> Result<()> {
    write_whole(path, contents, "", |writer, bytes| writer.add(bytes)).map(drop)
}

/// Refuses a file that is damaged anywhere.
pub(crate) fn read_world(path: &Path) -> Result<Contents> {
    let log = Log::open(path, false)?;
    let read = |blob: &Blob| {
        blob.read(&log.file)?
            .ok_or(io::Error::other("it is damaged"))
    };
    log.state.contents.map(read).map_err(in_file(path))
}

impl Log {
    pub(super) fn open(path: &Path, writes: bool) -> Result<Self> {
        let file = File::options().read(true).write(writes).open(path);
        let file = file.map_err(in_file(path))?;
        let preamble = record::read_at(&file, 0, PREAMBLE).map_err(in_file(path))?;
        let version = preamble.strip_prefix(MAGIC).and_then(<[u8]>::first_chunk);
        match version.copied().map(u32::from_le_bytes) {
            Some(..=VERSION) => {}
            Some(found) => {
                let newest = VERSION;
                return Err(ClusterError::Newer { found, newest });
            }
            None => return Err(in_file(path)("it is no stored world and no backup of one")),
        }
        let mut log = Self {
            path: path.into(),
            file,
            end: PREAMBLE,
            compacts_at: 0,
            state: State::default(),
        };
        let length = log.catch_up()?;
        let end = log.end;
        if end == PREAMBLE {
            return Err(in_file(path)("it is cut off or damaged"));
        } else if record::has_later(&log.file, end, length).map_err(in_file(path))? {
            return Err(in_file(path)(format!(
                "it is damaged after {end} bytes: restore a backup, or restore a copy of those bytes, \
                 which are the world as it was then"
            )));
        } else if writes && length > end {
            let (path, rest) = (path.display(), length - end);
            tracing::warn!("{path}: its last {rest} bytes are no whole change, and are dropped");
        }
        Ok(log)
    }

    /// Reads what another process has added, and returns the file's length.
    pub(super) fn catch_up(&mut self) -> Result<u64> {
        let length = self.file.metadata().map_err(in_file(&self.path))?.len();
        while let Some((change, end)) =
            record::read(&self.file, self.end, length).map_err(in_file(&self.path))?
        {
            self.take_in(change, end);
        }
        Ok(length)
    }

    fn take_in(&mut self, change: Change, end: u64) {
        if matches!(change, Change::Whole(..)) {
            self.compacts_at = limit(end);
        }
        self.state.apply(change);
        self.end = end;
    }

    /// Empty, if they are damaged.
    pub(super) fn read(&self, blob: &Blob) -> Result<Vec<u8>> {
        let bytes = blob.read(&self.file).map_err(in_file(&self.path))?;
        Ok(bytes.unwrap_or_default())
    }

    /// It must be this process's turn, and it must have caught up. Nothing changes unless the change is
    /// on disk.
    pub(super) fn append(
        &mut self,
        make: impl FnOnce(&mut Writer) -> io::Result<Change>,
    ) -> Result<()> {
        let write = || {
            // A crash may have left a torn record.
            self.file.set_len(self.end)?;
            let mut writer = Writer::begin(&self.file, self.end)?;
            let change = make(&mut writer)?;
            Ok((writer.finish(&change)?, change))
        };
        let written: io::Result<_> = write();
        let written = written.inspect_err(|_| _ = self.file.set_len(self.end));
        let (end, change) = written.map_err(in_file(&self.path))?;
        self.take_in(change, end);
        Ok(())
    }

    /// Only the server does, so the file that it has open is always the one of that name.
    pub(super) fn compact_if_due(&mut self) {
        if self.end < self.compacts_at {
            return;
        }
        let copy = |writer: &mut Writer, blob: &Blob| {
            writer.add(&blob.read(&self.file)?.unwrap_or_default())
        };
        match write_whole(&self.path, &self.state.contents, &self.state.server, copy) {
            Ok((file, (whole, end))) => {
                self.file = file;
                self.take_in(whole, end);
            }
            Err(error) => {
                tracing::warn!("{error}; it keeps its old snapshots for now");
                self.compacts_at = self.end + self.end / 4;
            }
        }
    }
}
