//! What a standing agent is seen to do.

use super::{Clip, Slots, intent::TargetKind, kinds::ActionKinds, pool::IntentPool};
use crate::agent::Position;
use throng_nav::Cell;

/// What an agent plays while it stands, and where it looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gesture {
    /// That of its running action of highest priority that has one; or else idle.
    pub clip: Clip,
    /// The target of the first such action that has one in its zone.
    pub aim: Option<Cell>,
}

impl Gesture {
    pub(crate) fn of(pool: &IntentPool, kinds: &ActionKinds, at: &Position, slots: &Slots) -> Self {
        let (mut clip, mut aim) = (None, None);
        for (_, intent) in pool.list(slots.head.filter(|_| slots.busy != 0)) {
            let kind = kinds.get(intent.kind);
            if intent.state.is_running() && kind.slots != 0 {
                let is_here = match intent.target_kind {
                    TargetKind::None => false,
                    TargetKind::Cell => true,
                    TargetKind::Zone => intent.target == at.zone,
                    TargetKind::Agent => intent.aim.map == at.spot.map,
                };
                clip = clip.or(kind.clip);
                aim = aim.or(is_here.then_some(intent.aim.cell));
            }
        }
        let clip = clip.unwrap_or(Clip::IDLE);
        Self { clip, aim }
    }
}
