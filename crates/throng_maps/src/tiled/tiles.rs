//! The tilesets and templates of a map, from their own files too.

use super::schema::{self, Layer, Map, Object, Template, Tile, Tileset};
use crate::{
    FileError, OpenFile,
    editor::{Point, beside, open_all, open_each},
};
use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

/// Of a global id. The other four say how the tile is flipped.
pub(super) const ID_BITS: u32 = u32::MAX >> 4;

/// A first global id, and the index of the tileset that begins there.
type Range = (u32, usize);

pub(super) struct Library {
    /// Each with its tiles in order of id.
    tilesets: Vec<Tileset>,
    /// In order.
    ranges: Vec<Range>,
    /// By the path that objects give. A template counts global ids in its own way.
    templates: HashMap<String, (Object, Option<Range>)>,
    /// Why each tileset that could not be opened is missing. An empty one stands in for it.
    pub missing: Vec<FileError>,
}

/// A tile as a layer or an object shows it.
#[derive(Clone, Copy)]
pub(super) struct Shown<'a> {
    pub set: &'a Tileset,
    /// Only a tile that has something of its own is listed.
    pub tile: Option<&'a Tile>,
    pub gid: u32,
}

impl Shown<'_> {
    pub fn size(&self) -> Point {
        let own = self.tile.and_then(|tile| {
            let width = tile.width.or(tile.imagewidth);
            width.zip(tile.height.or(tile.imageheight))
        });
        (own.or(self.set.tilewidth.zip(self.set.tileheight))).unwrap_or_default()
    }

    pub fn class(&self) -> &str {
        let class = self
            .tile
            .and_then(|tile| tile.r#type.as_ref().or(tile.class.as_ref()));
        class.map_or("", |class| class.trim())
    }
}

impl Library {
    /// Takes the tilesets out of the map.
    pub fn load(map: &mut Map, path: &Path, open: &OpenFile) -> Result<Self, FileError> {
        let mut names = BTreeSet::new();
        template_names(&map.layers, &mut names);
        let paths: Vec<_> = names.iter().map(|name| beside(path, name)).collect();
        let mut templates = read_templates(&paths, open)?;

        let in_map = std::mem::take(&mut map.tilesets).into_iter();
        let in_map = in_map.map(|set| (None, path, set));
        let in_templates = templates.iter_mut().zip(&paths).enumerate();
        let in_templates = in_templates.filter_map(|(index, (template, path))| {
            Some((Some(index), path.as_path(), template.tileset.take()?))
        });
        let uses: Vec<_> = in_map.chain(in_templates).collect();
        let file_of = |path, set: &Tileset| Some(beside(path, set.source.as_ref()?));
        let files = uses.iter().filter_map(|(_, path, set)| file_of(path, set));
        let files = Vec::from_iter(files.collect::<BTreeSet<_>>());
        let (mut tilesets, mut missing) = (Vec::new(), Vec::new());
        for (bytes, file) in open_each(&files, "tileset", open)?.into_iter().zip(&files) {
            tilesets.push(match bytes {
                Ok(bytes) => read_tileset(&bytes).map_err(|error| error.in_file(file))?,
                Err(error) => {
                    missing.push(error);
                    Tileset::default()
                }
            });
        }

        let (mut ranges, mut own_ranges) = (Vec::new(), vec![None; templates.len()]);
        for (template, path, set) in uses {
            let loaded = file_of(path, &set).and_then(|file| files.binary_search(&file).ok());
            let range = (set.firstgid, loaded.unwrap_or(tilesets.len()));
            tilesets.extend(loaded.is_none().then_some(set));
            match template {
                Some(index) => own_ranges[index] = Some(range),
                None => ranges.push(range),
            }
        }
        ranges.sort_by_key(|&(first, _)| first);
        tilesets.iter_mut().for_each(sort_tiles);
        let objects = templates.into_iter().map(|template| template.object);
        let templates = names
            .into_iter()
            .map(String::from)
            .zip(objects.zip(own_ranges));
        Ok(Self {
            tilesets,
            ranges,
            templates: templates.collect(),
            missing,
        })
    }

