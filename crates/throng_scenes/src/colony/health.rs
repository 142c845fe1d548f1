//! Hunger, healing and death.

use super::{Colony, ColonyNews, HUNGER, News};
use crate::Health;
use bevy_ecs::prelude::*;
use bevy_throng::{prelude::*, spatial::Dead};

/// A colonist looks for a meal long before its hunger is this high.
const HUNGRY: i32 = 80;
const STARVING: i32 = 100;
/// In each round: what hunger takes, and what a colonist who has eaten gets back.
const WASTING: u16 = 4;
const HEALING: u16 = 2;

/// Heals the fed, starves the others, and buries the dead. Between raids, hunger ends a draft.
pub(super) fn tend(
    (mut colony, mut news): (ResMut<Colony>, ResMut<ColonyNews>),
    mut bodies: Query<(&mut Health, &Agent, Has<Dead>, Has<Drafted>)>,
    minds: Minds,
    (mut orders, mut commands): (Orders, Commands),
) {
    for number in colony.due() {
        let own = &mut colony.settlements[number];
        let (mut hungry, mut starving, mut released) = (0, 0, 0);
        let mut deaths = Vec::new();
        own.colonists.retain(|&colonist| {
            let Ok((mut health, agent, is_dead, is_drafted)) = bodies.get_mut(colonist) else {
                return false;
            };
            if is_dead {
                // Hunger kills before it has taken the last point.
                let cause = match health.now {
                    0 => News::Killed,
                    _ => News::Starved,
                };
                deaths.extend(agent.id().map(cause));
                commands.entity(colonist).try_despawn();
                return false;
            }
            let hunger = minds.get(colonist, HUNGER).unwrap_or(0);
            match hunger {
                STARVING.. if health.now <= WASTING => orders.kill(colonist),
                STARVING.. => health.now -= WASTING,
                _ if health.now > 0 => {
                    health.now = health.max.min(health.now.saturating_add(HEALING))
                }
                _ => {}
            }
            starving += u32::from(hunger >= STARVING);
            if hunger >= HUNGRY && !is_drafted {
                hungry += 1;
            } else if hunger >= HUNGRY && own.wolves.is_empty() {
                commands.entity(colonist).try_remove::<Drafted>();
                orders.stop(colonist);
                released += 1;
            }
            true
        });
        if number == 0 {
            if released > 0 {
                news.tell(News::LeftDraft(released));
            }
            news.count_hunger(hungry, starving);
            deaths.into_iter().for_each(|death| news.tell(death));
        }
    }
}
