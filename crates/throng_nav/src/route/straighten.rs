//! Reordering a route's steps so that it keeps near the straight line, at the same cost.

use super::{LINE, Route, RouteStep, line::Line};
use crate::{ClassView, Direction, Directions, Maps, MoveClass, Spot};
use smallvec::SmallVec;

/// Up to this many steps are written out, which keeps a short route in its inline bytes.
const WRITTEN_OUT: u8 = 12;
/// The most steps by which a line bows.
const DEEPEST_BOW: u32 = 6;

#[derive(Clone, Copy)]
struct Run {
    from: Spot,
    step: RouteStep,
    count: u16,
}

enum Piece {
    Run(Run),
    Line(Line),
}

type Pieces = SmallVec<[Piece; 16]>;

impl Route {
    /// Replaces each stretch in two neighbouring directions, such as a diagonal leg and a straight
    /// one, by the same steps evenly mixed, where that is legal and costs no more.
    ///
    /// `bow` bends a long stretch to one side or the other, by up to a few cells: give each of a
    /// crowd another number, and they spread over the equally short routes.
    pub fn straighten(&mut self, maps: &impl Maps, class: MoveClass, from: Spot, bow: i8) {
        let mut runs = SmallVec::<[Run; 16]>::new();
        for (from, step, count) in self.placed_runs(from) {
            match runs.last_mut() {
                Some(last) if last.step == step && matches!(step, RouteStep::Walk(_)) => {
                    last.count = last.count.saturating_add(count.into());
                }
                _ => runs.push(Run {
                    from,
                    step,
                    count: count.into(),
                }),
            }
        }
        let (mut pieces, mut rest) = (Pieces::new(), &runs[..]);
        while let Some(first) = rest.first() {
            let Some(view) = maps.grid(first.from.map).and_then(|grid| grid.view(class)) else {
                return;
            };
            let (stretch, others) = rest.split_at(stretch_length(view, rest));
            mix(view, stretch, bow, &mut pieces);
            rest = others;
        }
        self.clear();
        for piece in pieces.into_iter().rev() {
            match piece {
                Piece::Run(run) => self.prepend(run.step, run.count),
                Piece::Line(line) if line.steps > WRITTEN_OUT => {
                    self.bytes.extend(line.to_bytes().into_iter().chain([LINE]));
                }
                Piece::Line(line) => {
                    let steps = SmallVec::<[Direction; 16]>::from_iter(line).into_iter();
                    steps
                        .rev()
                        .for_each(|way| self.prepend(RouteStep::Walk(way), 1));
                }
            }
        }
    }
}

fn directions(runs: &[Run]) -> Option<[Direction; 2]> {
    match (runs.first()?.step, runs.get(1)?.step) {
        (RouteStep::Walk(first), RouteStep::Walk(second)) => Some([first, second]),
        _ => None,
    }
}

/// How many runs from the first on go in two directions that are neighbours.
fn stretch_length(view: ClassView, runs: &[Run]) -> usize {
    let turn = 1 + u8::from(view.layer.directions == Directions::Four);
    let pair = directions(runs).filter(|&[a, b]| a.turned(turn) == b || b.turned(turn) == a);
    pair.map_or(1, |pair| {
        let steps = pair.map(RouteStep::Walk);
        runs.iter()
            .take_while(|run| steps.contains(&run.step))
            .count()
    })
}

fn mix(view: ClassView, runs: &[Run], bow: i8, pieces: &mut Pieces) {
    let Some(pair) = directions(runs) else {
        return pieces.extend(runs.iter().copied().map(Piece::Run));
    };
    let count = |direction| -> u32 {
        let own = runs
            .iter()
            .filter(|run| run.step == RouteStep::Walk(direction));
        own.map(|run| u32::from(run.count)).sum()
    };
    let (counts, known) = (pair.map(count), pieces.len());
    let depth = (counts[0].min(counts[1]) / 3).min(DEEPEST_BOW) as i32 * i32::from(bow) / 100;
    let old = view
        .uniform_cost()
        .is_none()
        .then(|| cost(view, runs[0].from, runs.iter().flat_map(walk)));
    for depth in [depth, 0].into_iter().take(1 + usize::from(depth != 0)) {
        let early = [counts[0] / 2, counts[1] / 2];
        let early = [
            early[0].saturating_add_signed(depth),
            early[1].saturating_add_signed(-depth),
        ];
        let halves = match depth {
            0 => [counts, [0, 0]],
            _ => [early, [counts[0] - early[0], counts[1] - early[1]]],
        };
        halves
            .into_iter()
            .for_each(|half| draw(runs[0].from, pair, half, pieces));
        let steps = pieces[known..].iter().flat_map(|piece| match piece {
            Piece::Run(run) => walk(run).chain(Line::default()),
            Piece::Line(line) => std::iter::repeat_n(pair[0], 0).chain(*line),
        });
        let new = cost(view, runs[0].from, steps);
        if new.is_some() && old.is_none_or(|old| new <= old) {
            return;
        }
        pieces.truncate(known);
    }
    let (early, late) = runs.split_at(runs.len() / 2);
    [early, late]
        .into_iter()
        .for_each(|half| mix(view, half, bow, pieces));
}

/// So many steps in each direction, in as many lines as that takes.
fn draw(from: Spot, pair: [Direction; 2], counts: [u32; 2], pieces: &mut Pieces) {
    let (mut steps, mut seconds) = (counts[0] + counts[1], counts[1]);
    while steps > 0 {
        let length = steps.div_ceil(steps.div_ceil(u8::MAX.into()));
        let own = (seconds * length + steps / 2) / steps;
        pieces.push(match own == length {
            true => Piece::Run(Run {
                from,
                step: RouteStep::Walk(pair[1]),
                count: length as u16,
            }),
            false => Piece::Line(Line::new(pair, length as u8, own as u8)),
        });
        (steps, seconds) = (steps - length, seconds - own);
    }
}

fn walk(run: &Run) -> std::iter::RepeatN<Direction> {
    match run.step {
        RouteStep::Walk(direction) => std::iter::repeat_n(direction, run.count.into()),
        _ => std::iter::repeat_n(Direction::East, 0),
    }
}

/// `None` if a step is illegal.
fn cost(view: ClassView, from: Spot, mut steps: impl Iterator<Item = Direction>) -> Option<u64> {
    let mut at = from.cell;
    steps.try_fold(0, |sum, direction| {
        let is_legal = view.can_step(at, direction);
        at = at.toward(direction, 1);
        is_legal.then(|| sum + u64::from(direction.length() * u32::from(view.open_cost(at).0)))
    })
}