    pub fn tile(&self, gid: u32) -> Option<Shown<'_>> {
        let after = self
            .ranges
            .partition_point(|&(first, _)| first <= gid & ID_BITS);
        self.in_range(self.ranges[after.checked_sub(1)?], gid)
    }

    fn in_range(&self, (first, index): Range, gid: u32) -> Option<Shown<'_>> {
        let (set, id) = (&self.tilesets[index], (gid & ID_BITS).checked_sub(first)?);
        let found = set.tiles.binary_search_by_key(&id, |tile| tile.id);
        let tile = found.ok().map(|index| &set.tiles[index]);
        Some(Shown { set, tile, gid })
    }

    /// An object with all that it takes from its template, and its tile.
    pub fn complete(&self, object: &Object) -> (Object, Option<Shown<'_>>) {
        let mut whole = object.clone();
        let own_tile = object.gid.and_then(|gid| self.tile(gid as u32));
        let template = object.template.as_ref();
        let Some((template, range)) = template.and_then(|name| self.templates.get(name)) else {
            return (whole, own_tile);
        };
        let base = template.clone();
        whole.name = whole.name.or(base.name);
        whole.class = (whole.r#type.take().or(whole.class)).or(base.r#type.or(base.class));
        whole.width = whole.width.or(base.width);
        whole.height = whole.height.or(base.height);
        whole.text = whole.text.or(base.text);
        whole.rotation = whole.rotation.or(base.rotation);
        let has_corners = whole.polygon.is_some() || whole.polyline.is_some();
        if !(has_corners || whole.point || whole.ellipse || whole.capsule) {
            (whole.point, whole.ellipse, whole.capsule) = (base.point, base.ellipse, base.capsule);
            (whole.polygon, whole.polyline) = (base.polygon, base.polyline);
        }
        whole.properties = base
            .properties
            .into_iter()
            .chain(whole.properties)
            .collect();
        let tile = own_tile.or_else(|| self.in_range((*range)?, base.gid? as u32));
        (whole, tile)
    }
}

fn template_names<'a>(layers: &'a [Layer], names: &mut BTreeSet<&'a str>) {
    for layer in layers {
        names.extend(
            layer
                .objects
                .iter()
                .filter_map(|object| object.template.as_deref()),
        );
        template_names(&layer.layers, names);
    }
}

fn read_tileset(bytes: &[u8]) -> Result<Tileset, FileError> {
    let set: Tileset = schema::read(bytes)?;
    match set.tilewidth {
        Some(_) => Ok(set),
        None => Err(FileError::new("this is no tileset: it has no `tilewidth`")),
    }
}

fn read_templates(paths: &[PathBuf], open: &OpenFile) -> Result<Vec<Template>, FileError> {
    let files = open_all(paths, "template", open)?.into_iter().zip(paths);
    let read = files.map(|(bytes, path)| schema::read(&bytes).map_err(|error| error.in_file(path)));
    read.collect()
}

/// Also gives them the properties that old JSON keeps apart.
fn sort_tiles(set: &mut Tileset) {
    set.tiles.sort_by_key(|tile| tile.id);
    let listed = set.tiles.len();
    let apart = set.tileproperties.as_object().into_iter().flatten();
    for (id, all) in apart.filter_map(|(id, all)| Some((id.parse().ok()?, all))) {
        let properties = schema::members(all);
        match set.tiles[..listed].binary_search_by_key(&id, |tile| tile.id) {
            Ok(index) => set.tiles[index].properties = properties,
            Err(_) => set.tiles.push(Tile {
                id,
                properties,
                ..Tile::default()
            }),
        }
    }
    set.tiles.sort_by_key(|tile| tile.id);
}
