//! Very many NPCs that walk, plan, talk and fight on a grid.
//!
//! # Agents and orders
//!
//! A [`Zone`](zone::Zone) is one map, and an [`Agent`] is an entity that stands in it. Systems read
//! agents through [`Agents`] and their components, and change them through [`Orders`].
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*};
//! use bevy_throng::{prelude::*, run_tick};
//!
//! fn send_scout(mut commands: Commands, mut orders: Orders) -> Result {
//!     let scout = commands.spawn(Agent::at(Cell::new(0, 0))).id();
//!     orders.go_to(scout, Cell::new(4, 0))?;
//!     Ok(())
//! }
//!
//! let map = MapReader::default().ascii("..#..\n..#..\n.....")?;
//! let mut app = App::new();
//! app.add_plugins(ThrongPlugins::default().with_map(map))
//!     .add_systems(Startup, send_scout)
//!     .update();
//!
//! // A game lets Bevy's clock do this, ten times a second.
//! let world = app.world_mut();
//! (0..30).for_each(|_| run_tick(world));
//! let position = world.query::<&Position>().single(world)?;
//! assert_eq!(position.cell(), Cell::new(4, 0));
//! # Ok::<(), BevyError>(())
//! ```
//!
//! Logic ticks at 10 Hz inside `FixedUpdate`, whatever that schedule's own rate is. A game's rules go
//! in the schedule [`ThrongTick`], in one of the [`ThrongSystems`], and then share its determinism.
//!
//! # Your own action
//!
//! An agent does one action per [`Slot`](action::Slot), so this one chops while it walks. Every order
//! ends with one [`ActionEnded`](action::ActionEnded) message.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_throng::prelude::*};
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Chop;
//!
//! impl Action for Chop {
//!     const NAME: &'static str = "chop";
//!     const SLOTS: &'static [Slot] = &[Slot::HANDS];
//! }
//!
//! fn chop(mut chops: Running<Chop>) {
//!     for chop in chops.iter_mut().filter(|chop| chop.ticks() >= 20) {
//!         chop.succeed();
//!     }
//! }
//!
//! fn clear_a_path(agent: Entity, orders: &mut Orders) -> Result<IntentHandle, OrderError> {
//!     orders.start(agent, Task::all([GoTo::new(Cell::new(9, 0)).into(), Chop.into()]))
//! }
//!
//! App::new()
//!     .add_plugins(ThrongPlugins::default())
//!     .add_action::<Chop>()
//!     .add_systems(ThrongTick, chop.in_set(ThrongSystems::Act));
//! ```
//!
//! # Letting agents decide
//!
//! A [`Mind`](plan::Mind) plans with a domain of facts and tasks. The game sets facts, and the mind
//! plans again when one that it has read changes.
//!
//! ```
//! # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_throng::prelude::*};
//! const NOISE: Fact<Option<Target>> = Fact::new("noise");
//!
//! let look = Method::new("look")
//!     .during(NOISE.is_set())
//!     .then(Step::go_to(NOISE.aim()).running())
//!     .then(NOISE.clear());
//! let stroll = Method::new("stroll").then(Step::go_to(Aim::random(5)));
//! let watch = Compound::ordered("watch").method(look).method(stroll);
//!
//! let mut app = App::new();
//! app.add_plugins(ThrongPlugins::default().with_map(Grid::open(32, 32)?))
//!     .add_domain(Domain::new("guard").fact(NOISE).task(watch))?;
//! app.world_mut().spawn((Agent::at(Cell::new(1, 1)), Mind::new("guard")));
//!
//! fn drop_a_plate(guard: Single<Entity, With<Mind>>, minds: Minds, mut orders: Orders) {
//!     orders.set_fact(*guard, NOISE, Some(Cell::new(20, 20).into()));
//!     if let Some(plan) = minds.explain(*guard) {
//!         println!("{plan}");
//!     }
//! }
//! # Ok::<(), BevyError>(())
//! ```
//!
//! # Drawing
//!
//! The model jumps from cell to cell. [`PoseTransform`](pose::PoseTransform) moves an agent's
//! `Transform` smoothly behind it, for a sprite or a mesh of your own. The crate `bevy_throng_render`
//! draws animated crowds, and `bevy_throng_debug` adds a profiler and an inspector.
//!
//! ```
//! # use {bevy_ecs::prelude::*, bevy_throng::prelude::*};
//! /// As an observer, this dresses agents that are spawned and agents that are loaded from a save.
//! fn dress(added: On<Add, Agent>, mut commands: Commands) {
//!     commands.entity(added.entity).insert(PoseTransform::Flat); // And a `Sprite`.
//! }
//! ```
//!
//! # Modules and cargo features
//!
//! Every feature is on by default. With none, a game has zones, agents, actions, routes, the spatial
//! index and poses, and reads ASCII and Moving AI maps.
//!
//! | To | See | Feature |
//! |---|---|---|
//! | Make and edit maps | [`zone`], [`nav`] | |
//! | Read PNG, Tiled and LDtk maps | [`nav::formats`] | `png`, `tiled`, `ldtk` |
//! | Bake meshes to a grid with heights | [`nav::formats::Baker`], [`zone::ZonePoints`] | `gltf`, for such files |
//! | Load maps, domains and species as assets, with hot reload | [`zone::ZoneMap`], [`assets`] | `asset` |
//! | Walk, run, follow and find routes | [`movement`], [`route`] | |
//! | Make agents take up room, and march in formation | [`movement::Solid`], [`Orders::march`] | |
//! | Keep agents out of danger, and see why a route goes round | [`Orders::set_danger`], [`movement::Traffic`] | |
//! | Kill and revive, and say who are enemies | [`life`], [`spatial::Enmity`] | |
//! | Add actions and slots | [`action`] | |
//! | Write a brain of your own | [`brain`] | |
//! | Let agents decide | [`plan`] | `plan` |
//! | Reserve beds and seats | [`place`] | `place` |
//! | Post jobs, and haul items | [`job`] | `job` |
//! | Talk and make friends | [`social`] | `social` |
//! | Run monsters | [`mob`] | `mob` |
//! | See, hear, remember, and keep a fog of war | [`sense`] | `combat` |
//! | Fight, shoot, build towers and break walls | [`combat`] | `combat` |
//! | Command an army | [`unit`](mod@unit) | `unit` |
//! | Find who is near | [`spatial`] | |
//! | Draw agents | [`pose`] | |
//! | Save and load | [`save`] | `save` |
//! | Send agents to other worlds and servers | [`travel`] | `save` |
//! | Measure and verify | [`diagnostics`], [`state`] | |
//!
//! # Why is my agent not moving?
//!
//! | Sign | Cause |
//! |---|---|
//! | [`TickClock::tick`] stays 0 | The app lacks Bevy's `TimePlugin`, which is logged, `Time<Virtual>` is paused, or a run condition holds [`TickSystems`] back. |
//! | [`Zones::grid`](zone::Zones::grid) is `None` | There is no zone, or its map is loading or has failed to load. Agents wait for it. |
//! | [`Agents::activity`] is `None` | It is `Disabled`, or no tick has run since it was spawned. |
//! | An [`OrderRefused`] message | The order could not be carried out, and the message says why. |
//! | [`Slots::last_failure`](action::Slots::last_failure) is set | The move failed, most often with `GoalClosed` or `Unreachable`. [`GoTo::or_closest`](movement::GoTo::or_closest) goes as near as it can. |
//! | A [`Stranded`](movement::Stranded) message | It stands in a wall or off the map, or its zone is gone. Teleport it. |
//! | [`Agents::intents`] shows the move as queued | Something older or of higher priority has its legs, or it [is stunned](Agents::is_stunned). |
//! | [`Motion::is_awaiting_route`](movement::Motion::is_awaiting_route) | A long route is being found in the background. |
//! | [`Crowd::waits_for`](movement::Crowd::waits_for) names an agent | It is solid, and that one is in its way. |
//! | An error in the log, which [`UnknownNames`] also lists | The name of its domain, its species, a fact or the like is misspelt. |
//! | `Minds::explain` shows another method | It also says why each of the others was passed over. |
//! | Its [`Position`] changes and its picture does not | It lacks a `PoseTransform`. Or the zone's `Transform` has no scale, and a cell is one pixel. |

#![cfg_attr(docsrs, feature(doc_cfg))]

mod plugins;
pub mod prelude;

#[cfg(feature = "combat")]
#[doc(inline)]
pub use bevy_throng_ability::{combat, sense};
#[doc(inline)]
pub use bevy_throng_core::*;
#[cfg(feature = "job")]
#[doc(inline)]
pub use bevy_throng_job as job;
#[cfg(feature = "mob")]
#[doc(inline)]
pub use bevy_throng_mob as mob;
#[cfg(feature = "place")]
#[doc(inline)]
pub use bevy_throng_place as place;
#[cfg(feature = "plan")]
#[doc(inline)]
pub use bevy_throng_plan as plan;
#[cfg(feature = "social")]
#[doc(inline)]
pub use bevy_throng_social as social;
#[cfg(feature = "unit")]
#[doc(inline)]
pub use bevy_throng_unit as unit;
pub use plugins::ThrongPlugins;
