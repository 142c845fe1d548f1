//! Keeping the fog up with viewers and edits. Each viewer keeps its view, so a step costs one new view.

use super::{
    Cone, Fog, FogOfWar, Sight,
    fog::ZoneFog,
    fog_sheet::View,
    shadows::{MIDDLE, Walls, ones, view_over_heights},
    sight::Wedge,
};
use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    entity_disabling::Disabled,
    prelude::*,
};
use bevy_throng_core::{
    Position,
    brain::par_for_each,
    diagnostics::Counters,
    movement::Motion,
    nav::{Area, Cell, MoveClass},
    spatial::{BlockBits, Blocks, Dead, Faction},
    state::IntakeReader,
    zone::{MapChanged, Zones},
};
use serde::{Deserialize, Serialize};

const VIEWERS_PER_JOB: usize = 256;

/// All that a view depends on, but for the walls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Post {
    cell: Cell,
    side: u8,
    range: u8,
    wedge: Option<Wedge>,
}

impl Post {
    /// A wide agent looks from each of its cells.
    fn body(self) -> Area {
        MoveClass::WALKER.with_side(self.side).footprint(self.cell)
    }

    /// Each of its cells, with each level that it sees from there: so many, or else its own.
    fn eyes(self, levels: Option<u16>) -> impl Iterator<Item = (Cell, u16)> {
        let levels = levels.map_or(self.cell.level..self.cell.level + 1, |all| 0..all);
        (self.body().cells()).flat_map(move |from| levels.clone().map(move |level| (from, level)))
    }

    fn row_count(self) -> usize {
        2 * usize::from(self.range.min(Sight::MAX_RANGE)) + 1
    }
}

/// The fog of each zone, and its grid.
type Lands<'a> = (&'a EntityHashMap<ZoneFog>, &'a Zones);

/// What one viewer sees.
#[derive(Default)]
pub(super) struct Outlook {
    /// With its zone and faction. `None` if it sees nothing.
    pub(super) post: Option<(Entity, Faction, Post)>,
    /// Those of a grid with heights, where it sees them all.
    levels: Option<u16>,
    rows: Vec<u64>,
}

impl Outlook {
    pub(super) fn look(&mut self, post: Option<(Entity, Faction, Post)>, (zones, maps): Lands) {
        self.post = None;
        let Some((zone, faction, post)) = post else {
            return;
        };
        let is_kept = |fog: &&ZoneFog| {
            fog.setting.is_for(faction) && fog.walls.size.contains(post.body().max)
        };
        let Some(fog) = zones.get(&zone).filter(is_kept) else {
            return;
        };
        self.post = Some((zone, faction, post));
        let baked = maps.grid(zone).filter(|grid| grid.heights().is_some());
        self.levels = baked.map(|_| fog.walls.size.levels());
        let views = post.body().cells().count() * usize::from(self.levels.unwrap_or(1));
        self.rows.resize(post.row_count() * views, 0);
        let rows = self.rows.chunks_mut(post.row_count());
        for ((from, level), rows) in post.eyes(self.levels).zip(rows) {
            match baked {
                Some(grid) => view_over_heights(grid, from, level, rows),
                None => fog.walls.view(from, rows),
            }
            let Some(wedge) = post.wedge else { continue };
            for (y, row) in (-(rows.len() as i32 / 2)..).zip(rows) {
                let outside = ones(*row).filter(|&bit| !wedge.holds((bit as i32 - MIDDLE, y)));
                outside.for_each(|bit| *row &= !(1 << bit));
            }
        }
    }

    pub(super) fn views(&self) -> impl Iterator<Item = View<'_>> {
        self.post.iter().flat_map(|(.., post)| {
            let middles = post
                .eyes(self.levels)
                .map(|(from, level)| from.on_level(level));
            middles.zip(self.rows.chunks(post.row_count()))
        })
    }

    fn count(&self, zones: &mut EntityHashMap<ZoneFog>, is_added: bool) {
        if let Some((zone, faction, _)) = self.post
            && let Some(fog) = zones.get_mut(&zone)
        {
            self.views()
                .for_each(|view| fog.sheet(faction).count(view, is_added));
        }
    }
}

pub(super) struct Viewer {
    agent: Entity,
    /// What the fog counts.
    pub(super) counted: Outlook,
    /// What is about to take its place, if it `has_changed`.
    next: Outlook,
    has_changed: bool,
    is_gone: bool,
}

