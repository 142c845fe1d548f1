use std::fmt::Write;

use serde::Serialize;

use crate::Renderer;

/// Wall-clock milliseconds of one frame's stages on the CPU.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FrameCost {
    /// The main world, the simulation included.
    pub main_ms: f64,
    /// Extraction into the render world.
    pub extract_ms: f64,
    /// The render world up to its passes: prepare and queue.
    pub prepare_ms: f64,
}

impl FrameCost {
    /// The three stages together.
    pub fn total_ms(&self) -> f64 {
        self.main_ms + self.extract_ms + self.prepare_ms
    }

    pub(crate) fn mean(frames: &[Self]) -> Self {
        let mean =
            |stage: fn(&Self) -> f64| frames.iter().map(stage).sum::<f64>() / frames.len() as f64;
        Self {
            main_ms: mean(|frame| frame.main_ms),
            extract_ms: mean(|frame| frame.extract_ms),
            prepare_ms: mean(|frame| frame.prepare_ms),
        }
    }
}

/// One renderer at one size.
#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    /// Who drew.
    pub renderer: Renderer,
    /// How many agents walked in view.
    pub agents: u32,
    /// The graphics adapter's name.
    pub device: String,
    /// Bevy's compute threads.
    pub threads: usize,
    /// The mean over the timed frames.
    pub mean: FrameCost,
}

/// A Markdown table. Where both renderers have a row for a size, the crowd's gives their ratio.
pub fn table(measurements: &[Measurement]) -> String {
    let mut text = String::from(
        "| Agents | Renderer | Main world | Extract | Prepare and queue | Total | Times less |\n\
         |--:|---|--:|--:|--:|--:|--:|\n",
    );
    for Measurement {
        renderer,
        agents,
        mean,
        ..
    } in measurements
    {
        let peer = measurements
            .iter()
            .find(|it| it.renderer == Renderer::Skinned && it.agents == *agents);
        let (name, ratio) = match renderer {
            Renderer::Crowd => (
                "crowd",
                peer.map(|it| format!("{:.1}", it.mean.total_ms() / mean.total_ms())),
            ),
            Renderer::Skinned => ("Bevy's skinned meshes", None),
        };
        let stages = [
            mean.main_ms,
            mean.extract_ms,
            mean.prepare_ms,
            mean.total_ms(),
        ];
        let stages = stages.map(|ms| format!("{ms:.2} ms")).join(" | ");
        let _ = writeln!(
            text,
            "| {agents} | {name} | {stages} | {} |",
            ratio.unwrap_or_default()
        );
    }
    if let Some(Measurement {
        device, threads, ..
    }) = measurements.first()
    {
        let _ = writeln!(
            text,
            "\nCPU time per frame on {threads} compute threads, drawn by {device}."
        );
    }
    text
}
