//! `--trace`: every agent's cell after every tick.

use bevy_ecs::prelude::*;
use bevy_throng::{nav::formats::FileError, prelude::*};
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

pub struct Trace {
    path: PathBuf,
    file: BufWriter<File>,
    /// Whether there is a column for heights. The first tick tells, and the header waits for that.
    has_heights: Option<bool>,
}

const HEADER: &str = "tick,agent,zone,x,y,level";

fn failed(path: &Path, error: impl std::fmt::Display) -> FileError {
    FileError::new(format!("cannot write the trace: {error}")).in_file(path)
}

impl Trace {
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let file = BufWriter::new(File::create(path).map_err(|error| failed(path, error))?);
        Ok(Self {
            path: path.into(),
            file,
            has_heights: None,
        })
    }

    pub fn record(&mut self, world: &mut World) -> Result<(), FileError> {
        let written = world.run_system_cached_with(write_rows, &mut *self);
        let written: io::Result<()> = written.map_err(|error| failed(&self.path, error))?;
        written.map_err(|error| failed(&self.path, error))
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        if self.has_heights.is_none() {
            let _ = writeln!(self.file, "{HEADER}");
        }
    }
}

fn write_rows(
    InMut(Trace {
        file, has_heights, ..
    }): InMut<Trace>,
    agents: Agents,
    zones: Res<Zones>,
    clock: Res<TickClock>,
) -> io::Result<()> {
    if has_heights.is_none() {
        let is_baked = zones.iter().any(|(_, grid)| grid.heights().is_some());
        writeln!(
            file,
            "{HEADER}{}",
            if *has_heights.insert(is_baked) {
                ",height"
            } else {
                ""
            }
        )?;
    }
    for agent in agents.iter() {
        if let Some(map) = zones.map(agent.zone) {
            let Cell { x, y, level } = agent.cell;
            write!(
                file,
                "{},{},{},{x},{y},{level}",
                clock.tick(),
                agent.id,
                map.0
            )?;
            if *has_heights == Some(true) {
                let heights = zones.grid(agent.zone).and_then(Grid::heights);
                write!(
                    file,
                    ",{:.3}",
                    heights.map_or(0.0, |all| all.world_point(agent.cell)[1])
                )?;
            }
            writeln!(file)?;
        }
    }
    file.flush()
}
