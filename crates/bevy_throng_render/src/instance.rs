//! The 36 bytes that the GPU keeps for an agent, and how a pose changes them.
//!
//! A clip is stored as a phase at a moment and a rate, so the GPU plays it with no further upload.

use std::f32::consts::TAU;

use bevy::{prelude::*, render::renderer::RenderDevice};
use bevy_throng::{action::Clip, pose::Pose};
use bytemuck::{Pod, Zeroable};

use crate::{
    bake::{BakedCharacter, BakedClip},
    crowd::ZoneRow,
};

/// As in the compute shaders.
pub(crate) const WORKGROUP_SIZE: u32 = 128;

/// Fixed-point steps in one unit. `types.wgsl` has the same.
const SCALE_STEPS: f32 = 1024.0;
const RATE_STEPS: f32 = 2048.0;
const SPEED_STEPS: f32 = 8.0;
const PHASE_STEPS: f32 = 65535.0;

/// All zeros is an empty slot.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Instance {
    position: [f32; 3],
    /// When the clip began, on Bevy's wrapped clock.
    since: f32,
    yaw: u16,
    level: u16,
    zone: u16,
    scale: u16,
    /// The phase at `since`.
    phase: u16,
    /// Cycles a second.
    rate: u16,
    /// The pose that fades out, held where it was.
    faded_phase: u16,
    clip: u8,
    faded_clip: u8,
    /// Square roots of linear colour, which spend a byte where the eye needs it.
    tint: [u8; 3],
    speed: u8,
}

/// A new value for one slot of a character's instance buffer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SlotUpdate {
    pub slot: u32,
    pub instance: Instance,
}

/// The most agents of one character that a device's buffers and dispatches can hold.
pub(crate) fn most_slots(device: &RenderDevice) -> u32 {
    let limits = device.limits();
    if limits.max_compute_workgroups_per_dimension == 0
        || limits.max_storage_buffer_binding_size == 0
    {
        // Each that is seen has its frames beside it, in a vertex buffer.
        return (limits.max_buffer_size / (size_of::<Instance>() as u64 + 16)).min(u32::MAX.into())
            as u32;
    }
    let bytes = limits
        .max_storage_buffer_binding_size
        .min(limits.max_buffer_size);
    let invocations = limits
        .max_compute_workgroups_per_dimension
        .saturating_mul(WORKGROUP_SIZE);
    (bytes / size_of::<SlotUpdate>() as u64).min(invocations.into()) as u32
}

/// The present, on the clock that shaders see.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub now: f32,
    pub cross_fade: f32,
}