impl Viewer {
    fn new(agent: Entity) -> Self {
        Self {
            agent,
            counted: Outlook::default(),
            next: Outlook::default(),
            has_changed: false,
            is_gone: false,
        }
    }

    fn look(&mut self, post: Option<(Entity, Faction, Post)>, lands: Lands) {
        self.next.look(post, lands);
        self.has_changed = self.next.post.is_some() || self.counted.post.is_some();
    }

    fn settle(&mut self, zones: &mut EntityHashMap<ZoneFog>) {
        let (old, new) = (&self.counted, &self.next);
        let key = |outlook: &Outlook| {
            outlook
                .post
                .map(|(zone, faction, post)| (zone, faction, (post.side, outlook.levels)))
        };
        if let Some((zone, faction, _)) = key(old).filter(|_| key(old) == key(new))
            && let Some(fog) = zones.get_mut(&zone)
        {
            let sheet = fog.sheet(faction);
            old.views()
                .zip(new.views())
                .for_each(|(old, new)| sheet.replace(old, new));
        } else {
            old.count(zones, false);
            new.count(zones, true);
        }
        std::mem::swap(&mut self.counted, &mut self.next);
        self.has_changed = false;
    }
}

/// Those who have sight and a faction for which some zone keeps fog. Their order means nothing.
#[derive(Default)]
pub(super) struct Viewers {
    pub(super) all: Vec<Viewer>,
    listed: EntityHashSet,
    /// Those who may belong among them.
    newcomers: Vec<Entity>,
    /// Anybody may.
    pub(super) lacks_some: bool,
}

impl Viewers {
    /// For zones whose sheets count nobody any more, so that their viewers look again.
    pub(super) fn uncount(&mut self, is_cleared: impl Fn(Entity) -> bool) {
        for viewer in &mut self.all {
            viewer.counted.post.take_if(|(zone, ..)| is_cleared(*zone));
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let each = |own: &Viewer| {
            size_of::<Viewer>() + 8 * (own.counted.rows.capacity() + own.next.rows.capacity() + 1)
        };
        self.all.iter().map(each).sum()
    }
}

impl Fog {
    /// Counts a view that a save holds. It is nobody's, and goes when the viewers are next followed.
    pub(super) fn add_view(&mut self, post: (Entity, Faction, Post), maps: &Zones) {
        let mut viewer = Viewer::new(Entity::PLACEHOLDER);
        viewer.look(Some(post), (&self.zones, maps));
        viewer.settle(&mut self.zones);
        self.viewers.all.push(viewer);
    }

    /// Returns how many views have changed.
    fn settle(&mut self) -> u64 {
        let changed = self
            .viewers
            .all
            .iter_mut()
            .filter(|viewer| viewer.has_changed);
        changed.map(|viewer| viewer.settle(&mut self.zones)).count() as u64
    }

