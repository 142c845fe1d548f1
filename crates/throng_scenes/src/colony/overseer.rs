//! The standing orders by which a settlement plays itself.

use super::marks::{Labour, Office, Overseen};
use crate::maps::block;
use bevy_ecs::entity::Entity;
use bevy_throng::{job::Storage, prelude::*};

/// So many trees and rocks are marked at a time.
const MARKED: [(Labour, usize); 2] = [(Labour::Chop, 10), (Labour::Mine, 6)];
/// From the fire: the top left corners of the houses, the field, the yard and the larder.
const HOUSES: [(i32, i32); 2] = [(-9, -8), (1, -8)];
const FIELD: (i32, i32) = (-9, 3);
const YARD: (i32, i32) = (5, 1);
const LARDER: (i32, i32) = (-4, -1);
const HOUSE_SIZE: (u16, u16) = (8, 5);

impl Office<'_, '_> {
    pub(super) fn oversee(&mut self, grid: &Grid, number: usize) {
        let (zone, camp) = (self.colony.zone, self.colony.settlements[number].camp);
        let plot = |(right, down), width, height| {
            camp.offset(right, down)
                .map(|corner| block(corner, width, height))
        };
        let yard =
            plot(YARD, 3, 3).map(|area| Storage::stockpile(zone, area).accepting(["log", "stone"]));
        let larder = plot(LARDER, 2, 2)
            .map(|area| Storage::stockpile(zone, area).accepting(["grain", "meal"]));
        for storage in yard.into_iter().chain(larder) {
            let stockpile = self.commands.spawn(storage).id();
            self.sign(stockpile, number);
        }
        for cell in plot(FIELD, 5, 3).into_iter().flat_map(Area::cells) {
            self.plan_as_overseer(grid, Labour::Sow, cell, number);
        }
        for (labour, count) in MARKED {
            (0..count).for_each(|_| self.mark_next(grid, labour, number));
        }
        self.plan_house(grid, number);
    }

    /// Only the first settlement has a player, whose work must be told from the overseer's.
    pub(super) fn sign(&mut self, entity: Entity, number: usize) {
        if number == 0 {
            self.commands.entity(entity).insert(Overseen);
        }
    }

    fn plan_as_overseer(&mut self, grid: &Grid, labour: Labour, cell: Cell, number: usize) -> bool {
        let is_planned = self.plan(grid, labour, cell, number);
        if let Some((mark, _)) = self.marks.at(cell).filter(|_| is_planned) {
            self.sign(mark, number);
        }
        is_planned
    }

    /// Marks the nearest tree or rock that is left.
    pub(super) fn mark_next(&mut self, grid: &Grid, labour: Labour, number: usize) {
        while let Some(own) = self
            .colony
            .settlements
            .get_mut(number)
            .filter(|own| own.has_overseer)
            && let Some(cell) = (if labour == Labour::Chop {
                &mut own.trees
            } else {
                &mut own.rocks
            })
            .pop_front()
            && !self.plan_as_overseer(grid, labour, cell, number)
        {}
    }

    /// Plans the next house, once the last one stands.
    pub(super) fn plan_house(&mut self, grid: &Grid, number: usize) {
        let Some(own) = self
            .colony
            .settlements
            .get(number)
            .filter(|own| own.has_overseer)
        else {
            return;
        };
        let house = |count: usize| {
            let &(right, down) = HOUSES.get(count)?;
            Some(block(
                own.camp.offset(right, down)?,
                HOUSE_SIZE.0,
                HOUSE_SIZE.1,
            ))
        };
        let planned = usize::from(own.houses_planned);
        let mut last = planned
            .checked_sub(1)
            .and_then(house)
            .into_iter()
            .flat_map(Area::cells);
        let Some(area @ Area { min, max }) = house(planned) else {
            return;
        };
        if last.any(|cell| {
            self.marks
                .at(cell)
                .is_some_and(|mark| mark.1 != Labour::Rest)
        }) {
            return;
        }
        self.colony.settlements[number].houses_planned += 1;
        for cell in area.cells() {
            let labour = match (cell.x == min.x || cell.x == max.x, cell.y) {
                (false, y) if y == max.y && cell.x == min.x + 3 => Labour::Door,
                (false, y) if y == min.y + 1 => Labour::Bed,
                (false, y) if y != min.y && y != max.y => continue,
                _ => Labour::Wall,
            };
            self.plan_as_overseer(grid, labour, cell, number);
        }
    }
}
