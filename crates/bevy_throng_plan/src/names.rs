//! Telling [`UnknownNames`] which domains and facts exist, and which a game has used.

use super::{Mind, compiled::Compiled, domains::Domains, fact::FactType};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{NameKind, UnknownNames, state::Loading};
use std::borrow::Cow;

/// A fact of another type is another fact.
pub(super) fn facts_of(domain: impl Into<Cow<'static, str>>, of_type: FactType) -> NameKind {
    let what = match of_type {
        FactType::Bool => "bool fact",
        FactType::Number => "number fact",
        FactType::Target => "target fact",
    };
    NameKind::new(what).within(domain)
}

pub(super) fn declare(names: &mut UnknownNames, domain: &Compiled) {
    names.declare(&NameKind::DOMAIN, &domain.name);
    for fact in &domain.facts {
        names.declare(&NameKind::FACT, fact.text);
        if fact.is_of_zone {
            names.declare(&NameKind::ZONE_FACT, fact.text);
        }
    }
    for of_type in [FactType::Bool, FactType::Number, FactType::Target] {
        let own = domain
            .facts
            .iter()
            .filter(|fact| fact.kind == of_type && !fact.is_of_zone);
        names.set_known(
            &facts_of(domain.name.clone(), of_type),
            own.map(|fact| fact.text),
        );
    }
}

pub(super) fn check_mind(
    inserted: On<Insert, Mind>,
    minds: Query<&Mind, Allow<Disabled>>,
    (domains, names, loading): (Res<Domains>, Res<UnknownNames>, Option<Res<Loading>>),
) {
    let Ok(mind) = minds.get(inserted.entity) else {
        return;
    };
    let domain = domains.get(mind.domain);
    if domain.is_none() {
        names.mention(&NameKind::DOMAIN, mind.domain());
    }
    // A copy, or one from a save, may keep the facts of an earlier version of its domain.
    let memory = mind
        .memory
        .iter()
        .filter(|_| !mind.is_bound && loading.is_none());
    for stored in memory
        .flat_map(|memory| &memory.facts)
        .map(|fact| fact.unpack())
    {
        let of_type = stored.value.kind();
        let mut facts = domain.into_iter().flat_map(|domain| &domain.facts);
        if !facts.any(|fact| fact.name == stored.name && fact.kind == of_type && !fact.is_of_zone) {
            names.mention(&facts_of(mind.domain(), of_type), stored.name.name());
        }
    }
}
