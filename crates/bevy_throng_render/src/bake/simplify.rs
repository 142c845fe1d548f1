//! Makes coarser meshes by collapsing edges, cheapest first by quadric error.
//!
//! A corner only ever moves onto a point that exists, so every level of detail shares one animation
//! texture.

use bevy::{math::DMat4, platform::collections::HashMap, prelude::*};

/// How much more it costs to move an open rim, such as the edge of a cape, than a surface.
const RIM_WEIGHT: f32 = 2.0;

/// A triangle of welded points, and the place of the model's triangle that it came from.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub points: [u32; 3],
    pub source: usize,
}

pub(super) struct Simplifier<'a> {
    pub faces: Vec<Face>,
    points: &'a [Vec3],
    /// For each point, the weighted sum of squared distances to the planes that it stands for.
    quadrics: Vec<DMat4>,
}

impl<'a> Simplifier<'a> {
    pub fn new(points: &'a [Vec3], mut faces: Vec<Face>) -> Self {
        faces.retain(Face::is_whole);
        let mut quadrics = vec![DMat4::ZERO; points.len()];
        let mut uses = HashMap::<_, u32>::default();
        for (a, b) in faces.iter().flat_map(Face::edges) {
            *uses.entry((a.min(b), a.max(b))).or_default() += 1;
        }
        for face in &faces {
            let normal = face.normal(|point| points[point as usize]);
            for (a, b) in face.edges() {
                let (from, to) = (points[a as usize], points[b as usize]);
                quadrics[a as usize] += plane_quadric(from, normal, normal.length());
                if uses[&(a.min(b), a.max(b))] == 1 {
                    let weight = RIM_WEIGHT * from.distance_squared(to);
                    let rim = plane_quadric(from, normal.cross(to - from), weight);
                    quadrics[a as usize] += rim;
                    quadrics[b as usize] += rim;
                }
            }
        }
        Self {
            faces,
            points,
            quadrics,
        }
    }

    /// Collapses edges until at most `target` faces are left, or none can go without a fold.
    pub fn reduce_to(&mut self, target: usize) {
        while self.faces.len() > target {
            // Costs go stale as neighbours collapse, so each round takes only a few.
            let collapses = ((self.faces.len() - target) / 2)
                .min(self.faces.len() / 24)
                .max(1);
            if !self.collapse_cheapest(collapses) {
                break;
            }
        }
    }

    fn collapse_cheapest(&mut self, most: usize) -> bool {
        let mut around = vec![Vec::new(); self.points.len()];
        let mut moves = Vec::new();
        for face in &self.faces {
            for (a, b) in face.edges() {
                around[a as usize].push(*face);
                moves.extend([(self.cost(a, b), a, b), (self.cost(b, a), b, a)]);
            }
        }
        moves.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Moves that wait for a neighbour must not let far dearer ones go first.
        let patience = most * 12;
        let mut moved_to: Vec<u32> = (0..self.points.len() as u32).collect();
        let mut settled = vec![false; self.points.len()];
        let (mut done, mut waiting) = (0, 0);
        for (_, from, to) in moves {
            let faces = &around[from as usize];
            if settled[from as usize] || settled[to as usize] {
                waiting += 1;
            } else if !faces.iter().any(|face| self.would_fold(face, from, to)) {
                moved_to[from as usize] = to;
                let quadric = self.quadrics[from as usize];
                self.quadrics[to as usize] += quadric;
                faces
                    .iter()
                    .flat_map(|face| face.points)
                    .for_each(|it| settled[it as usize] = true);
                done += 1;
            }
            if done == most || waiting == patience {
                break;
            }
        }
        for face in &mut self.faces {
            face.points = face.points.map(|point| moved_to[point as usize]);
        }
        self.faces.retain(Face::is_whole);
        done > 0
    }

    fn cost(&self, from: u32, to: u32) -> f64 {
        let target = self.points[to as usize].as_dvec3().extend(1.0);
        target.dot((self.quadrics[from as usize] + self.quadrics[to as usize]) * target)
    }

    fn would_fold(&self, face: &Face, from: u32, to: u32) -> bool {
        let before = face.normal(|point| self.points[point as usize]);
        let after =
            face.normal(|point| self.points[if point == from { to } else { point } as usize]);
        !face.points.contains(&to) && before.dot(after) < 0.0
    }
}

impl Face {
    fn is_whole(&self) -> bool {
        self.edges().iter().all(|(a, b)| a != b)
    }

    fn edges(&self) -> [(u32, u32); 3] {
        let [a, b, c] = self.points;
        [(a, b), (b, c), (c, a)]
    }

    /// Its length is twice the area.
    pub fn normal(&self, position: impl Fn(u32) -> Vec3) -> Vec3 {
        let [a, b, c] = self.points.map(position);
        (b - a).cross(c - a)
    }
}

fn plane_quadric(point: Vec3, normal: Vec3, weight: f32) -> DMat4 {
    let normal = normal.normalize_or_zero();
    let plane = normal.extend(-normal.dot(point)).as_dvec4();
    let columns = plane.to_array().map(|factor| (plane * factor).to_array());
    DMat4::from_cols_array_2d(&columns) * f64::from(weight)
}
