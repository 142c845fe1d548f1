//! Steering the hero.

use super::Board;
use crate::{
    cast::id_of,
    pointer::{Keys, Pointer},
};
use bevy::prelude::*;
use bevy_egui::egui::PointerButton;
use bevy_throng::{
    prelude::*,
    spatial::{Dead, Faction},
};
use bevy_throng_debug::{AgentPicker, DebugUi};
use bevy_throng_net::RemoteAgent;
use throng_scenes::{HeroCommand, SceneCommand, SceneCommands};

const KEYS: [(KeyCode, SceneCommand); 4] = [
    (KeyCode::KeyF, SceneCommand::Hero(HeroCommand::CastSpell)),
    (KeyCode::KeyG, SceneCommand::Hero(HeroCommand::Summon)),
    (KeyCode::KeyP, SceneCommand::Hero(HeroCommand::TakePortal)),
    (KeyCode::KeyR, SceneCommand::Restart),
];

pub(super) fn steer(
    mut board: Board,
    (mut commands, mut debug): (ResMut<SceneCommands>, ResMut<DebugUi>),
    (pointer, keys, zones): (Res<Pointer>, Keys, Res<Zones>),
    picker: AgentPicker,
    living: Query<(AnyOf<(&Agent, &RemoteAgent)>, &Faction), Without<Dead>>,
    own: Query<(), With<Agent>>,
    mut last_goal: Local<Option<Cell>>,
) {
    for (_, command) in KEYS.into_iter().filter(|&(key, _)| keys.tapped(key)) {
        commands.push(command);
    }
    for agent in pointer
        .clicks(PointerButton::Secondary)
        .filter_map(|at| picker.at(at, |agent| own.contains(agent)))
    {
        debug.inspect(agent);
    }
    let Some((grid, view)) = board
        .open()
        .and_then(|(view, _)| Some((zones.grid(view.zone())?, view)))
    else {
        return;
    };
    let foe_id = |agent| {
        living
            .get(agent)
            .ok()
            .filter(|((_, remote), faction)| {
                **faction == Faction::MOBS && remote.is_none_or(|it| !it.is_dead)
            })
            .and_then(|(agent, _)| id_of(agent))
    };
    for stroke in pointer
        .strokes(PointerButton::Primary)
        .filter(|stroke| stroke.is_drag || stroke.has_ended)
    {
        let cell = view.cell_at(stroke.now, board.stage.level);
        let is_new_goal = std::mem::replace(&mut *last_goal, cell) != cell;
        let command = if stroke.is_drag {
            cell.filter(|_| is_new_goal).map(HeroCommand::MoveTo)
        } else if let Some(foe) = picker.at(stroke.now, |agent| foe_id(agent).is_some()) {
            foe_id(foe).map(HeroCommand::Attack)
        } else {
            cell.map(|cell| {
                match Area::around(cell, 1)
                    .cells()
                    .any(|near| grid.portal(near).is_some())
                {
                    true => HeroCommand::TakePortalAt(cell),
                    false => HeroCommand::MoveTo(cell),
                }
            })
        };
        command
            .into_iter()
            .for_each(|command| commands.push(SceneCommand::Hero(command)));
    }
}
