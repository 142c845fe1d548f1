//! Hands a frame's figures to the main world.

use bevy::{
    prelude::*,
    render::{render_resource::PipelineCache, view::ExtractedView},
};

use super::{
    compute::ComputePipelines,
    tally::{Tally, Totals},
    transfer::Extracted,
};
use crate::stats::SharedReport;

pub(super) fn report_frame(
    mut tally: ResMut<Tally>,
    totals: Option<ResMut<Totals>>,
    shared: Res<SharedReport>,
    extracted: Res<Extracted>,
    cameras: Query<(), (With<Camera3d>, With<ExtractedView>)>,
    compute: Option<Res<ComputePipelines>>,
    cache: Res<PipelineCache>,
) {
    if let Some(mut totals) = totals {
        totals.read_when_done(shared.clone());
    }
    let Tally {
        bytes,
        draw_calls,
        lacks_pipeline,
    } = std::mem::take(&mut *tally);
    let complete = !lacks_pipeline.into_inner()
        && compute.is_none_or(|it| it.are_compiled(&cache))
        && !cameras.is_empty();
    let mut report = shared.lock();
    report.revision_drawn = complete.then_some(extracted.revision);
    report.stats.bytes_uploaded = bytes.into_inner();
    report.stats.draw_calls = draw_calls.into_inner();
    report.stats.pipelines_waiting = cache.waiting_pipelines().count() as u32;
}
