//! What a file leaves open. A doubt refuses the map only if a cell depends on the answer.

use super::{Basis, Meaning};
use std::collections::{BTreeMap, BTreeSet};

/// Of each kind, in one message.
const MAX_LISTED: usize = 12;
const MAX_DOUBTS_LISTED: usize = 5;

/// Something that may or may not close the cells that it lies on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Doubt {
    /// It is void in a map that states its collisions, since those would include it.
    pub is_slight: bool,
    /// The question, and the settings that answer it.
    pub text: String,
}

impl Doubt {
    pub fn new(text: String) -> Self {
        let is_slight = false;
        Self { is_slight, text }
    }

    pub fn slight_if(self, is_slight: bool) -> Self {
        Self { is_slight, ..self }
    }

    pub fn of_layer(name: &str) -> Self {
        let name = excerpt(name);
        Self::new(format!(
            "the layer `{name}` may be walls: set layer({name:?}, \"wall\") or \
             ignore_layer_name({name:?})"
        ))
    }

    /// `what` is the thing in words, and `name` is how a setting finds it.
    pub fn of_value(what: &str, name: &str) -> Self {
        let name = excerpt(name);
        Self::new(format!(
            "{what} may be a wall: set value({name:?}, \"wall\") or ignore_value({name:?})"
        ))
    }

    pub fn of_property(name: &str, value: &str) -> Self {
        let (name, value) = (excerpt(name), excerpt(value));
        Self::new(format!(
            "the property `{name}` = `{value}` may mark walls: set property({:?}, \"wall\") or \
             ignore_property({name:?})",
            format!("{name}={value}")
        ))
    }

    pub fn of_hidden(layer: &str) -> Self {
        let name = excerpt(layer);
        Self::new(format!(
            "the hidden layer `{name}` would open closed cells: show it, or set \
             layer({name:?}, \"ground\") or ignore_layer({name:?})"
        ))
    }

    pub fn of_picture(layer: &str, why: &str) -> Self {
        let name = excerpt(layer);
        Self::new(format!(
            "the layer `{name}` may be only a picture of walls, as {why}: set \
             layer({name:?}, \"wall\") or ignore_layer_name({name:?})"
        ))
    }
}

/// What has touched each cell of one map, whatever lies on top in the end.
pub(super) struct Traces {
    /// Of one layer after another.
    doubts: Vec<Doubt>,
    known: BTreeMap<Doubt, u16>,
    /// For each cell, 0 or one more than an index in `doubts`.
    doubted: Vec<u16>,
    /// For each cell, 0 or the source that closed it by the name of a layer of walls.
    named: Vec<u16>,
    under_collisions: Vec<bool>,
    states_collisions: bool,
}

impl Traces {
    pub fn new(cells: usize) -> Self {
        Self {
            doubts: Vec::new(),
            known: BTreeMap::new(),
            doubted: vec![0; cells],
            named: vec![0; cells],
            under_collisions: vec![false; cells],
            states_collisions: false,
        }
    }

    /// Doubts past the last number share it, which still refuses the map.
    pub fn number(&mut self, doubt: &Doubt) -> u16 {
        if let Some(&known) = self.known.get(doubt) {
            return known;
        }
        if self.doubts.len() < usize::from(u16::MAX) {
            self.doubts.push(doubt.clone());
            self.known.insert(doubt.clone(), self.doubts.len() as u16);
        }
        self.doubts.len() as u16
    }

    pub fn doubt(&mut self, cell: usize, number: u16) {
        let old = usize::from(self.doubted[cell]).checked_sub(1);
        if old.is_none_or(|old| self.doubts[old].is_slight) {
            self.doubted[cell] = number;
        }
    }

    pub fn close(&mut self, cell: usize, source: u16, basis: Basis) {
        self.states_collisions |= !matches!(basis, Basis::Hint | Basis::WallLayer);
        match basis {
            Basis::CollisionLayer => self.under_collisions[cell] = true,
            Basis::WallLayer | Basis::ObstacleLayer => self.named[cell] = source,
            Basis::Stated | Basis::Flag | Basis::Hint => {}
        }
    }

