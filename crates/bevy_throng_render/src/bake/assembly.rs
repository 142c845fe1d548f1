//! Puts a character together from its files, matching parts and joints by name.

use std::{borrow::Cow, collections::BTreeSet};

use bevy::{platform::collections::HashMap, prelude::*};

use super::{Miss, choice::words, figure::Figure, limits::BakeError};
use crate::{
    character::{Character, file_name},
    model::{Animation, CharacterModel, Model, NodeTree},
};

/// Those of a character's files that have loaded.
pub(crate) type Loaded = HashMap<AssetId<CharacterModel>, CharacterModel>;

pub(super) struct Assembly<'a> {
    pub character: &'a Character,
    pub body: &'a Model,
    pub others: &'a Loaded,
}

impl<'a> Assembly<'a> {
    /// The parts that are shown, and the props.
    pub fn figure(
        &self,
        misses: &mut Vec<Miss>,
        warnings: &mut Vec<String>,
    ) -> Result<Figure<'a>, BakeError> {
        let tree = &self.body.tree;
        let shown = self.shown_nodes(misses, warnings);
        let mut figure = Figure::new(self.body, |node| shown[node]);
        let names = Names::of(tree);
        for prop in &self.character.props {
            let node = names.find(&prop.joint, false, "").ok_or_else(|| {
                let joints = tree.nodes.iter().filter(|it| !it.name.is_empty());
                BakeError::NoSuchJoint {
                    joint: prop.joint.clone(),
                    joints: joints.map(|it| it.name.clone()).collect(),
                }
            })?;
            let (model, file) = (self.model(&prop.model)?, file_name(&prop.model));
            let empty = model
                .geometry
                .pieces
                .is_empty()
                .then_some("it has no part to draw");
            let own = model.warnings.iter().map(String::as_str).chain(empty);
            warnings.extend(own.map(|warning| format!("its prop {file}: {warning}")));
            figure.hang(model, node, prop.offset.to_matrix());
        }
        if figure.triangles.is_empty() {
            return Err(BakeError::NothingToDraw);
        }
        Ok(figure)
    }

    /// The body's own, and then those of each file of clips, moved to the body's nodes.
    pub fn animations(
        &self,
        warnings: &mut Vec<String>,
    ) -> Result<Cow<'a, [Animation]>, BakeError> {
        let mut animations = Cow::from(&self.body.animations);
        let names = Names::of(&self.body.tree);
        for handle in &self.character.clip_files {
            let (source, file) = (self.model(handle)?, file_name(handle));
            let counterparts = names.counterparts(&source.tree);
            let (mut added, mut lacking) = (source.animations.clone(), BTreeSet::new());
            for animation in &mut added {
                animation.channels.retain_mut(|channel| {
                    let Some(node) = counterparts[channel.node] else {
                        lacking.insert(source.tree.nodes[channel.node].name.as_str());
                        return false;
                    };
                    channel.node = node;
                    true
                });
            }
            if added.iter().all(|it| it.channels.is_empty()) {
                return Err(BakeError::ForeignClips(file));
            }
            if !lacking.is_empty() {
                let lacking = Vec::from_iter(lacking).join(", ");
                warnings.push(format!("{file} moves joints that it lacks: {lacking}"));
            }
            // Mixamo names every animation `mixamo.com`, and the file after what it shows.
            let stem = handle.path().and_then(|it| it.path().file_stem());
            if let ([only], Some(stem)) = (&mut added[..], stem) {
                only.name = format!("{}|{}", stem.display(), only.name);
            }
            animations.to_mut().extend(added);
        }
        Ok(animations)
    }

    fn model(&self, handle: &Handle<CharacterModel>) -> Result<&'a Model, BakeError> {
        let model = self.others.get(&handle.id()).map(|model| &*model.0);
        model.ok_or_else(|| BakeError::NotLoaded(file_name(handle)))
    }

    fn shown_nodes(&self, misses: &mut Vec<Miss>, warnings: &mut Vec<String>) -> Vec<bool> {
        let tree = &self.body.tree;
        let mut shown = vec![true; tree.nodes.len()];
        for (name, show) in &self.character.parts {
            let mut is_meant = vec![false; tree.nodes.len()];
            let named = parts_named(tree, name);
            named.iter().for_each(|&node| is_meant[node] = true);
            for &node in &tree.order {
                is_meant[node] |= tree.nodes[node].parent.is_some_and(|it| is_meant[it]);
                if is_meant[node] {
                    shown[node] = *show;
                }
            }
            if !tree.parts.iter().any(|&part| is_meant[part]) {
                let parts = tree.parts.iter().map(|&it| tree.nodes[it].name.as_str());
                misses.push(Miss::new("part", name, parts.clone()));
                let parts = Vec::from_iter(parts).join(", ");
                warnings.push(format!("it has no part {name:?}; it has: {parts}"));
            }
        }
        shown
    }
}

fn parts_named(tree: &NodeTree, wanted: &str) -> Vec<usize> {
    let parts_where = |matches: &dyn Fn(&str) -> bool| -> Vec<_> {
        let parts = tree.parts.iter().copied();
        parts.filter(|&it| matches(&tree.nodes[it].name)).collect()
    };
    let piece = wanted.to_lowercase();
    let choices = [
        parts_where(&|name| name == wanted),
        parts_where(&|name| name.to_lowercase().contains(&piece)),
        Vec::from_iter(Names::of(tree).find(wanted, false, "")),
    ];
    choices
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or_default()
}

/// A tree's nodes by what exporters leave alike in their names.
struct Names<'a> {
    tree: &'a NodeTree,
    nodes: HashMap<String, Vec<usize>>,
}

impl<'a> Names<'a> {
    fn of(tree: &'a NodeTree) -> Self {
        let mut nodes = HashMap::<_, Vec<_>>::default();
        for (index, node) in tree.nodes.iter().enumerate() {
            nodes.entry(plain(&node.name)).or_default().push(index);
        }
        Self { tree, nodes }
    }

    /// A joint and a mesh often share a name, and so may the tips of two limbs.
    fn find(&self, name: &str, has_mesh: bool, parent: &str) -> Option<usize> {
        let alike = self.nodes.get(&plain(name)).filter(|_| !name.is_empty())?;
        alike.iter().copied().min_by_key(|&index| {
            let node = &self.tree.nodes[index];
            let other_parent = plain(parent_name(self.tree, index)) != plain(parent);
            (node.has_mesh != has_mesh, node.name != name, other_parent)
        })
    }

    /// For each node of another tree, the one of this tree that it stands for.
    fn counterparts(&self, other: &NodeTree) -> Vec<Option<usize>> {
        let nodes = other.nodes.iter().enumerate();
        nodes
            .map(|(at, it)| self.find(&it.name, it.has_mesh, parent_name(other, at)))
            .collect()
    }
}

fn parent_name(tree: &NodeTree, node: usize) -> &str {
    let parent = tree.nodes[node].parent;
    parent.map_or("", |parent| &tree.nodes[parent].name)
}

/// Without a namespace, case or punctuation: `mixamorig1:Left_Hand` is `lefthand`.
fn plain(name: &str) -> String {
    words(name.rsplit([':', '|']).next().unwrap_or(name)).concat()
}
