//! The domains of a world, and how they are added and reloaded.

use super::{Aim, Compound, Domain, Method, Mind, Step, compile::compile, compiled::Compiled};
use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    TickClock, UnknownNames,
    brain::{ActionKinds, Alarm},
    interned_name,
    nav::formats::FileError,
};

interned_name! {
    /// A domain's name as a number.
    DomainName, &["", "wander"]
}

impl DomainName {
    pub(super) const WANDER: Self = Self(1);
}

#[derive(Resource, Default)]
pub(super) struct Domains {
    by_name: Vec<Option<Compiled>>,
    /// The largest weight among them.
    pub(super) heaviest: u64,
}

impl Domains {
    #[inline]
    pub(super) fn get(&self, name: DomainName) -> Option<&Compiled> {
        self.by_name.get(name.index())?.as_ref()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Compiled> {
        self.by_name.iter().flatten()
    }
}

/// Adds [`Domain`]s to an app.
pub trait DomainAppExt {
    /// Checks a domain and adds it. Add the plugins and the domain's actions first.
    ///
    /// An unknown name gives the line and the nearest known name, and a task that can never end is
    /// an error too.
    fn add_domain(&mut self, domain: Domain) -> Result<&mut Self, FileError>;
}

impl DomainAppExt for App {
    fn add_domain(&mut self, domain: Domain) -> Result<&mut Self, FileError> {
        let world = self.world_mut();
        if !world.contains_resource::<Domains>() {
            return Err(FileError::new("add `ThrongPlugins` before a domain"));
        }
        let compiled = compile(
            &domain,
            world.resource::<ActionKinds>(),
            world.resource::<TickClock>(),
        )?;
        let _ = world.run_system_cached_with(install, compiled);
        Ok(self)
    }
}

pub(super) fn install(
    In(domain): In<Compiled>,
    (mut domains, mut names): (ResMut<Domains>, ResMut<UnknownNames>),
    mut minds: Query<(&mut Mind, &mut Alarm), Allow<Disabled>>,
) {
    let name = DomainName::new(&domain.name);
    if let Some(Some(old)) = domains.by_name.get_mut(name.index())
        && old.fingerprint == domain.fingerprint
    {
        old.spec = domain.spec;
        return;
    }
    super::names::declare(&mut names, &domain);
    let count = domains.by_name.len().max(name.index() + 1);
    domains.by_name.resize_with(count, || None);
    domains.by_name[name.index()] = Some(domain);
    domains.heaviest = domains.iter().map(Compiled::weight).max().unwrap_or(0);
    for (mut mind, mut due) in &mut minds {
        if mind.domain == name {
            mind.is_bound = false;
            due.ring();
        }
    }
}

pub(super) fn build(app: &mut App) {
    app.init_resource::<Domains>();
    let roam = Method::new("roam").then(Step::go_to(Aim::random(10)));
    let wander = Domain::new("wander").task(Compound::ordered("wander").method(roam));
    if let Err(error) = app.add_domain(wander) {
        tracing::error!("{error}");
    }
}