    /// Adds what is still in doubt, now that it is known which cells are open.
    pub fn report<'a>(
        self,
        is_open: impl Fn(usize) -> bool,
        layer_of: impl Fn(u16) -> &'a str,
        findings: &mut Findings,
    ) {
        let (mut matters, mut named) = (vec![false; self.doubts.len()], BTreeMap::new());
        for (cell, (&doubt, &source)) in self.doubted.iter().zip(&self.named).enumerate() {
            if doubt > 0 && is_open(cell) {
                matters[usize::from(doubt) - 1] = true;
            }
            if source > 0 {
                let (all, covered) = named.entry(source).or_insert((0, 0));
                *all += 1;
                *covered += usize::from(self.under_collisions[cell]);
            }
        }
        for (source, (all, covered)) in named {
            let sums = findings.wall_layers.entry(layer_of(source).into());
            let sums = sums.or_default();
            *sums = (sums.0 + all, sums.1 + covered);
        }
        let doubts = self.doubts.into_iter().zip(matters);
        (findings.doubts).extend(doubts.filter_map(|(doubt, matters)| matters.then_some(doubt)));
        findings.states_collisions |= self.states_collisions;
    }
}

/// What was met while a file was painted.
#[derive(Default)]
pub(crate) struct Findings {
    pub doubts: BTreeSet<Doubt>,
    /// By the name of a layer: the cells that the name closes, and those of them that a layer of
    /// collisions closes too.
    wall_layers: BTreeMap<String, (usize, usize)>,
    states_collisions: bool,
    /// Whether a layer is meant for walls, even if it is empty.
    pub has_wall_layer: bool,
    pub layers: Names,
    pub values: Names,
    pub properties: Names,
}

impl Findings {
    pub fn note_layer(&mut self, name: &str, meaning: Option<&Meaning>) {
        self.layers.add(name);
        self.has_wall_layer |= meaning.is_some_and(|meaning| meaning.is_closed);
    }

    /// The layers of walls over most of which collisions were drawn. What was left out, such as
    /// a doorway or the top of a wall, was left out on purpose.
    pub fn pictures(&self) -> impl Iterator<Item = &String> {
        let layers = self.wall_layers.iter();
        layers.filter_map(|(name, &(all, covered))| {
            (covered < all && covered * 2 > all).then_some(name)
        })
    }

    /// The doubts in words, if there are any.
    pub fn questions(&self) -> Option<String> {
        // Collisions that hardly touch the walls are there in addition to them.
        let layers = self.wall_layers.iter();
        let in_part = layers.filter(|&(_, &(all, covered))| covered < all && covered * 10 > all);
        let in_part = in_part.map(|(name, (all, covered))| {
            let why = format!("a layer of collisions covers {covered} of its {all} cells");
            Doubt::of_picture(name, &why).text
        });
        let doubts = self.doubts.iter();
        let doubts = doubts.filter(|doubt| !(doubt.is_slight && self.states_collisions));
        let mut all: Vec<_> = (in_part.chain(doubts.map(|doubt| doubt.text.clone()))).collect();
        if all.len() > MAX_DOUBTS_LISTED {
            let more = all.split_off(MAX_DOUBTS_LISTED).len();
            all.push(format!("and {more} more"));
        }
        (!all.is_empty()).then(|| all.join("; "))
    }

    /// All that a setting could name.
    pub fn candidates(&self) -> String {
        let kinds = [
            ("layers", &self.layers),
            ("values", &self.values),
            ("properties", &self.properties),
        ];
        let kinds = kinds.iter().filter(|(_, names)| !names.listed.is_empty());
        let lists = kinds.map(|(kind, names)| {
            let more = if names.has_more { " and more" } else { "" };
            format!("; the {kind} are `{}`{more}", names.listed.join("`, `"))
        });
        lists.collect()
    }
}

/// The first few different names.
#[derive(Default)]
pub(crate) struct Names {
    listed: Vec<String>,
    has_more: bool,
}

impl Names {
    pub fn add(&mut self, name: &str) {
        let name = excerpt(name.trim());
        if !name.is_empty() && !self.listed.iter().any(|known| known == name) {
            match self.listed.len() < MAX_LISTED {
                true => self.listed.push(name.into()),
                false => self.has_more = true,
            }
        }
    }
}

/// Long enough for a name to be copied from a message into a setting.
fn excerpt(name: &str) -> &str {
    &name[..name.floor_char_boundary(100)]
}
