//! An agent's reservations, conversation and ties.

use crate::{
    DebugUi,
    widgets::{Names, fold, row},
};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_throng::{place::Places, prelude::*, social::Social};

pub(super) fn reservations(
    InMut(ui): InMut<egui::Ui>,
    debug: Res<DebugUi>,
    book: Places,
    places: Query<&Place>,
) {
    let reserved: Vec<_> = debug
        .selected
        .into_iter()
        .flat_map(|agent| book.reserved_by(agent))
        .collect();
    if reserved.is_empty() {
        return;
    }
    fold(ui, "Reservations", |ui| {
        for (entity, place) in reserved
            .into_iter()
            .filter_map(|entity| Some((entity, places.get(entity).ok()?)))
        {
            let taken = format!(
                "{} of {} taken",
                book.holders(entity).count(),
                place.capacity
            );
            row(ui, &format!("{} at {}", place.kind, place.cell), &taken);
        }
    });
}

pub(super) fn ties(
    InMut(ui): InMut<egui::Ui>,
    mut debug: ResMut<DebugUi>,
    social: Social,
    agents: Agents,
    names: Names,
) {
    let Some(agent) = debug.selected else {
        return;
    };
    let (ties, conversation) = (social.ties(agent), social.conversation_of(agent));
    if ties.is_empty() && conversation.is_none() {
        return;
    }
    fold(ui, "Ties", |ui| {
        if let Some(talk) = conversation {
            let state = match talk.speaker {
                None => "is about to talk to",
                Some(speaker) if speaker == agent => "speaks to",
                Some(_) => "listens to",
            };
            names.link(
                ui,
                &mut debug,
                state,
                if talk.host == agent {
                    talk.guest
                } else {
                    talk.host
                },
            );
        }
        for tie in ties {
            let strength = format!("strength {} with", tie.strength);
            match agents.by_id(tie.other) {
                Some(other) => names.link(ui, &mut debug, &strength, other.entity),
                None => _ = ui.weak(format!("{strength} #{}, who is gone", tie.other)),
            }
        }
    });
}
