//! Editing a domain as its text, which keeps its comments.

use super::DomainWindow;
use crate::{
    DebugUi,
    widgets::{BAD, GOOD},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{prelude::*, save::replace_file};
use std::{
    collections::HashMap,
    error::Error,
    path::{Path, PathBuf},
};

pub(super) struct Draft {
    text: String,
    /// The text of the running domain, when the draft last followed it.
    running: String,
    /// What a file must hold to be replaced: the texts that have run or been saved.
    known: Vec<String>,
    path: String,
    news: Option<Result<String, String>>,
}

impl Draft {
    fn of(domain: &Domain) -> Self {
        let named = domain.path().map_or_else(
            || format!("{}.domain.ron", domain.name()).into(),
            PathBuf::from,
        );
        // An asset's path is within that folder.
        let as_asset = Some(Path::new("assets").join(&named)).filter(|path| path.is_file());
        Self {
            text: String::new(),
            running: String::new(),
            known: Vec::new(),
            path: as_asset.unwrap_or(named).to_string_lossy().into(),
            news: None,
        }
    }

    /// Takes over a change from elsewhere, such as a reloaded file, unless the user has edited the text.
    fn follow(&mut self, running: String) {
        if running != self.running {
            if self.text == self.running {
                self.text.clone_from(&running);
            }
            self.known.push(running.clone());
            self.running = running;
        }
    }

    fn try_out(&self, orders: &mut Orders) -> Result<String, Box<dyn Error>> {
        orders.set_domain(&Domain::from_ron(&self.path, self.text.as_bytes())?)?;
        Ok("It holds from this tick on. Go back to try it from an earlier one.".into())
    }

    fn save(&mut self, orders: &mut Orders) -> Result<String, Box<dyn Error>> {
        self.try_out(orders)?;
        let path = Path::new(&self.path);
        let failed = |cause| format!("Cannot write {}: {cause}", self.path);
        if path.is_file() {
            let there = Domain::from_ron(path, &std::fs::read(path).map_err(failed)?)
                .and_then(|domain| domain.to_ron());
            if !there.is_ok_and(|there| self.known.contains(&there)) {
                return Err(format!(
                    "{} holds something else, which would be lost. Choose another name.",
                    self.path
                )
                .into());
            }
        }
        replace_file(path, self.text.as_bytes()).map_err(failed)?;
        self.known.push(self.text.clone());
        Ok(format!("Wrote {}", self.path))
    }

    /// Where a method's name is first written, after the name of its task.
    fn line_of(&self, [task, method]: [String; 2]) -> usize {
        let task = task.split('(').next().unwrap_or_default();
        let named = |name: &str, from: usize| {
            Some(from + self.text[from..].find(&format!("name: \"{name}\""))?)
        };
        let at = named(task, 0).map_or(0, |task| named(&method, task).unwrap_or(task));
        self.text[..at].matches('\n').count()
    }
}

pub(super) fn show(
    InMut(ui): InMut<egui::Ui>,
    (debug, mut window, mut drafts): (
        Res<DebugUi>,
        ResMut<DomainWindow>,
        Local<HashMap<String, Draft>>,
    ),
    (minds, mut orders): (Minds, Orders),
) {
    let Some(domain) = minds
        .domains()
        .find(|domain| Some(domain.name()) == debug.domain.as_deref())
    else {
        return;
    };
    let draft = drafts
        .entry(domain.name().into())
        .or_insert_with(|| Draft::of(domain));
    match domain.to_ron() {
        Ok(running) => draft.follow(running),
        Err(error) => draft.news = Some(Err(error.to_string())),
    }
    ui.horizontal(|ui| {
        let mut news = ui
            .button("Try")
            .clicked()
            .then(|| draft.try_out(&mut orders));
        if ui.button("Undo my edits").clicked() {
            draft.text = draft.known.first().cloned().unwrap_or_default();
            news = Some(draft.try_out(&mut orders));
        }
        // A browser has no files.
        if !cfg!(target_family = "wasm") {
            news = news.or(ui
                .button("Save to")
                .clicked()
                .then(|| draft.save(&mut orders)));
            ui.text_edit_singleline(&mut draft.path);
        }
        draft.news = news
            .map(|news| news.map_err(|error| error.to_string()))
            .or(draft.news.take());
    });
    match &draft.news {
        Some(Ok(news)) => ui.colored_label(GOOD, news),
        Some(Err(error)) => ui.colored_label(BAD, error),
        None => ui.weak("Change numbers, conditions or the order of methods, and press Try."),
    };
    let mut scroll = egui::ScrollArea::both().auto_shrink(false);
    if let Some(sought) = window.sought.take() {
        let height = ui.text_style_height(&egui::TextStyle::Monospace);
        scroll =
            scroll.vertical_scroll_offset(draft.line_of(sought).saturating_sub(2) as f32 * height);
    }
    // Lines are not wrapped, so that each is where its number says.
    let mut unwrapped = |ui: &egui::Ui, text: &dyn egui::TextBuffer, _: f32| {
        let font = egui::TextStyle::Monospace.resolve(ui.style());
        ui.painter()
            .layout_no_wrap(text.as_str().into(), font, ui.visuals().strong_text_color())
    };
    let editor = egui::TextEdit::multiline(&mut draft.text)
        .code_editor()
        .desired_width(f32::INFINITY);
    scroll.show(ui, |ui| ui.add(editor.layouter(&mut unwrapped)));
}
