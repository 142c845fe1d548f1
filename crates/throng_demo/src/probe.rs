//! What the screen says and what the model holds, for a script that plays the site by clicks.

use crate::stage::Stage;
use bevy::prelude::*;
use bevy_egui::{EguiFullOutput, EguiPostUpdateSet, egui::Shape};
use bevy_throng::{action::Owner, place::Place, prelude::*};
use bevy_throng_debug::ZoneViews;
use serde_json::{Value, json};
use throng_scenes::{Adventurer, Colony, Labour, Marks, Role, Siege, Village};
use wasm_bindgen::prelude::*;

/// How far from the focus cells and agents are listed.
const REACH: u16 = 36;

#[wasm_bindgen(js_namespace = throng)]
extern "C" {
    #[wasm_bindgen(js_name = isAsked)]
    fn is_asked() -> bool;
    fn answer(json: &str);
}

pub(crate) fn plugin(app: &mut App) {
    let report = report
        .run_if(|| is_asked())
        .after(EguiPostUpdateSet::EndPass)
        .before(EguiPostUpdateSet::ProcessOutput);
    app.add_systems(PostUpdate, report);
}

fn report(world: &mut World) -> Result {
    let mut report = world.run_system_cached(scene)?;
    report["labels"] = world.run_system_cached(labels)?;
    if let Some(focus) = world.run_system_cached(focus)? {
        report["cells"] = world.run_system_cached_with(cells, focus)?;
        report["agents"] = world.run_system_cached_with(agents, focus)?;
        report["focus"] = json!([focus.x, focus.y]);
    }
    answer(&report.to_string());
    Ok(())
}

fn labels(outputs: Query<&EguiFullOutput>) -> Value {
    let outputs = outputs.iter().flat_map(|output| &output.0);
    let shapes = outputs.flat_map(|output| &output.shapes);
    Value::from_iter(shapes.filter_map(|clipped| match &clipped.shape {
        Shape::Text(text) => {
            let at = text.visual_bounding_rect().center();
            Some(json!({ "text": text.galley.text(), "at": [at.x, at.y] }))
        }
        _ => None,
    }))
}

fn scene(
    (stage, zones): (Res<Stage>, Res<Zones>),
    (village, siege): (Option<Res<Village>>, Option<Res<Siege>>),
    heroes: Query<&Adventurer>,
) -> Value {
    let hero = stage.hero.and_then(|hero| heroes.get(hero).ok());
    json!({
        "tick": stage.tick,
        "level": stage.level,
        "zone": zones.iter().position(|(zone, _)| Some(zone) == stage.zone),
        "isAlarmed": village.map(|village| village.is_alarmed()),
        "hordeLeft": siege.map(|siege| siege.horde_left()),
        "hasCast": hero.map(|hero| hero.last_spell.is_some()),
    })
}

/// The cell that the scene is played around.
fn focus(
    (stage, views, window): (Res<Stage>, ZoneViews, Single<&Window>),
    (colony, siege): (Option<Res<Colony>>, Option<Res<Siege>>),
    positions: Query<&Position>,
) -> Option<Cell> {
    let hero = stage.hero.and_then(|hero| positions.get(hero).ok());
    let middle = (window.size() / 2.0).to_array().into();
    (hero.map(Position::cell))
        .or_else(|| colony?.camp())
        .or_else(|| Some(siege?.middle()))
        .or_else(|| views.get(stage.zone?)?.cell_at(middle, stage.level))
}

fn cells(
    In(focus): In<Cell>,
    (stage, views, zones): (Res<Stage>, ZoneViews, Res<Zones>),
    (marks, places): (Res<Marks>, Query<&Place>),
) -> Value {
    let shown = stage
        .zone
        .and_then(|zone| views.get(zone).zip(zones.grid(zone)));
    let Some((view, grid)) = shown else {
        return json!([]);
    };
    let cells = Area::around(focus, REACH).cells();
    let cells = cells.filter(|&cell| grid.terrain(cell).is_some());
    Value::from_iter(cells.filter_map(|cell| {
        let at = view.project(view.center(cell))?;
        Some(json!({
            "cell": [cell.x, cell.y],
            "at": [at.x, at.y],
            "isOpen": grid.is_open(MoveClass::WALKER, cell),
            "isRock": Labour::Mine.suits(grid, cell),
            "hasPlace": places.iter().any(|place| place.cell == cell),
            "plan": marks.at(cell).map(|(_, labour)| labour),
        }))
    }))
}

fn agents(
    In(focus): In<Cell>,
    (stage, views, agents): (Res<Stage>, ZoneViews, Agents),
    bodies: Query<(Entity, &Agent, &Position, Option<&Role>)>,
) -> Value {
    let near = bodies.iter().filter(|(_, _, at, _)| {
        Some(at.zone()) == stage.zone && at.cell().distance(focus) <= REACH
    });
    let view = stage.zone.and_then(|zone| views.get(zone));
    Value::from_iter(near.filter_map(|(entity, agent, position, role)| {
        let (view, cell) = (view.as_ref()?, position.cell());
        let at = view.project(view.center(cell))?;
        Some(json!({
            "id": agent.id()?.0,
            "role": role,
            "cell": [cell.x, cell.y],
            "at": [at.x, at.y],
            "hasOrder": agents.intents(entity).any(|intent| intent.owner == Owner::Order),
        }))
    }))
}
