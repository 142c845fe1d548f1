//! What most games need.

#[cfg(feature = "mob")]
#[doc(no_inline)]
pub use crate::mob::{Mob, MobOrders, Species, SpeciesAppExt, SpeciesList};
#[cfg(feature = "place")]
#[doc(no_inline)]
pub use crate::place::{Place, Reserve};
#[cfg(feature = "plan")]
#[doc(no_inline)]
pub use crate::plan::{
    Aim, Compound, Domain, DomainAppExt, Drafted, Fact, Method, Mind, Minds, PlanOrders,
    PlanTaskExt, Step,
};
#[cfg(feature = "social")]
#[doc(no_inline)]
pub use crate::social::{SocialOrders, Talk, Ties};
#[cfg(feature = "unit")]
#[doc(no_inline)]
pub use crate::unit::UnitOrders;
#[cfg(feature = "combat")]
#[doc(no_inline)]
pub use crate::{combat::CombatOrders, sense::SenseOrders};
#[doc(no_inline)]
pub use {crate::ThrongPlugins, bevy_throng_core::prelude::*};
