//! The store of the openings that walkers have yet to look at.

use super::{
    ByDistrict, MapOpening, ShortcutRound, Shortcuts, WalkerCensus,
    record_v1::{OpeningRecord, Record, RoundRecord},
};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Restore, Store},
    tick::Turn,
    zone::Zones,
};
use throng_nav::{Area, Maps};

pub(crate) struct ShortcutStore;

fn records<'a>(openings: impl IntoIterator<Item = &'a MapOpening>) -> Vec<OpeningRecord> {
    let openings = openings.into_iter();
    openings.map(|one| (one.map, one.area, one.gain)).collect()
}

impl Store for ShortcutStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::MOVEMENT.then("shortcuts");
    type Record = Record;

    fn name() -> String {
        "shortcuts".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        // The walkers of a zone or an agent ask again.
        if !capture.is_whole() {
            return Record::default();
        }
        let shortcuts = capture.world.resource::<Shortcuts>();
        let classes = shortcuts.census.classes.iter();
        let member = |&agent| capture.member(agent).unwrap_or_default();
        Record {
            classes: classes
                .map(|class| (class.with_side(1), class.side()))
                .collect(),
            walkers: shortcuts.census.walkers,
            counted_until: shortcuts.census.until,
            small_gains: records(shortcuts.small_gains.values()),
            rounds: shortcuts.rounds.each_ref().map(|round| RoundRecord {
                coming: records(round.coming.values()),
                openings: records(&round.openings),
                slices: round.slices,
                slices_left: round.slices_left,
                walkers: round.walkers.iter().map(member).collect(),
                debt: round.debt,
            }),
        }
    }

    fn prepare(record: Record, _: &Incoming) -> Result<Apply, LoadError> {
        let is_sound = (record.rounds.iter()).all(|round| round.slices_left <= round.slices);
        LoadError::unless(is_sound, "a look for shortcuts is past its end")?;
        Ok(Box::new(|restore| {
            if restore.is_whole() {
                apply(restore, record);
            }
        }))
    }
}

fn apply(restore: &mut Restore, record: Record) {
    let atlas = restore.world.resource::<Zones>().atlas();
    let openings = |records: Vec<OpeningRecord>| {
        records.into_iter().filter_map(|(map, area, gain)| {
            let area = atlas
                .grid(map)?
                .size()
                .clip(Area::new(area.min, area.max))?;
            Some(MapOpening { map, area, gain })
        })
    };
    let by_district =
        |records| ByDistrict::from_iter(openings(records).map(|one| (one.district(), one)));
    let classes = record.classes.into_iter();
    let shortcuts = Shortcuts {
        census: WalkerCensus {
            classes: classes.map(|(class, side)| class.with_side(side)).collect(),
            walkers: record.walkers,
            until: record.counted_until,
        },
        small_gains: by_district(record.small_gains),
        rounds: record.rounds.map(|saved| ShortcutRound {
            coming: by_district(saved.coming),
            openings: openings(saved.openings).collect(),
            slices: saved.slices,
            slices_left: saved.slices_left,
            walkers: saved
                .walkers
                .into_iter()
                .map(|one| restore.entity(one))
                .collect(),
            debt: saved.debt,
        }),
    };
    restore.world.insert_resource(shortcuts);
}