impl Instance {
    /// Compares bytes, so that a NaN is no change. Most agents that differ have moved.
    #[inline]
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.position.map(f32::to_bits) == other.position.map(f32::to_bits)
            && bytemuck::bytes_of(self) == bytemuck::bytes_of(other)
    }

    #[inline]
    pub fn place(&mut self, pose: &Pose, zone: u16) {
        self.position = pose.translation().into();
        // Wrapping in the cast is what brings the angle into one turn.
        self.yaw = (pose.yaw() / TAU * 65536.0) as i32 as u16;
        self.level = pose.level();
        self.speed = (pose.speed() * SPEED_STEPS + 0.5) as u8;
        self.zone = zone;
    }

    pub fn dress(&mut self, tint: Option<Color>, scale: f32) {
        let byte = |linear: f32| (linear.sqrt() * 255.0 + 0.5) as u8;
        self.tint = tint.map_or([u8::MAX; 3], |it| {
            it.to_linear().to_f32_array_no_alpha().map(byte)
        });
        self.scale = (scale * SCALE_STEPS + 0.5) as u16;
    }

    /// Starts the agent's first clip, with nothing to fade from.
    pub fn begin(&mut self, clips: &[BakedClip], clip: usize, clock: Clock, agent: Entity) {
        self.clip = clip as u8;
        self.faded_clip = self.clip;
        self.since = clock.now - clock.cross_fade;
        self.rate = 0;
        self.set_phase(&clips[clip], clock.now, starting_phase(&clips[clip], agent));
    }

    /// Fades to `clip` unless it is playing, and matches the rate to `speed` without a jump.
    pub fn play(
        &mut self,
        clips: &[BakedClip],
        clip: usize,
        speed: f32,
        clock: Clock,
        agent: Entity,
    ) {
        let (playing, wanted) = (&clips[usize::from(self.clip)], &clips[clip]);
        let rate = self.rate_of(wanted, speed);
        let changes_clip = clip != usize::from(self.clip);
        if !changes_clip && rate == self.rate {
            return;
        }
        let mut phase = self.phase_at(playing, clock.now);
        if changes_clip {
            // Of a fade that is cut short, the pose that shows more is the one to keep.
            if clock.now - self.since >= clock.cross_fade / 2.0 {
                self.faded_clip = self.clip;
                self.faded_phase = (phase * PHASE_STEPS) as u16;
            }
            // From a walk to a run, the feet stay in step.
            if playing.stride.is_none() || wanted.stride.is_none() {
                phase = starting_phase(wanted, agent);
            }
            self.clip = clip as u8;
            self.since = clock.now;
        }
        self.rate = rate;
        self.set_phase(wanted, clock.now, phase);
    }

    /// Carries the clip across a wrap of the clock, which would otherwise raise the dead.
    pub fn rebase(&mut self, clips: &[BakedClip], clock: Clock, wrap_period: f32) {
        let playing = &clips[usize::from(self.clip)];
        let phase = self.phase_at(playing, clock.now + wrap_period);
        self.since = (self.since - wrap_period).max(clock.now - clock.cross_fade);
        self.set_phase(playing, clock.now, phase);
    }

    /// The point of the world so far above its feet, and its scale there; `None` if it is hidden.
    #[inline]
    pub fn point_above(&self, zones: &[ZoneRow], above: f32) -> Option<(Vec3, f32)> {
        let (zone, scale) = (
            zones.get(usize::from(self.zone))?,
            f32::from(self.scale) / SCALE_STEPS,
        );
        let point = (Vec3::from(self.position) + Vec3::Y * above * scale).extend(1.0);
        let point = Vec3::from(zone.world_from_zone.map(|row| Vec4::from(row).dot(point)));
        let scale = scale * zone.largest_scale;
        (scale != 0.0 && u32::from(self.level) < zone.shown_levels).then_some((point, scale))
    }

    /// `Frames` in `types.wgsl`, for a frame that has lasted `delta` seconds.
    pub fn frames(&self, baked: &BakedCharacter, clock: Clock, delta: f32) -> [f32; 4] {
        let [playing, faded] =
            [self.clip, self.faded_clip].map(|clip| &baked.clips[usize::from(clip)]);
        let [now, before] = [clock.now, clock.now - delta]
            .map(|time| baked.frame_at(playing, self.phase_at(playing, time)));
        let elapsed = clock.now - self.since;
        if elapsed >= clock.cross_fade {
            return [now, 0.0, 1.0, before];
        }
        let fade = EaseFunction::SmoothStep.sample_clamped(elapsed / clock.cross_fade);
        [
            now,
            baked.frame_at(faded, f32::from(self.faded_phase) / PHASE_STEPS),
            fade,
            before,
        ]
    }

    fn rate_of(&self, clip: &BakedClip, speed: f32) -> u16 {
        let cycles = match clip.stride {
            Some(stride) if speed > 0.0 => speed * SCALE_STEPS / (stride * f32::from(self.scale)),
            _ => 1.0 / clip.seconds,
        };
        (cycles * RATE_STEPS + 0.5) as u16
    }

    fn cycles_until(&self, now: f32) -> f32 {
        (now - self.since) * f32::from(self.rate) / RATE_STEPS
    }

    fn phase_at(&self, clip: &BakedClip, now: f32) -> f32 {
        keep_in_clip(
            clip,
            f32::from(self.phase) / PHASE_STEPS + self.cycles_until(now),
        )
    }

    fn set_phase(&mut self, clip: &BakedClip, now: f32, phase: f32) {
        let finished = !clip.looping && phase >= 1.0;
        let at_start = if finished {
            1.0
        } else {
            phase - self.cycles_until(now)
        };
        self.phase = (keep_in_clip(clip, at_start) * PHASE_STEPS + 0.5) as u16;
    }
}

fn keep_in_clip(clip: &BakedClip, cycles: f32) -> f32 {
    if clip.looping {
        cycles.rem_euclid(1.0)
    } else {
        cycles.clamp(0.0, 1.0)
    }
}

/// Lasting activities start anywhere, or a crowd would move in lockstep. Deeds start at their start.
fn starting_phase(clip: &BakedClip, agent: Entity) -> f32 {
    let lasting = [Clip::IDLE, Clip::WALK, Clip::RUN, Clip::TALK, Clip::WORK];
    if !(clip.looping && lasting.contains(&clip.clip)) {
        return 0.0;
    }
    // Multiples of the golden ratio spread evenly.
    (agent.index_u32().wrapping_mul(0x9E37_79B9) >> 16) as f32 / 65536.0
}
