//! Quick save and quick load, and what there is to say about them and about a replay.

use crate::{Options, UiSystems, pointer::Keys};
use bevy::prelude::*;
use bevy_egui::{EguiPrimaryContextPass, egui};
use bevy_throng::prelude::*;
use throng_scenes::{Playback, Recorder, load_scene, save_scene};

#[derive(Clone, Copy)]
enum Request {
    Save,
    Load,
}

const REQUESTS: [(Request, KeyCode, &str); 2] = [
    (Request::Save, KeyCode::F5, "Save"),
    (Request::Load, KeyCode::F9, "Load"),
];

#[derive(Resource, Default)]
struct Saving {
    /// For the next frame.
    request: Option<Request>,
    news: Option<Result<String, String>>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Saving>()
        .add_systems(First, carry_out)
        .add_systems(EguiPrimaryContextPass, keys.in_set(UiSystems::Play));
}

fn keys(keys: Keys, mut saving: ResMut<Saving>) {
    let tapped = REQUESTS.iter().find(|&&(_, key, _)| keys.tapped(key));
    saving.request = tapped.map(|&(request, ..)| request).or(saving.request);
}

fn carry_out(world: &mut World) {
    let Some(request) = world.resource_mut::<Saving>().request.take() else {
        return;
    };
    let path = world.resource::<Options>().save.clone();
    let (done, deed) = match request {
        Request::Save => (save_scene(world, &path), "Saved"),
        Request::Load => (load_scene(world, &path), "Loaded"),
    };
    if let (Request::Load, Ok(())) = (request, &done) {
        crate::hud::forget_scene(world);
    }
    let tick = world.resource::<TickClock>().tick();
    let news = done.map(|()| format!("{deed} tick {tick}"));
    world.resource_mut::<Saving>().news = Some(news.map_err(|error| error.to_string()));
}

/// A part of the menu.
pub(crate) fn show(world: &mut World, ui: &mut egui::Ui) {
    let mut saving = world.resource_mut::<Saving>();
    ui.horizontal(|ui| {
        for (request, key, label) in REQUESTS {
            if ui.button(format!("{label} ({key:?})")).clicked() {
                saving.request = Some(request);
            }
        }
    });
    let news = saving.news.clone();
    let recording = world.get_resource::<Recorder>().map(|recorder| {
        recorder
            .error()
            .map_or(Ok("Recording".into()), |error| Err(error.to_string()))
    });
    let playback = world.get_resource::<Playback>();
    let warning = playback.and_then(Playback::version_warning);
    let warning = warning.map(|warning| Err(warning.to_string()));
    for line in [news, recording, warning, playback.map(describe)]
        .into_iter()
        .flatten()
    {
        match line {
            Ok(text) => ui.weak(text),
            Err(text) => ui.colored_label(ui.visuals().error_fg_color, text),
        };
    }
}

fn describe(playback: &Playback) -> Result<String, String> {
    match (playback.error(), playback.difference(), playback.is_over()) {
        (Some(error), ..) => Err(error.to_string()),
        (_, Some(difference), _) => Err(format!("Replay: {difference}")),
        (.., true) => Ok("The replay is over, and matched".into()),
        (.., false) => Ok("Playing a replay".into()),
    }
}
