//! Which regions a start can reach, so that no search runs in vain.

use crate::{Cell, MapId, Maps, MoveClass, Region, RouteQuery, Spot};
use std::collections::{HashMap, HashSet};

type Place = (MapId, Region);

/// The entrance and exit of every portal that leads to a map.
pub(super) fn portals_to(maps: &impl Maps, map: MapId) -> impl Iterator<Item = (Spot, Cell)> {
    let sources = maps.maps_leading_to(map);
    let sources = sources.filter_map(|id| Some((id, maps.grid(id)?)));
    sources.flat_map(move |(source, grid)| {
        let portals = grid.passages.portals_to(map);
        portals.map(move |(cell, exit)| (Spot { map: source, cell }, exit.cell))
    })
}

/// Looks through portals and down drops from both ends, and only as far as an answer needs.
pub(super) struct Reach<'a, M> {
    maps: &'a M,
    class: MoveClass,
    start: Option<Place>,
    takes_portals: bool,
    has_drops: bool,
    /// Made when a question first leads beyond the start.
    beyond: Option<Beyond>,
    pub(super) work: u64,
}

#[derive(Default)]
struct Beyond {
    onward: Explored,
    answers: HashMap<Place, bool>,
}

#[derive(Default)]
struct Explored {
    places: HashSet<Place>,
    /// How many portals it was allowed to look at.
    limit: u64,
    is_complete: bool,
}

const FIRST_LIMIT: u64 = 4;
const WORK_PER_PORTAL: u64 = 8;

impl<'a, M: Maps> Reach<'a, M> {
    #[inline]
    pub(super) fn new(maps: &'a M, query: &RouteQuery) -> Self {
        Self {
            maps,
            class: query.class,
            start: place(maps, query.class, query.from),
            takes_portals: query.goal.map.is_some(),
            has_drops: drops(maps, query.from.map).next().is_some(),
            beyond: None,
            work: 0,
        }
    }

    #[inline]
    pub(super) fn includes(&mut self, map: MapId, region: Region) -> bool {
        self.start == Some((map, region))
            || (self.takes_portals || self.has_drops) && self.by_portal((map, region))
    }

    /// Whether any cell of a map can be reached.
    pub(super) fn touches(&mut self, map: MapId) -> bool {
        let (maps, class) = (self.maps, self.class);
        let exits = portals_to(maps, map).map(|(_, cell)| Spot { map, cell });
        let mut arrivals = exits.filter_map(|exit| place(maps, class, exit));
        self.start.is_some_and(|(start, _)| start == map)
            || self.takes_portals && arrivals.any(|(map, region)| self.includes(map, region))
    }

    fn by_portal(&mut self, goal: Place) -> bool {
        let Some(start) = self.start else {
            return false;
        };
        let (maps, class, takes_portals) = (self.maps, self.class, self.takes_portals);
        let Beyond { onward, answers } = self.beyond.get_or_insert_default();
        let ways_out = |map| {
            let portals = maps.grid(map).into_iter().flat_map(|grid| grid.portals());
            let portals = portals.take_while(move |_| takes_portals);
            let drops = drops(maps, map).map(move |(from, cell)| (from, Spot { map, cell }));
            portals
                .chain(drops)
                .map(|(entrance, exit)| (exit, entrance))
        };
        let ways_in = |map| {
            let portals = portals_to(maps, map).take_while(move |_| takes_portals);
            portals.chain(drops(maps, map).map(move |(cell, to)| (Spot { map, cell }, to)))
        };
        *answers.entry(goal).or_insert_with(|| {
            let mut limit = FIRST_LIMIT;
            loop {
                if onward.limit < limit {
                    *onward = explore(maps, class, start, limit, ways_out, &mut self.work);
                }
                if onward.is_complete || onward.places.contains(&goal) {
                    return onward.places.contains(&goal);
                }
                let back = explore(maps, class, goal, limit, ways_in, &mut self.work);
                let have_met = !back.places.is_disjoint(&onward.places);
                if have_met || back.is_complete {
                    return have_met;
                }
                limit *= 2;
            }
        })
    }
}

#[inline]
fn drops(maps: &impl Maps, map: MapId) -> impl Iterator<Item = (Cell, Cell)> {
    (maps.grid(map).into_iter()).flat_map(|grid| grid.passages.drops())
}

#[inline]
fn place(maps: &impl Maps, class: MoveClass, Spot { map, cell }: Spot) -> Option<Place> {
    Some((map, maps.grid(map)?.view(class)?.region(cell)?))
}

/// Goes breadth first. `ways` gives the far end and the near end of each portal of a map.
fn explore<Ways: Iterator<Item = (Spot, Cell)>>(
    maps: &impl Maps,
    class: MoveClass,
    first: Place,
    limit: u64,
    ways: impl Fn(MapId) -> Ways,
    work: &mut u64,
) -> Explored {
    let (mut places, mut queue) = (HashSet::from([first]), vec![first]);
    let (mut visited, mut looked_at) = (0, 0);
    while looked_at < limit
        && let Some(&here @ (map, _)) = queue.get(visited)
    {
        visited += 1;
        for (far, cell) in ways(map).take((limit - looked_at) as usize) {
            looked_at += 1;
            if place(maps, class, Spot { map, cell }) == Some(here)
                && let Some(there) = place(maps, class, far)
                && places.insert(there)
            {
                queue.push(there);
            }
        }
    }
    *work += looked_at * WORK_PER_PORTAL;
    Explored {
        places,
        limit,
        is_complete: looked_at < limit,
    }
}
