//! The items of the job system: those that lie somewhere, and those that are carried.

use super::{scenery::Scenery, shadow::Shadows};
use crate::crowd::thing::{Goods, LOAD, Load, Thing, ThingKind};
use bevy_ecs::prelude::*;
use bevy_throng::job::{Items, Job, Stack, Storage, Stow};

fn goods(stack: &Stack) -> Option<Goods> {
    (stack.amount > 0).then(|| Goods {
        kind: stack.kind.name().into(),
        amount: stack.amount,
    })
}

pub(super) fn follow(
    (mut scenery, mut shadows): (ResMut<Scenery>, ResMut<Shadows>),
    items: If<Res<Items>>,
    holders: Query<AnyOf<(&Storage, &Job)>>,
    moved: Query<(), Changed<Storage>>,
) {
    let site = |stow| match stow {
        Stow::Cell(zone, cell) => Some((zone, cell)),
        Stow::In(holder) => match holders.get(holder).ok()? {
            (Some(storage), _) => Some((storage.zone(), storage.area().min)),
            (_, job) => job?.cell(),
        },
        _ => None,
    };
    if items.is_changed() || !moved.is_empty() || !scenery.has_filed::<Items>() {
        scenery.file::<Items>(items.iter().filter_map(|(stow, stack)| {
            let ((zone, cell), kind) = (site(stow)?, ThingKind::Items(goods(stack)?));
            Some((zone, Thing { cell, kind }))
        }));
    }
    if items.totals().next().is_some() {
        for shadow in shadows.all.iter_mut().flatten() {
            let stacks = items.at(Stow::Carried(shadow.entity)).iter();
            let load = Load(stacks.filter_map(goods).collect());
            shadow.set_component(LOAD, Some(&load).filter(|load| !load.0.is_empty()));
        }
    }
}
