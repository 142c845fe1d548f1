//! Whether a scene's agents take up room.

use crate::{ActiveScene, Role};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{
    combat::{Building, Gate},
    movement::SolidSettings,
    prelude::*,
    state::Loading,
};

pub(crate) const BOSS_SIDE: u8 = 2;

/// Buildings and gates take up room in ways of their own.
type Walks = (Without<Building>, Without<Gate>);

pub(crate) fn build(app: &mut App) {
    app.add_observer(equip_newcomer);
}

/// Makes every agent as the active scene says.
pub(crate) fn apply(
    agents: Query<(Entity, &Agent, Option<&Role>, Has<Solid>), Walks>,
    (scene, mut settings): (Res<ActiveScene>, ResMut<SolidSettings>),
    mut orders: Orders,
    mut commands: Commands,
) {
    settings.trading = scene.config.trading;
    let is_on = scene.config.solid;
    let mut others: Vec<_> = agents
        .iter()
        .filter(|&(.., is_solid)| is_solid != is_on)
        .collect();
    others.sort_by_key(|(_, agent, ..)| agent.id());
    for (agent, _, role, _) in others {
        match is_on {
            true => commands.entity(agent).try_insert(Solid::default()),
            false => commands.entity(agent).try_remove::<Solid>(),
        };
        if role == Some(&Role::Boss) {
            orders.set_side(agent, if is_on { BOSS_SIDE } else { 1 });
        }
    }
}

fn equip_newcomer(
    added: On<Add, Role>,
    (scene, loading): (Option<Res<ActiveScene>>, Option<Res<Loading>>),
    roles: Query<&Role, Walks>,
    mut commands: Commands,
) {
    if loading.is_none()
        && scene.is_some_and(|scene| scene.config.solid)
        && roles.contains(added.entity)
    {
        commands.entity(added.entity).try_insert(Solid::default());
        if matches!(roles.get(added.entity), Ok(Role::Boss)) {
            let grow = |In(boss), mut orders: Orders| orders.set_side(boss, BOSS_SIDE);
            commands.run_system_cached_with(grow, added.entity);
        }
    }
}
