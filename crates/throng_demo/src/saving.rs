//! Quick save and quick load, and what there is to say about them and about a replay.

use crate::{Options, UiSystems, host, pointer::Keys};
use bevy::prelude::*;
use bevy_egui::{EguiPrimaryContextPass, egui};
use bevy_throng::prelude::*;
use std::task::Poll;
use throng_scenes::{ActiveScene, Playback, Recorder, restore_scene};

#[derive(Clone, Copy)]
enum Request {
    Save,
    Load,
}

const REQUESTS: [(Request, KeyCode, &str); 2] = [
    (Request::Save, host::SAVE_KEY, "Save"),
    (Request::Load, KeyCode::F9, "Load"),
];

#[derive(Resource, Default)]
pub(crate) struct Saving {
    /// For the next frame.
    request: Option<Request>,
    /// The tick of a save that is being stored, and what tells how that has ended.
    keeping: Option<(
        u32,
        Box<dyn FnMut() -> Poll<Result<(), String>> + Send + Sync>,
    )>,
    pub(crate) news: Option<Result<String, String>>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Saving>()
        .add_systems(
            First,
            (carry_out, await_keeping)
                .chain()
                .run_if(resource_exists::<ActiveScene>),
        )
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
    let tick = |world: &World| world.resource::<TickClock>().tick();
    let news = match request {
        Request::Save => Save::of_world(world)
            .map_err(|error| error.to_string())
            .map(|save| {
                world.resource_mut::<Saving>().keeping =
                    Some((save.tick(), Box::new(host::keep(save, &path))));
                "Saving".into()
            }),
        Request::Load => host::kept(&path).and_then(|save| {
            crate::hud::put_scene_aside(world)?;
            restore_scene(world, &save).map_err(|error| format!("{}: {error}", path.display()))?;
            crate::hud::forget_scene(world);
            Ok(format!("Loaded tick {}", tick(world)))
        }),
    };
    world.resource_mut::<Saving>().news = Some(news);
}

fn await_keeping(mut saving: ResMut<Saving>) {
    if let Some((tick, outcome)) = &mut saving.keeping
        && let Poll::Ready(outcome) = outcome()
    {
        (saving.news, saving.keeping) =
            (Some(outcome.map(|()| format!("Saved tick {tick}"))), None);
    }
}

pub(crate) fn buttons(world: &mut World, ui: &mut egui::Ui) {
    for (request, key, label) in REQUESTS {
        if ui.button(label).on_hover_text(format!("{key:?}")).clicked() {
            world.resource_mut::<Saving>().request = Some(request);
        }
    }
}

pub(crate) fn news(world: &mut World, ui: &mut egui::Ui) {
    let saving = world.resource::<Saving>();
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
