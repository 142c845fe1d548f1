//! What a move after another agent does when it is cut off, or would chase in circles.

use super::{
    MoveArgument,
    motion::MotionFlags,
    walkers::{Ground, Legs},
};
use crate::{
    action::{
        Failure, IntentHandle,
        actor::Actor,
        intent::{Intent, TargetKind},
        kind_id::KindId,
    },
    tick::{SUBTICKS, due::Due},
};
use throng_nav::RouteStep;

/// How long a follower waits for a way to open.
const CUT_OFF_SECONDS: u32 = 10;

impl Ground<'_> {
    /// Has a follower that has found no way look again soon, which takes no search while the regions
    /// say no. Returns false once it has waited long enough, and for any other move.
    #[cold]
    pub(super) fn outlast(&mut self, actor: &mut Actor, legs: &mut Legs, failure: Failure) -> bool {
        let is_passing = matches!(failure, Failure::Unreachable | Failure::GoalClosed);
        let Some((handle, follow)) = actor
            .active_move()
            .filter(|own| is_passing && own.1.kind == KindId::FOLLOW)
        else {
            return false;
        };
        let (mut argument, last) = (
            MoveArgument::unpack(follow.argument),
            u32::from(MoveArgument::LAST_TAG),
        );
        let second = self.tick() / self.tick_rate % last + 1;
        if argument.tag == 0 {
            argument.tag = second as u16;
            actor
                .context
                .pool
                .update(handle.index(), |entry| entry.argument = argument.pack());
        } else if (second + last - u32::from(argument.tag)) % last > CUT_OFF_SECONDS {
            return false;
        }
        legs.motion.flags.insert(MotionFlags::STALE);
        actor.move_due.0 = Due::at(self.tick() + self.tick_rate.div_ceil(3));
        true
    }

    /// Notes that a move has found its way. Returns whether it should let its target step first.
    ///
    /// Agents that make for each other's cells would go round for ever. Their steps add up to nothing,
    /// so some go in these four directions and some do not.
    #[inline]
    pub(super) fn hangs_back(
        &self,
        actor: &mut Actor,
        legs: &Legs,
        (handle, intent): (IntentHandle, Intent),
    ) -> bool {
        if intent.target_kind != TargetKind::Agent {
            return false;
        }
        let (argument, motion) = (MoveArgument::unpack(intent.argument), &*legs.motion);
        if intent.kind == KindId::FOLLOW && argument.tag != 0 {
            let argument = MoveArgument { tag: 0, ..argument }.pack();
            actor
                .context
                .pool
                .update(handle.index(), |entry| entry.argument = argument);
        }
        let (end, mut steps) = (motion.stride.end, motion.route.steps());
        let yields = argument.range == 0
            && !motion.is_solid()
            && motion.stride.duration > 0
            && end + 2 * SUBTICKS > self.now
            && matches!((steps.next(), steps.next()), (Some(RouteStep::Walk(way)), None) if (way as u8) < 4);
        if yields {
            let ticks = (end.saturating_sub(self.now) + u64::from(motion.stride.duration))
                .div_ceil(SUBTICKS)
                + 1;
            actor.move_due.0 = Due::at(self.tick() + ticks.min((Due::SPOKES - 1).into()) as u32);
        }
        yields
    }
}
