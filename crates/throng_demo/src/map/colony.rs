//! What lies about in the colony, and what is carried. It changes all the time, so it is drawn only
//! around the middle of the view.

use super::{
    goods,
    shapes::{Paint, Shapes},
    surface::{Surface::Plain, Surface::Soil, Surfaces},
};
use crate::{FrameSystems, camera::Rig, light::Lamp};
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_throng::{
    job::{Items, Storage, Stow},
    pose::cell_center,
    prelude::*,
    spatial::Nearby,
};
use throng_scenes::{Colony, Marks};

const LONGEST_RANGE: f32 = 90.0;

pub(super) fn plugin(app: &mut App) {
    let systems = (ground, loads).chain().run_if(resource_exists::<Colony>);
    app.add_systems(Update, systems.in_set(FrameSystems::Scenery));
}

/// Meshes that replace those of its last use.
#[derive(SystemParam)]
struct Easel<'w, 's> {
    commands: Commands<'w, 's>,
    meshes: ResMut<'w, Assets<Mesh>>,
    surfaces: Res<'w, Surfaces>,
    shown: Local<'s, Vec<Entity>>,
    lamps: Local<'s, (Option<Entity>, Vec<Vec3>, Vec<Entity>)>,
}

impl Easel<'_, '_> {
    fn show(&mut self, zone: Entity, mut shapes: Shapes) {
        let (lit_zone, lit, lamps) = &mut *self.lamps;
        if lit_zone.replace(zone) != Some(zone) || *lit != shapes.lamps {
            lamps
                .drain(..)
                .for_each(|old| self.commands.entity(old).try_despawn());
            *lit = std::mem::take(&mut shapes.lamps);
            lamps.extend(lit.iter().map(|&at| {
                self.commands
                    .spawn((Lamp, Transform::from_translation(at), ChildOf(zone)))
                    .id()
            }));
        }
        self.shown
            .drain(..)
            .for_each(|old| self.commands.entity(old).try_despawn());
        for (surface, mesh) in shapes.into_meshes() {
            let parts = (
                Mesh3d(self.meshes.add(mesh)),
                self.surfaces.material(surface),
                ChildOf(zone),
            );
            self.shown.push(self.commands.spawn(parts).id());
        }
    }
}

fn in_view(rig: &Rig) -> Area {
    Area::around(
        Cell::new(rig.focus.x as u16, rig.focus.z as u16),
        rig.distance.clamp(16.0, LONGEST_RANGE) as u16,
    )
}

fn ground(
    mut easel: Easel,
    mut drawn: Local<Option<(Entity, u32, Area)>>,
    (colony, marks, items): (Res<Colony>, Res<Marks>, Res<Items>),
    (rig, clock): (Res<Rig>, Res<TickClock>),
    storages: Query<&Storage>,
) {
    let wanted @ (zone, _, area) = (colony.zone(), clock.tick(), in_view(&rig));
    if drawn.replace(wanted) == Some(wanted) {
        return;
    }
    let mut shapes = Shapes::default();
    for Area { min, max } in storages
        .iter()
        .map(Storage::area)
        .filter(|own| own.intersection(area).is_some())
    {
        let [near, far] = [min, max].map(|cell| cell_center(cell, 0.0));
        let (middle, size) = (near.midpoint(far), (far - near).xz() + 1.0);
        shapes.block(Paint(Soil, 0xcdb684), middle, size.extend(0.02).xzy());
        goods::frame(&mut shapes, Paint(Plain, 0x8a5e3a), middle, size, 0.08);
    }
    for cell in area.cells() {
        let (foot, mark) = (cell_center(cell, 0.0), marks.at(cell));
        mark.inspect(|&(_, labour)| goods::mark(&mut shapes, cell, labour));
        let brought = mark
            .into_iter()
            .flat_map(|(job, _)| items.at(Stow::In(job)));
        for stack in items.at(Stow::Cell(zone, cell)).iter().chain(brought) {
            goods::stack(&mut shapes, foot + Vec3::Y * 0.03, stack, 1.0);
        }
    }
    easel.show(zone, shapes);
}

fn loads(
    mut easel: Easel,
    (colony, items, rig): (Res<Colony>, Res<Items>, Res<Rig>),
    nearby: Nearby,
    poses: Query<&Pose>,
) {
    let mut shapes = Shapes::default();
    for carrier in nearby.in_area(colony.zone(), in_view(&rig)) {
        for (stack, pose) in items
            .at(Stow::Carried(carrier.entity))
            .iter()
            .zip(poses.get(carrier.entity))
        {
            goods::stack(&mut shapes, pose.translation() + Vec3::Y * 1.3, stack, 0.85);
        }
    }
    easel.show(colony.zone(), shapes);
}
