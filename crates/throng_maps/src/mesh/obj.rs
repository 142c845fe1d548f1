//! Wavefront OBJ: its vertices and faces, and the names of objects, groups and materials.

use super::{LevelMesh, cross};
use crate::FileError;
use std::collections::HashMap;
use throng_text::excerpt;

/// A face with more corners is cut into a fan, since cutting ears takes the square of their number.
const MOST_EAR_CORNERS: usize = 1_024;
/// What the format has besides, and a level does not need.
const OTHER_KEYWORDS: &str = "vt vn vp s l p mtllib maplib usemap mg lod bevel c_interp d_interp \
    shadow_obj trace_obj cstype deg bmat step curv curv2 surf parm trim hole scrv sp end con ctech stech";

#[derive(Default)]
struct Reader {
    vertices: Vec<[f64; 3]>,
    /// The material, the group and the object.
    names: [String; 3],
    meshes: Vec<LevelMesh>,
    /// Where the last mesh has each vertex.
    places: HashMap<usize, u32>,
    is_renamed: bool,
}

pub(crate) fn parse(text: &str) -> Result<Vec<LevelMesh>, FileError> {
    let (mut reader, mut continued) = (Reader::default(), String::new());
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or_default().trim();
        let goes_on = line.strip_suffix('\\');
        continued.push_str(goes_on.unwrap_or(line));
        continued.push(' ');
        if goes_on.is_none() {
            let read = reader.read(&continued);
            read.map_err(|cause| FileError::new(cause).at_line(number))?;
            continued.clear();
        }
    }
    reader.read(&continued).map_err(FileError::new)?;
    Ok(reader.meshes)
}

impl Reader {
    fn read(&mut self, line: &str) -> Result<(), String> {
        let line = line.trim();
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let mut rename = |which: usize| {
            (self.names[which], self.is_renamed) = (rest.trim().into(), true);
            Ok(())
        };
        match keyword {
            "usemtl" => rename(0),
            "g" => rename(1),
            "o" => rename(2),
            "v" => self.vertex(rest),
            "f" | "fo" => self.face(rest),
            _ if line.is_empty() || OTHER_KEYWORDS.split(' ').any(|known| known == keyword) => {
                Ok(())
            }
            _ => Err(format!(
                "`{}` is no keyword of an OBJ file",
                excerpt(keyword)
            )),
        }
    }

    fn vertex(&mut self, numbers: &str) -> Result<(), String> {
        let (mut words, mut point) = (numbers.split_whitespace(), [0.0; 3]);
        for along in &mut point {
            let word = words.next().ok_or("a vertex needs three numbers")?;
            let number = word.parse().ok().filter(|number: &f64| number.is_finite());
            *along = number.ok_or_else(|| {
                format!(
                    "`{}` is no finite number with a decimal point",
                    excerpt(word)
                )
            })?;
        }
        self.vertices.push(point);
        Ok(())
    }

    fn face(&mut self, corners: &str) -> Result<(), String> {
        if std::mem::take(&mut self.is_renamed) || self.meshes.is_empty() {
            let names = self.names.iter().filter(|name| !name.is_empty());
            self.meshes.push(LevelMesh {
                names: names.cloned().collect(),
                ..LevelMesh::default()
            });
            self.places = HashMap::new();
        }
        let (last, count) = (self.meshes.len() - 1, self.vertices.len());
        let mesh = &mut self.meshes[last];
        let corners = corners.split_whitespace().map(|word| {
            let number = word.split('/').next().and_then(|first| first.parse().ok());
            let index = number.and_then(|number: isize| match number < 0 {
                true => count.checked_add_signed(number),
                false => number.unsigned_abs().checked_sub(1),
            });
            let index = index.filter(|&index| index < count).ok_or_else(|| {
                format!("`{}` is none of the {count} vertices so far", excerpt(word))
            })?;
            Ok(*self.places.entry(index).or_insert_with(|| {
                mesh.positions.push(self.vertices[index]);
                mesh.positions.len() as u32 - 1
            }))
        });
        let corners = corners.collect::<Result<Vec<_>, String>>()?;
        if corners.len() < 3 {
            return Err("a face needs three corners".into());
        }
        triangulate(corners, mesh);
        Ok(())
    }
}

/// Cuts off ears, so that a face in the shape of an L does not cover its inner corner.
fn triangulate(mut corners: Vec<u32>, mesh: &mut LevelMesh) {
    let positions = &mesh.positions;
    let normal = |[a, b, c]: [u32; 3]| {
        let edge =
            |to: u32| [0, 1, 2].map(|n| positions[to as usize][n] - positions[a as usize][n]);
        cross(edge(b), edge(c))
    };
    let fan = |corners: &[u32]| {
        Vec::from_iter(
            (2..corners.len()).map(|last| [corners[0], corners[last - 1], corners[last]]),
        )
    };
    let add = |sum: [f64; 3], part: [f64; 3]| [0, 1, 2].map(|n| sum[n] + part[n]);
    let up = fan(&corners).into_iter().map(normal).fold([0.0; 3], add);
    let turn = |triangle| (normal(triangle).iter().zip(up)).fold(0.0, |sum, (a, b)| sum + a * b);
    let (mut at, mut misses) = (0, 0);
    while (4..=MOST_EAR_CORNERS).contains(&corners.len()) && misses < corners.len() {
        let ear @ [a, b, c] = [0, 1, 2].map(|onward| corners[(at + onward) % corners.len()]);
        let is_inside = |&other: &u32| {
            let sides = [[a, b, other], [b, c, other], [c, a, other]];
            !ear.contains(&other) && sides.into_iter().all(|side| turn(side) >= 0.0)
        };
        if turn(ear) > 0.0 && !corners.iter().any(is_inside) {
            mesh.triangles.push(ear);
            corners.remove((at + 1) % corners.len());
            misses = 0;
        } else {
            (at, misses) = (at + 1, misses + 1);
        }
    }
    mesh.triangles.extend(fan(&corners));
}
