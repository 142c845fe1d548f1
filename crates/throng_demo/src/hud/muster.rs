//! The show of solid crowds: two halves of a crowd push through each other, and form up.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_scenes::{SceneCommand, SceneCommands};

/// Those so near the middle of the map take part.
const RANGE: u16 = 26;
/// How far beyond the middle each half stands in the end.
const REACH: i32 = 14;

/// The show begins once the new scene has its agents.
#[derive(Resource)]
pub(super) struct Muster;

pub(super) fn begin(
    agents: Agents,
    zones: Res<Zones>,
    mut orders: ResMut<SceneCommands>,
    mut commands: Commands,
) {
    let Some(size) = zones.iter().next().map(|(_, grid)| grid.size()) else {
        return;
    };
    let middle = Cell::new(size.width() / 2, size.height() / 2);
    for (is_left, offset) in [(true, REACH), (false, -REACH)] {
        let near = agents
            .iter()
            .filter(|agent| agent.cell.distance(middle) <= RANGE);
        let half = near
            .filter(|agent| (agent.cell.x < middle.x) == is_left)
            .map(|agent| agent.id);
        orders.push(SceneCommand::FormUp(
            half.collect(),
            middle.offset(offset, 0).unwrap_or(middle),
            Formation::Box,
        ));
    }
    commands.remove_resource::<Muster>();
}
