//! The renderer's benchmark, which lives in `throng_render_bench`, as a table of this one.

use crate::{Result, table::Table};
use throng_render_bench::{Renderer, Workload, measure};

/// Beyond this, one frame of skinned meshes takes seconds.
const MOST_SKINNED: u32 = 10_000;

pub fn frames() -> Result<Table> {
    let (mut rows, mut device) = (Vec::new(), String::new());
    for agents in [1_000, 10_000, 100_000] {
        let workload = Workload {
            model: None,
            agents,
            frames: 24,
        };
        let skinned = (agents <= MOST_SKINNED).then(|| measure(Renderer::Skinned, &workload));
        let skinned = skinned
            .transpose()?
            .map_or(f64::NAN, |skinned| skinned.mean.total_ms());
        let crowd = measure(Renderer::Crowd, &workload)?;
        rows.push((
            agents,
            [
                crowd.mean.total_ms(),
                skinned,
                skinned / crowd.mean.total_ms(),
            ],
        ));
        device = crowd.device;
    }
    let title = format!("CPU time per frame in ms, drawn by {device}");
    let mut table = Table::new(title, &["agents", "crowd", "skinned meshes", "÷ crowd"]);
    rows.into_iter()
        .for_each(|(agents, values)| table.row(agents, &values));
    Ok(table)
}
