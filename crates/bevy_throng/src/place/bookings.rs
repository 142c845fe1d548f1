//! Which places exist, who holds them, and where the free ones are.

use super::{Place, PlaceKind};
use crate::{action::IntentHandle, state::ModelId};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use smallvec::SmallVec;
use throng_nav::{Area, Cell};

/// Free places are kept in squares of this many cells a side, all levels together.
const SQUARE: u16 = 32;
/// A level up or down counts as this many cells away.
const CELLS_PER_LEVEL: u64 = 8;

type Holders = SmallVec<[IntentHandle; 2]>;

pub(super) struct Booking {
    pub(super) place: Place,
    id: ModelId,
    pub(super) holders: Holders,
}

#[derive(Clone, Copy)]
struct Vacancy {
    entity: Entity,
    id: ModelId,
    cell: Cell,
}

type Square = (Entity, PlaceKind, Cell);

#[derive(Resource, Default)]
pub(super) struct Bookings {
    pub(super) places: EntityHashMap<Booking>,
    pub(super) reservations: HashMap<IntentHandle, Entity>,
    vacancies: HashMap<Square, Vec<Vacancy>>,
    /// Spawned, replaced or despawned.
    pub(super) changed: Vec<Entity>,
}

fn square_of(cell: Cell) -> Cell {
    Cell::new(cell.x / SQUARE, cell.y / SQUARE)
}

impl Bookings {
    pub(super) fn add(&mut self, entity: Entity, id: ModelId, place: Place, holders: Holders) {
        if holders.len() < place.capacity.into() {
            let (square, cell) = ((place.zone, place.kind, square_of(place.cell)), place.cell);
            let vacancies = self.vacancies.entry(square).or_default();
            vacancies.push(Vacancy { entity, id, cell });
        }
        self.reservations
            .extend(holders.iter().map(|&handle| (handle, entity)));
        self.places.insert(entity, Booking { place, id, holders });
    }

    /// Returns the reservations that it had.
    pub(super) fn remove(&mut self, entity: Entity) -> Holders {
        self.update_vacancy(entity, false);
        let holders = self
            .places
            .remove(&entity)
            .map(|entry| entry.holders)
            .unwrap_or_default();
        holders
            .iter()
            .for_each(|handle| _ = self.reservations.remove(handle));
        holders
    }

    pub(super) fn reserve(&mut self, entity: Entity, handle: IntentHandle) {
        if let Some(entry) = self.places.get_mut(&entity) {
            entry.holders.push(handle);
            self.reservations.insert(handle, entity);
            if entry.holders.len() >= entry.place.capacity.into() {
                self.update_vacancy(entity, false);
            }
        }
    }

    pub(super) fn release(&mut self, handle: IntentHandle) {
        if let Some(entity) = self.reservations.remove(&handle)
            && let Some(entry) = self.places.get_mut(&entity)
        {
            entry.holders.retain(|held| *held != handle);
            if entry.holders.len() + 1 == usize::from(entry.place.capacity) {
                self.update_vacancy(entity, true);
            }
        }
    }

    pub(super) fn has_room(&self, place: Entity) -> bool {
        let entry = self.places.get(&place);
        entry.is_some_and(|entry| entry.holders.len() < entry.place.capacity.into())
    }

    pub(super) fn is_listed_as_free(&self, entity: Entity, place: &Place) -> bool {
        let square = self
            .vacancies
            .get(&(place.zone, place.kind, square_of(place.cell)));
        square.is_some_and(|square| square.iter().any(|vacancy| vacancy.entity == entity))
    }

    /// The nearest free place that `accepts` takes; the oldest among equals.
    pub(super) fn nearest(
        &self,
        (zone, kind): (Entity, PlaceKind),
        centre: Cell,
        within: Area,
        accepts: impl Fn(Cell) -> bool,
    ) -> Option<(Entity, Cell)> {
        let apart = |cell: Cell| {
            let climb = u64::from(cell.level.abs_diff(centre.level)) * CELLS_PER_LEVEL;
            cell.squared_distance(centre) + climb.pow(2)
        };
        let (squares, home) = (
            Area::new(square_of(within.min), square_of(within.max)),
            square_of(centre),
        );
        let mut best: Option<((u64, ModelId), Vacancy)> = None;
        for ring in 0..=home.distance(squares.min).max(home.distance(squares.max)) {
            let nearest_in_ring = u64::from(ring.saturating_sub(1) * SQUARE).pow(2);
            if best.is_some_and(|((distance, _), _)| distance <= nearest_in_ring && ring > 0) {
                break;
            }
            for square in squares.ring(home, ring) {
                let corner = Cell::new(square.x * SQUARE, square.y * SQUARE).on_level(centre.level);
                let far = Cell::new(corner.x + (SQUARE - 1), corner.y + (SQUARE - 1));
                if best.is_some_and(|((distance, _), _)| {
                    distance < apart(Area::new(corner, far).nearest_to(centre))
                }) {
                    continue;
                }
                for &vacancy in self
                    .vacancies
                    .get(&(zone, kind, square))
                    .into_iter()
                    .flatten()
                {
                    let rank = (apart(vacancy.cell), vacancy.id);
                    let is_in_range = within.contains(vacancy.cell.on_level(within.min.level));
                    if is_in_range
                        && best.is_none_or(|(best, _)| rank < best)
                        && accepts(vacancy.cell)
                    {
                        best = Some((rank, vacancy));
                    }
                }
            }
        }
        best.map(|(_, vacancy)| (vacancy.entity, vacancy.cell))
    }

    fn update_vacancy(&mut self, entity: Entity, is_free: bool) {
        let Some(&Booking { place, id, .. }) = self.places.get(&entity) else {
            return;
        };
        let square = (place.zone, place.kind, square_of(place.cell));
        let vacancies = self.vacancies.entry(square).or_default();
        vacancies.retain(|vacancy| vacancy.entity != entity);
        if is_free && place.capacity > 0 {
            vacancies.push(Vacancy {
                entity,
                id,
                cell: place.cell,
            });
        } else if vacancies.is_empty() {
            self.vacancies.remove(&square);
        }
    }
}
