//! The maps of one file, and how they are joined.

use super::{FileError, MapFile};
use std::{collections::BTreeMap, path::Path};
use throng_nav::{Atlas, MapId, Spot};

/// The levels of an LDtk project, the maps of a Tiled world, or the one map of any other file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapWorld {
    /// In the order of the file; at least one.
    pub maps: Vec<MapFile>,
    /// The entrance and the exit of a portal for each step from a level to one that touches it.
    /// A spot's map is an index in `maps`.
    pub crossings: Vec<(Spot, Spot)>,
}

impl MapWorld {
    /// The grids with their portals open, each under its index, to search without an engine.
    pub fn atlas(&self) -> Atlas {
        let mut atlas = Atlas::default();
        for (id, map) in (0..=u16::MAX).zip(&self.maps) {
            atlas.insert(MapId(id), map.grid.clone());
        }
        for &(entrance, exit) in &self.crossings {
            if let Some(grid) = atlas.grid_mut(entrance.map) {
                let _ = grid.open_portal(entrance.cell, exit);
            }
        }
        atlas
    }

    /// The column and row of each map's cell 0,0 in one flat picture of them all. Levels lie as
    /// in the editor, and each further world or depth lies below the one before.
    pub fn layout(&self) -> Vec<(u64, u64)> {
        const GAP: u64 = 2;
        let mut sheets = BTreeMap::<_, Vec<_>>::new();
        for (index, map) in self.maps.iter().enumerate() {
            let sheet = sheets.entry((&map.world, map.depth)).or_default();
            sheet.push((index, map));
        }
        let (mut corners, mut free_row) = (vec![(0, 0); self.maps.len()], 0);
        for sheet in sheets.into_values() {
            let origins = sheet.iter().map(|(_, map)| map.origin);
            let least = |a: (i32, i32), b: (i32, i32)| (a.0.min(b.0), a.1.min(b.1));
            let ((left, top), first_row) = (origins.fold((i32::MAX, i32::MAX), least), free_row);
            for (index, map) in sheet {
                let row = first_row + u64::from(map.origin.1.abs_diff(top));
                corners[index] = (map.origin.0.abs_diff(left).into(), row);
                free_row = free_row.max(row + u64::from(map.grid.size().height()) + GAP);
            }
        }
        corners
    }

    /// The warnings of all the maps.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let warnings = self.maps.iter().flat_map(|map| &map.warnings);
        warnings.map(String::as_str)
    }

    /// The map of a file that holds one. `path` names the file in the error.
    pub fn into_only_map(self, path: &Path) -> Result<MapFile, FileError> {
        let only = <[_; 1]>::try_from(self.maps).map(|[map]| map);
        only.map_err(|maps| {
            let names: Vec<_> = maps.iter().map(|map| map.name.as_str()).collect();
            let (count, names) = (names.len(), names.join(", "));
            let cause = format!(
                "the project has {count} levels: set level(NAME) for the one to read, or read it \
                 as a world (the levels are: {names})"
            );
            FileError::new(cause).in_file(path)
        })
    }
}

impl AsRef<[MapFile]> for MapWorld {
    fn as_ref(&self) -> &[MapFile] {
        &self.maps
    }
}

impl From<MapFile> for MapWorld {
    fn from(map: MapFile) -> Self {
        let (maps, crossings) = (vec![map], Vec::new());
        Self { maps, crossings }
    }
}
