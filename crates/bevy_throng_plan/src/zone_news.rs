//! Telling minds that facts of their zone have changed: in one pass, however many have.

use super::{
    Mind,
    domains::Domains,
    fact::{FactName, ZoneFacts},
};
use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{Agent, Position, TickClock, brain::Alarm, zone::Zone};

const MINDS_WOKEN_PER_TICK: usize = 4_096;
const MOST_SECONDS: u32 = 2;

/// The facts that have changed since the last intake.
#[derive(Resource, Default)]
pub(super) struct ZoneNews(pub(super) EntityHashMap<Vec<FactName>>);

pub(super) fn has_news(world: &World) -> bool {
    !world.resource::<ZoneNews>().0.is_empty()
}

pub(super) fn spread(
    mut news: ResMut<ZoneNews>,
    mut minds: Query<(&mut Mind, &mut Alarm, &Agent, &Position), Allow<Disabled>>,
    (domains, clock): (Res<Domains>, Res<TickClock>),
) {
    if news.0.is_empty() {
        return;
    }
    let news = std::mem::take(&mut news.0);
    let positions = minds.iter().map(|(.., position)| position);
    let concerned = positions
        .filter(|position| news.contains_key(&position.zone()))
        .count();
    let ticks =
        (concerned.div_ceil(MINDS_WOKEN_PER_TICK) as u32).clamp(1, MOST_SECONDS * clock.rate());
    minds
        .par_iter_mut()
        .for_each(|(mut mind, mut alarm, agent, position)| {
            let Some((changed, domain)) = news.get(&position.zone()).zip(domains.get(mind.domain))
            else {
                return;
            };
            let read = mind.memory.as_ref().map_or(0, |memory| memory.read);
            let mut facts = domain.facts.iter().enumerate();
            if facts.any(|(place, fact)| read >> place & 1 == 1 && changed.contains(&fact.name)) {
                mind.is_stale = true;
                let turn = agent.id().map_or(0, |id| id.0 % u64::from(ticks));
                alarm.ring_within(turn as u32, &clock);
            }
        });
}

pub(super) fn forget_zone(gone: On<Remove, Zone>, mut facts: ResMut<ZoneFacts>) {
    facts.0.remove(&gone.entity);
}