    /// Gives fog to the zones that should have it. What has been explored stays while the size does.
    fn follow_zones(
        &mut self,
        settings: &Query<(Entity, &FogOfWar), Allow<Disabled>>,
        zones: &Zones,
    ) {
        let mut old = std::mem::take(&mut self.zones);
        let mut unchanged = EntityHashSet::new();
        for (zone, setting) in settings {
            let Some(grid) = zones.grid(zone) else {
                continue;
            };
            let setting = setting.clone();
            let fog = match old
                .remove(&zone)
                .filter(|fog| fog.walls.size == grid.size())
            {
                Some(fog) if fog.setting == setting => {
                    unchanged.insert(zone);
                    fog
                }
                Some(mut fog) => {
                    fog.sheets.retain(|sheet| setting.is_for(sheet.faction));
                    fog.sheets
                        .iter_mut()
                        .for_each(|sheet| sheet.forget_viewers());
                    ZoneFog { setting, ..fog }
                }
                None => ZoneFog {
                    setting,
                    walls: Walls::of(grid),
                    sheets: Vec::new(),
                },
            };
            self.zones.insert(zone, fog);
        }
        self.viewers.uncount(|zone| !unchanged.contains(&zone));
        self.viewers.lacks_some |= unchanged.len() < self.zones.len();
    }
}

pub(super) fn enlist(inserted: On<Insert, (Sight, Faction)>, mut fog: ResMut<Fog>) {
    if !fog.zones.is_empty() {
        fog.viewers.newcomers.push(inserted.entity);
    }
}

pub(super) fn has_news(world: &World) -> bool {
    world.resource::<Fog>().is_outdated
}

/// Follows edits at once, so that the fog always fits the map and a load can work it out again.
pub(super) fn follow_maps(
    mut fog: ResMut<Fog>,
    mut changes: IntakeReader<MapChanged>,
    settings: Query<(Entity, &FogOfWar), Allow<Disabled>>,
    zones: Res<Zones>,
) {
    if changes.is_empty() && !fog.is_outdated {
        return;
    }
    let changes = Vec::from_iter(
        changes
            .read()
            .copied()
            .filter(|change| settings.contains(change.zone)),
    );
    if std::mem::take(&mut fog.is_outdated) || changes.iter().any(|change| change.area.is_none()) {
        fog.follow_zones(&settings, &zones);
    }
    let mut changed = EntityHashMap::<BlockBits>::new();
    for MapChanged { zone, area, .. } in changes {
        let Some((own, grid)) = fog.zones.get_mut(&zone).zip(zones.grid(zone)) else {
            continue;
        };
        let (size, blocks) = (own.walls.size, Blocks::of_grid(grid));
        // Heights hide things too, and a new map may have lost its heights.
        let may_differ = grid.heights().is_some() || area.is_none();
        let whole = (0..size.levels())
            .filter(|_| area.is_none())
            .map(|level| size.area(level));
        for area in whole
            .chain(area)
            .filter(|&area| own.walls.follow(grid, area) || may_differ)
        {
            let bits = changed.entry(zone).or_default();
            blocks
                .touched_by(area)
                .for_each(|block| bits.add(blocks, block));
        }
    }
    if changed.is_empty() {
        return;
    }
    let (maps, Fog { zones, viewers, .. }) = (&*zones, &mut *fog);
    par_for_each(&mut viewers.all, VIEWERS_PER_JOB, |viewer| {
        if let Some((zone, _, post)) = viewer.counted.post
            && let Some((bits, grid)) = changed.get(&zone).zip(maps.grid(zone))
            && bits.any_in(
                Blocks::of_grid(grid),
                post.body().widened(post.range.into()),
            )
        {
            viewer.look(viewer.counted.post, (zones, maps));
        }
    });
    fog.settle();
}

pub(super) fn follow_viewers(
    mut fog: ResMut<Fog>,
    awake: Query<(&Position, &Motion, &Sight, Option<&Cone>, &Faction), Without<Dead>>,
    sighted: Query<(Entity, &Faction), (With<Sight>, Allow<Disabled>)>,
    (maps, mut counters): (Res<Zones>, ResMut<Counters>),
) {
    let Fog { zones, viewers, .. } = &mut *fog;
    if zones.is_empty() {
        return *viewers = Viewers::default();
    }
    let has_fog: [bool; 256] = std::array::from_fn(|faction| {
        zones
            .values()
            .any(|fog| fog.setting.is_for(Faction(faction as u8)))
    });
    let belongs = |faction: &Faction| has_fog[usize::from(faction.0)];
    let mut newcomers = std::mem::take(&mut viewers.newcomers);
    if std::mem::take(&mut viewers.lacks_some) {
        newcomers.extend(sighted.iter().filter(|own| belongs(own.1)).map(|own| own.0));
    }
    for (agent, faction) in sighted.iter_many(newcomers) {
        if belongs(faction) && viewers.listed.insert(agent) {
            viewers.all.push(Viewer::new(agent));
        }
    }
    par_for_each(&mut viewers.all, VIEWERS_PER_JOB, |viewer| {
        let found = awake
            .get(viewer.agent)
            .ok()
            .filter(|own| own.0.is_placed() && belongs(own.4));
        let post = found.map(|(position, motion, sight, cone, &faction)| {
            let (cell, side) = (position.cell(), motion.class().side());
            (
                position.zone(),
                faction,
                Post {
                    cell,
                    side,
                    range: sight.range(),
                    wedge: cone.map(|cone| cone.wedge),
                },
            )
        });
        viewer.is_gone =
            post.is_none() && !sighted.get(viewer.agent).is_ok_and(|own| belongs(own.1));
        if post != viewer.counted.post {
            viewer.look(post, (zones, &maps));
        }
    });
    counters.add("fog_views", fog.settle());
    let Viewers { all, listed, .. } = &mut fog.viewers;
    all.retain(|viewer| {
        if viewer.is_gone {
            listed.remove(&viewer.agent);
        }
        !viewer.is_gone
    });
}
