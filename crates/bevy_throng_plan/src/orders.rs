//! The orders that set facts and domains.

use super::{
    Domain, Fact, FactValue, Mind,
    compile::compile,
    domains::{Domains, install},
    fact::{FactName, FactType, FactValueType, ZoneFacts},
    mind::FactView,
    names::facts_of,
    zone_news::ZoneNews,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    NameKind, OrderError, Orders, Position, TickClock, UnknownNames, brain::Alarm,
    nav::formats::FileError, zone::Zone,
};
use throng_text::unknown;

/// The orders for minds.
pub trait PlanOrders {
    /// Sets one of an agent's facts. It plans again only if its plan read the fact, or if its
    /// current step or a method that has failed is aimed at it. Such a move turns to the new target.
    fn set_fact<T: FactValueType>(&mut self, agent: Entity, fact: Fact<T>, value: T);

    /// Sets a truth or a number that a zone's agents share. Those whose plans read it plan again: at
    /// once, or within 2 seconds if the zones that change together have over 4,096 minds.
    fn set_zone_fact<T: FactValueType>(&mut self, zone: Entity, fact: Fact<T>, value: T);

    /// Checks a domain and adds it, in place of any of the same name. Its minds keep their facts
    /// and plan again.
    fn set_domain(&mut self, domain: &Domain) -> Result<(), FileError>;
}

impl PlanOrders for Orders<'_> {
    fn set_fact<T: FactValueType>(&mut self, agent: Entity, fact: Fact<T>, value: T) {
        self.push_fallible(agent, set_fact, (agent, fact.name, value.wrap()));
    }

    fn set_zone_fact<T: FactValueType>(&mut self, zone: Entity, fact: Fact<T>, value: T) {
        self.push_fallible(zone, set_zone_fact, (zone, fact.name, value.wrap()));
    }

    fn set_domain(&mut self, domain: &Domain) -> Result<(), FileError> {
        let compiled = compile(domain, self.kinds(), self.clock())?;
        self.push(install, compiled);
        Ok(())
    }
}

fn set_fact(
    In((agent, name, value)): In<(Entity, &'static str, FactValue)>,
    mut minds: Query<(&mut Mind, &mut Alarm, &Position), Allow<Disabled>>,
    (domains, zone_facts, clock): (Res<Domains>, Res<ZoneFacts>, Res<TickClock>),
    names: Res<UnknownNames>,
) -> Result<(), OrderError> {
    let (mut mind, mut due, position) =
        minds.get_mut(agent).map_err(|_| OrderError::NoSuchAgent)?;
    let now = clock.tick();
    let domain_name = mind.domain;
    let doubt = || names.mention(&facts_of(domain_name.name(), value.kind()), name);
    let Some(domain) = domains.get(domain_name) else {
        doubt();
        mind.store_by_name(FactName::new(name), value, now);
        return Ok(());
    };
    let known = domain.facts.iter().map(|fact| fact.text);
    let fact = domain
        .fact(name)
        .ok_or_else(|| OrderError::Game(unknown("fact", name, known)))
        .inspect_err(|_| doubt())?;
    let info = &domain.facts[fact];
    if info.is_of_zone || info.kind != value.kind() {
        doubt();
        let owner = if info.is_of_zone {
            "the zone"
        } else {
            "the agent"
        };
        return Err(OrderError::Game(format!(
            "`{name}` is a {:?} fact of {owner}",
            info.kind
        )));
    }
    let view = FactView {
        zone_facts: &zone_facts,
        zone: position.zone(),
        now,
    };
    let has_changed = mind.value(info, &view) != value;
    mind.store_by_name(info.name, value, now);
    let is_new_target = has_changed && matches!(value, FactValue::Target(Some(_)));
    if is_new_target && mind.note_new_target(domain, fact, now) {
        mind.is_stale = true;
        due.ring();
    }
    if mind
        .memory
        .as_ref()
        .is_some_and(|memory| memory.read >> fact & 1 == 1)
    {
        mind.is_stale |= has_changed;
        // Even an unchanged need crosses its next threshold at another time.
        if has_changed || info.rise_per_tick.is_some() {
            due.ring();
        }
    }
    Ok(())
}

fn set_zone_fact(
    In((zone, name, value)): In<(Entity, &'static str, FactValue)>,
    zones: Query<(), (With<Zone>, Allow<Disabled>)>,
    mut zone_facts: ResMut<ZoneFacts>,
    (mut news, names): (ResMut<ZoneNews>, Res<UnknownNames>),
) -> Result<(), OrderError> {
    zones.get(zone).map_err(|_| OrderError::NoSuchZone)?;
    if value.kind() == FactType::Target {
        return Err(OrderError::Game(format!(
            "`{name}` is a target, which a zone cannot hold"
        )));
    }
    names.mention(&NameKind::ZONE_FACT, name);
    let name = FactName::new(name);
    if zone_facts.get(zone, name) == value.number() {
        return Ok(());
    }
    let facts = zone_facts.0.entry(zone).or_default();
    facts.retain(|fact| fact.0 != name);
    facts.push((name, value.number()));
    news.0.entry(zone).or_default().push(name);
    Ok(())
}
