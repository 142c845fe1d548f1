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
}

fn failed(path: &Path, error: impl std::fmt::Display) -> FileError {
    FileError::new(format!("cannot write the trace: {error}")).in_file(path)
}

impl Trace {
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let mut file = BufWriter::new(File::create(path).map_err(|error| failed(path, error))?);
        writeln!(file, "tick,agent,zone,x,y,level").map_err(|error| failed(path, error))?;
        let path = path.into();
        Ok(Self { path, file })
    }

    pub fn record(&mut self, world: &mut World) -> Result<(), FileError> {
        let written = world.run_system_cached_with(write_rows, &mut self.file);
        let written: io::Result<()> = written.map_err(|error| failed(&self.path, error))?;
        written.map_err(|error| failed(&self.path, error))
    }
}

fn write_rows(
    InMut(file): InMut<BufWriter<File>>,
    agents: Agents,
    zones: Res<Zones>,
    clock: Res<TickClock>,
) -> io::Result<()> {
    for agent in agents.iter() {
        if let Some(map) = zones.map(agent.zone) {
            let Cell { x, y, level } = agent.cell;
            writeln!(
                file,
                "{},{},{},{x},{y},{level}",
                clock.tick(),
                agent.id,
                map.0
            )?;
        }
    }
    file.flush()
}
