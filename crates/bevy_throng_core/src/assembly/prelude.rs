//! What most games need.

#[cfg(feature = "save")]
#[doc(no_inline)]
pub use crate::save::{Save, SaveAppExt, Saved};
#[cfg(feature = "asset")]
#[doc(no_inline)]
pub use crate::zone::{MapAsset, ZoneMap};
#[doc(no_inline)]
pub use crate::{
    AfterTick, Agent, AgentId, Agents, OrderError, OrderRefused, Orders, Position, ThrongSettings,
    ThrongSystems, ThrongTick, TickAppExt, TickClock, TickSystems,
    action::{
        Action, ActionAppExt, ActionEnded, Clip, Criterion, Failure, IntentHandle, Running, Slot,
        Started, Stopped, Target, Task, Wait,
    },
    movement::{Follow, FollowsTransform, Formation, GoTo, March, Motion, Solid, Speed},
    nav::{Area, Cell, Grid, MoveClass, Terrain, formats::MapReader},
    pose::{Pose, PoseSystems, PoseTransform},
    zone::{MapChanged, MapEdit, Zone, Zones},
};
