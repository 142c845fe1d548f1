//! Names last as long as the process, so the test that uses them up has a process of its own.

use bevy_throng::mob::{Mob, Species, SpeciesAppExt, SpeciesList};
use throng_tests::Sim;

#[test]
fn a_name_past_the_limit_is_refused_and_the_others_stay_apart() {
    for name in (1..=65_535).map(|number| number.to_string()) {
        assert_eq!(Mob::new(&name).species(), name);
    }
    let mut sim = Sim::open(4);
    let mut add = |name| {
        let list = SpeciesList::new([Species::new(name)]);
        sim.app
            .add_species(list)
            .map(drop)
            .map_err(|error| error.cause)
    };
    assert_eq!(add("65535"), Ok(()));
    assert!(
        add("wolf")
            .unwrap_err()
            .starts_with("`wolf` is one name too many")
    );
    assert_eq!(Mob::new("wolf").species(), "");
}
