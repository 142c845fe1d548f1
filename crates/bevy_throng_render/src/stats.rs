//! What the renderer did, for profilers and for waiting until it is ready.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::{
    diagnostic::{DiagnosticPath, Diagnostics},
    prelude::*,
};

use crate::{
    characters::{CharacterStatus, Characters},
    crowd::Crowds,
};

/// Figures for the last frame that was rendered. The GPU's counts arrive a few frames later.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CrowdStats {
    /// Agents whose character is baked, seen or not.
    pub agents: u32,
    /// Over every camera, prepass and shadow map.
    pub draw_calls: u32,
    /// Everything that crowds sent to the GPU.
    pub bytes_uploaded: u64,
    /// Agents that passed the cameras' culling, as full, medium and coarse meshes and as specks.
    pub drawn_by_detail: [u32; 4],
    /// Agents drawn into shadow maps, once for each map.
    pub shadows_drawn: u32,
    /// Whether every character is baked or has failed, and a frame has been rendered since with all
    /// of the crowd's pipelines.
    pub ready: bool,
    /// Whether the device lacks compute shaders or storage buffers, as WebGL2 does. The picture is the
    /// same, but every agent that is seen is uploaded in every frame.
    pub culls_on_cpu: bool,
    /// The pipelines of the whole app, Bevy's own included, that are not compiled yet.
    pub pipelines_waiting: u32,
}

impl CrowdStats {
    /// [`draw_calls`](Self::draw_calls) in Bevy's diagnostics.
    pub const DRAW_CALLS: DiagnosticPath = DiagnosticPath::const_new("throng/render/draw_calls");
    /// [`bytes_uploaded`](Self::bytes_uploaded) in Bevy's diagnostics.
    pub const BYTES_UPLOADED: DiagnosticPath =
        DiagnosticPath::const_new("throng/render/bytes_uploaded");
    /// [`instances_drawn`](Self::instances_drawn) in Bevy's diagnostics.
    pub const INSTANCES_DRAWN: DiagnosticPath =
        DiagnosticPath::const_new("throng/render/instances_drawn");

    /// Agents that passed culling, once for each camera.
    pub fn instances_drawn(&self) -> u32 {
        self.drawn_by_detail.iter().sum()
    }
}

/// The render world's half of the figures.
#[derive(Default)]
pub(crate) struct Report {
    pub stats: CrowdStats,
    /// The [`Crowds::revision`] that was last drawn with every pipeline compiled.
    pub revision_drawn: Option<u64>,
}

/// Lives in both worlds.
#[derive(Resource, Clone, Default)]
pub(crate) struct SharedReport(Arc<Mutex<Report>>);

impl SharedReport {
    pub fn lock(&self) -> MutexGuard<'_, Report> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn publish_stats(
    mut stats: ResMut<CrowdStats>,
    mut diagnostics: Diagnostics,
    report: Res<SharedReport>,
    crowds: Res<Crowds>,
    characters: Res<Characters>,
) {
    let report = report.lock();
    let loading = characters
        .iter()
        .any(|(_, status)| matches!(status, CharacterStatus::Loading));
    stats.set_if_neq(CrowdStats {
        agents: crowds.agents(),
        ready: !loading && report.revision_drawn == Some(crowds.revision),
        ..report.stats
    });
    diagnostics.add_measurement(&CrowdStats::DRAW_CALLS, || stats.draw_calls.into());
    diagnostics.add_measurement(&CrowdStats::BYTES_UPLOADED, || stats.bytes_uploaded as f64);
    diagnostics.add_measurement(&CrowdStats::INSTANCES_DRAWN, || {
        stats.instances_drawn().into()
    });
}
