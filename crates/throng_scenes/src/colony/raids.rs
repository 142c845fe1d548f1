//! Wolves and wounds.

use super::{Colony, ColonyNews, News, Settlement};
use crate::{Health, Role};
use bevy_ecs::prelude::*;
use bevy_throng::{
    action::Slots,
    mob::{Attack, Attacked},
    nav::ClassView,
    prelude::*,
    spatial::{Dead, Faction, Nearby},
};
use std::time::Duration;

const FOE: Fact<Option<Target>> = Fact::new("foe");
const SECONDS_BETWEEN_RAIDS: u32 = 240;
const LONGEST_RAID_SECONDS: u32 = 60;
/// A colonist goes for a wolf that is this near.
const ALARM_RANGE: u16 = 12;
/// How far from the fire wolves appear.
const DEN_RANGE: u16 = 17;

pub(super) fn wolf() -> Species {
    let mut wolf = Species::new("wolf");
    (wolf.aggressive, wolf.assist, wolf.retarget_when_hit) = (true, true, true);
    (
        wolf.speed,
        wolf.view_range,
        wolf.chase_range,
        wolf.corpse_time,
    ) = (3.2, 20, 24, 6.0);
    wolf
}

/// Sends each raid when it is due, and ends it when its wolves are dead or have had enough.
pub(super) fn muster(
    (mut colony, mut news): (ResMut<Colony>, ResMut<ColonyNews>),
    zones: Res<Zones>,
    living: Query<(), (With<Agent>, Without<Dead>)>,
    positions: Query<&Position>,
    mut commands: Commands,
) {
    let (zone, now) = (colony.zone, colony.ticks);
    let [gives_up, next] =
        [LONGEST_RAID_SECONDS, SECONDS_BETWEEN_RAIDS].map(|seconds| colony.after(seconds));
    let due = colony.due().chain([0]);
    let Colony {
        settlements,
        raided,
        rng,
        standing,
        ..
    } = &mut *colony;
    raided.retain(|&number| {
        let Some(own) = settlements.get_mut(number as usize) else {
            return false;
        };
        own.wolves.retain(|&wolf| living.contains(wolf));
        if own.raid_at <= now {
            own.wolves
                .drain(..)
                .for_each(|wolf| commands.entity(wolf).try_despawn());
        }
        if own.wolves.is_empty() {
            (own.raid_at, own.raids) = (next, own.raids.saturating_add(1));
            if number == 0 && !own.colonists.is_empty() {
                standing.raids_survived += 1;
                news.tell(News::RaidOver);
            }
        }
        !own.wolves.is_empty()
    });
    let Some(view) = zones
        .grid(zone)
        .and_then(|grid| grid.view(MoveClass::WALKER))
    else {
        return;
    };
    for number in due {
        let is_due = |own: &&mut Settlement| {
            own.raid_at <= now && own.wolves.is_empty() && !own.colonists.is_empty()
        };
        let Some(own) = settlements.get_mut(number).filter(is_due) else {
            continue;
        };
        let prey = Vec::from_iter(positions.iter_many(&own.colonists).map(|at| at.cell()));
        let dens = dens(view, own, &prey);
        let Some(&den) = dens.get(rng.below(dens.len() as u32) as usize) else {
            own.raid_at = next;
            continue;
        };
        let pack = (own.colonists.len() / 3 + usize::from(own.raids)).clamp(1, 7);
        own.wolves.extend((0..pack).map(|_| {
            commands
                .spawn((Agent::at(den).in_zone(zone), Mob::new("wolf")))
                .id()
        }));
        own.raid_at = gives_up;
        raided.push(number as u32);
    }
}

/// Where wolves may appear: the outermost ring round the fire that has open ground, and there the
/// cells with a way to a colonist. If walls keep all of them out, the wolves come and prowl.
fn dens(view: ClassView, own: &Settlement, prey: &[Cell]) -> Vec<Cell> {
    let mut rings = (0..=DEN_RANGE).rev().map(|range| {
        let ring = own.area.ring(own.camp, range);
        Vec::from_iter(ring.filter(|&cell| view.region(cell).is_some()))
    });
    let mut open = rings.find(|ring| !ring.is_empty()).unwrap_or_default();
    let has_way = |den: &Cell| prey.iter().any(|&cell| view.connected(*den, cell));
    if open.iter().any(has_way) {
        open.retain(has_way);
    }
    open
}

/// Tells colonists of the nearest wolf. One who is drafted strikes only what comes next to it.
pub(super) fn fight(
    colony: Res<Colony>,
    colonists: Query<(&Position, &Slots, Has<Drafted>), Without<Dead>>,
    (nearby, minds): (Nearby, Minds),
    mut orders: Orders,
) {
    // Each twice a second, and each once more in its round, when the last wolf may have gone.
    let alarmed = colony
        .raided
        .iter()
        .map(|&number| number as usize)
        .filter(|&number| (number as u32).wrapping_add(colony.ticks).is_multiple_of(5));
    let calm = colony
        .due()
        .filter(|&number| colony.settlements[number].raids > 0);
    for &colonist in alarmed
        .chain(calm)
        .filter_map(|number| colony.settlements.get(number))
        .flat_map(|own| &own.colonists)
    {
        let Ok((at, slots, is_drafted)) = colonists.get(colonist) else {
            continue;
        };
        let range = if is_drafted { 1 } else { ALARM_RANGE };
        let foe = nearby
            .nearest(at.zone(), at.cell(), range, Faction::MOBS)
            .map(|wolf| Target::Agent(wolf.entity));
        if let Some(foe) = foe.filter(|_| is_drafted && slots.is_idle()) {
            let _ = orders.start(colonist, Task::new(blow()).target(foe));
        } else if minds.get(colonist, FOE) != Some(foe) {
            orders.set_fact(colonist, FOE, foe);
        }
    }
}

pub(super) fn blow() -> Attack {
    Attack::new(1, Duration::from_millis(1_200))
}

pub(super) fn deal_damage(
    mut attacks: MessageReader<Attacked>,
    mut bodies: Query<(&mut Health, &Role)>,
    mut orders: Orders,
) {
    for &Attacked {
        attacker, target, ..
    } in attacks.read()
    {
        let damage = bodies
            .get(attacker)
            .map_or(0, |(_, role)| role.strength().1);
        if let Ok((mut health, _)) = bodies.get_mut(target)
            && health.now > 0
        {
            health.now = health.now.saturating_sub(damage);
            match health.now {
                0 => orders.kill(target),
                _ => orders.hit(target, attacker),
            }
        }
    }
}
