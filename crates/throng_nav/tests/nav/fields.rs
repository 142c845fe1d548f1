//! Fields that are kept, against fields that are made afresh.

use crate::{
    dice::{Dice, dice, roll},
    random_maps::{edit, random_atlas},
    seeded,
};
use proptest::prelude::*;
use throng_nav::*;

fn costs(field: &GoalField, atlas: &Atlas) -> Vec<Option<u32>> {
    let grids = atlas.grids();
    let spots =
        grids.flat_map(|(map, grid)| grid.size().cells().map(move |cell| Spot { map, cell }));
    spots.map(|spot| field.cost(spot)).collect()
}

fn afresh(field: &GoalField, atlas: &Atlas) -> GoalField {
    let mut fresh = GoalField::new(field.map(), field.goal(), field.class());
    fresh.spread_to(atlas, field.horizon());
    fresh
}

fn random_field(dice: &mut Dice, atlas: &Atlas, class: MoveClass) -> GoalField {
    let map = dice.spot(atlas).map;
    let size = atlas.grid(map).unwrap().size();
    let cells = Vec::from_iter((0..dice.pick(&[1, 1, 3])).map(|_| dice.cell(size)));
    let mut goal = Goal::nearest_of(cells).within(dice.pick(&[0, 0, 1, 4, 40]));
    if dice.below(4) == 0 {
        goal = goal.in_sight();
    }
    if dice.below(3) > 0 {
        goal = goal.on_map(map);
    }
    GoalField::new(map, &goal, class.with_side(dice.pick(&[1, 1, 1, 2, 3])))
}

proptest! {
    #![proptest_config(seeded(600))]

    /// The twin is made anew in each round, as a load does it, and must count the same work.
    #[test]
    fn a_mended_field_equals_a_fresh_one(seed in dice(), has_costs: bool) {
        let mut dice = roll(seed);
        let (mut atlas, classes) = random_atlas(&mut dice, has_costs);
        let class = dice.pick(&classes);
        let mut field = random_field(&mut dice, &atlas, class);
        for _ in 0..30 {
            let mut twin = afresh(&field, &atlas);
            prop_assert_eq!(costs(&field, &atlas), costs(&twin, &atlas));
            let mut edited = Vec::new();
            for _ in 0..dice.below(6) {
                edited.extend(edit(&mut dice, &mut atlas, has_costs));
            }
            if dice.below(20) == 0 {
                let (map, mut grid) = (dice.spot(&atlas).map, Grid::open(1 + dice.below(40), 9).unwrap());
                grid = grid.with_table(atlas.grid(map).unwrap().table().clone());
                grid.open_portal(Cell::new(0, 0), dice.spot(&atlas)).unwrap();
                atlas.insert(map, grid);
                field.forget_map(map);
                twin.forget_map(map);
                edited.push((map, Area::around(Cell::new(0, 0), 0)));
            }
            let (start, more) = (dice.spot(&atlas), dice.pick(&[0, 0, 20, 100, u64::MAX]));
            let most = dice.pick(&[30, 1_000, u64::MAX, u64::MAX]);
            let [own, twins] = [&mut field, &mut twin].map(|field| {
                let work = (field.mend(&atlas, &edited, most), field.spread(&atlas, &[start], more));
                (work, field.horizon(), field.cells(), field.memory(), field.route(&atlas, start, 0))
            });
            prop_assert_eq!(own, twins);
        }
    }
}

#[test]
fn a_mend_costs_what_it_changes_and_gives_up_at_its_limit() {
    let (mut grid, map) = (Grid::open(400, 400).unwrap(), MapId(0));
    let room = Area::new(Cell::new(300, 300), Cell::new(310, 310));
    grid.fill(room, Terrain::WALL).unwrap();
    grid.fill(Area::around(Cell::new(305, 305), 4), Terrain::GROUND)
        .unwrap();
    let mut field = GoalField::new(map, &Cell::new(5, 5).into(), MoveClass::WALKER);
    assert_eq!(
        field.spread_to(&grid, GoalField::WHOLE),
        400 * 400 - 11 * 11
    );
    let door = Area::around(Cell::new(300, 305), 0);
    for (terrain, most, cells) in [
        (Terrain::DOOR, 82, Some(82)),
        (Terrain::WALL, 82, Some(82)),
        (Terrain::DOOR, 81, None),
    ] {
        grid.fill(door, terrain).unwrap();
        assert_eq!(field.mend(&grid, &[(map, door)], most), cells);
    }
    assert_eq!((field.cells(), field.memory(), field.horizon()), (0, 0, 0));
}

#[test]
fn a_cell_too_dear_to_count_is_left_uncovered() {
    let size = GridSize::new(16_384, 3, 1).unwrap();
    let is_wall = |cell: Cell| cell.y == 1 && cell.x < 16_383;
    let terrain = |cell| [Terrain::GROUND, Terrain::WALL][usize::from(is_wall(cell))];
    let mut grid = Grid::from_fn(size, terrain);
    grid.set_toll(MoveClass::WALKER, size.area(0), Toll(254))
        .unwrap();
    let mut field = GoalField::new(MapId(0), &Cell::new(0, 0).into(), MoveClass::WALKER);
    field.spread_to(&grid, GoalField::WHOLE);
    let steps = |x| {
        Some(
            field
                .route(&grid, Cell::new(x, 2).into(), 0)?
                .steps()
                .count(),
        )
    };
    assert_eq!((steps(16_383), steps(0)), (Some(16_385), None));
}
