//! The characters themselves.

mod monsters;
mod people;

use crate::figure::Figure;

/// Each character, with the name of its file.
pub fn everyone() -> [(&'static str, Figure); 6] {
    [
        ("villager", people::villager()),
        ("hero", people::hero()),
        ("goblin", monsters::goblin()),
        ("skeleton", monsters::skeleton()),
        ("wolf", monsters::wolf()),
        ("ogre", monsters::ogre()),
    ]
}
