//! Why a worker is not doing a job.

use super::{ItemKind, Skill};

/// Why a worker is not doing a job. The first that applies is given, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum Hindrance {
    /// The entity is no job, or has been spawned since the last tick.
    #[error("there is no such job")]
    NoJob,
    /// The job is `Disabled`, or its agent is.
    #[error("the job is suspended")]
    Suspended,
    /// Finishing the job would shut somebody in.
    #[error("it would shut somebody in")]
    WouldShutIn,
    /// Finishing the job would put another out of reach, or the items that another needs. That goes first.
    #[error("it would close the way to another job")]
    WouldCutOff,
    /// The job has all the workers that it has room for.
    #[error("it has enough workers")]
    Full,
    /// The entity is no worker, is dead or `Disabled`, or is in no zone.
    #[error("it cannot work")]
    NoWorker,
    /// The job is owned by another, or forced on one.
    #[error("the job is for somebody else")]
    Owner,
    /// The worker has no priority for the job's kind.
    #[error("it never does that kind of job")]
    Kind,
    /// The worker lacks this level of a skill.
    #[error("it lacks level {1} of {0}")]
    Skill(Skill, u8),
    /// The job is for another faction.
    #[error("the job is for another faction")]
    Faction,
    /// The job lies outside the worker's area.
    #[error("the job is outside its area")]
    Area,
    /// No way leads to the job and back.
    #[error("no way leads there")]
    Unreachable,
    /// An enemy, or a friend who holds its ground, stands in the only way to the job.
    #[error("somebody bars the way")]
    Barred,
    /// So many of these items are lacking in the worker's reach.
    #[error("{1} more {0} must be free and in reach")]
    Items(ItemKind, u32),
    /// The items of this kind are being saved up for more urgent jobs.
    #[error("the {0} is kept for a more urgent job")]
    Kept(ItemKind),
    /// The worker has failed at it, and is not offered it for now.
    #[error("it has failed at that job, and leaves it for a while")]
    Failed,
    /// The worker has other work.
    #[error("it is busy with other work")]
    Busy,
    /// The worker's brain has not asked for such a job: it sleeps, eats or is drafted.
    #[error("it is not looking for work")]
    NotAsking,
    /// Nothing stands in the way, and they are matched in the next tick or so.
    #[error("it is about to be offered a job")]
    Pending,
}
