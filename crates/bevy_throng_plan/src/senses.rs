//! What a mind's senses have noticed, as facts.

use super::{Fact, Mind, PlanOrders, TURN, domains::Domains, fact::FactType};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng_ability::sense::{Notice, Noticed};
use bevy_throng_core::{Orders, ThrongSystems::Sense, TickAppExt, action::Target};

/// The fact `foe`. If a domain has it, it is the foe that the mind's `Lookout` has in sight.
pub const FOE: Fact<Option<Target>> = Fact::new("foe");
/// The fact `foe_last_seen`. It is the cell in which that one was lost from sight, until the lookout forgets.
pub const FOE_LAST_SEEN: Fact<Option<Target>> = Fact::new("foe_last_seen");
/// The fact `noise`. It is the cell of the last noise that the mind's `Hearing` has caught, until a plan
/// clears it.
pub const NOISE: Fact<Option<Target>> = Fact::new("noise");

fn learn(
    mut notices: MessageReader<Noticed>,
    minds: Query<&Mind>,
    domains: Res<Domains>,
    mut orders: Orders,
) {
    for &Noticed { agent, notice, .. } in notices.read() {
        let Some(domain) = minds
            .get(agent)
            .ok()
            .and_then(|mind| domains.get(mind.domain))
        else {
            continue;
        };
        let mut set = |fact: Fact<_>, value: Option<Target>| {
            let info = domain.fact(fact.name).map(|number| &domain.facts[number]);
            if info.is_some_and(|info| info.kind == FactType::Target) {
                orders.set_fact(agent, fact, value);
            }
        };
        match notice {
            Notice::Foe(foe) => {
                set(FOE, Some(foe.into()));
                set(FOE_LAST_SEEN, None);
            }
            Notice::LostFoe(clue) => {
                set(FOE, None);
                set(FOE_LAST_SEEN, clue.map(Target::from));
            }
            Notice::ForgotFoe => set(FOE_LAST_SEEN, None),
            Notice::Noise(clue) => set(NOISE, Some(clue.into())),
            _ => {}
        }
    }
}

pub(super) fn build(app: &mut App) {
    app.add_turn(
        Sense,
        TURN,
        learn.run_if(resource_exists::<Messages<Noticed>>),
    );
}
