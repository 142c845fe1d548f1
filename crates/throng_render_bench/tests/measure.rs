//! The benchmark runs, and its own checks hold. No time is judged here.

use throng_render_bench::{BenchError, Renderer, Workload, measure, table};

#[test]
#[ignore = "needs a Vulkan driver"]
fn both_renderers_draw_every_walker() {
    let workload = Workload {
        model: None,
        agents: 7,
        frames: 2,
    };
    let rows =
        [Renderer::Skinned, Renderer::Crowd].map(|renderer| measure(renderer, &workload).unwrap());
    let ratio = rows[0].mean.total_ms() / rows[1].mean.total_ms();
    let table = table(&rows);
    assert!(
        table.contains(&format!("| {ratio:.1} |")) && table.contains(&rows[1].device),
        "{table}"
    );
}

#[test]
fn an_empty_workload_is_refused() {
    let workload = Workload {
        model: None,
        agents: 0,
        frames: 2,
    };
    assert!(matches!(
        measure(Renderer::Crowd, &workload),
        Err(BenchError::Size)
    ));
}
