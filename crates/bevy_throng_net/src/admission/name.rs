//! Players' names, of which no two may differ only by what cannot be seen.

use super::TokenError;
use bevy_ecs::prelude::*;
use std::collections::BTreeSet;
use unicode_normalization::UnicodeNormalization;

/// The name as it looks: with single spaces between its words and none around them, without invisible
/// characters, and with its accents composed (NFC). A server admits only a name that this leaves as it is,
/// so a login service should apply it when an account is made.
///
/// ```
/// assert_eq!(bevy_throng_net::plain_name(" Ada\u{a0} Love\u{200b}lace"), "Ada Lovelace");
/// ```
pub fn plain_name(name: &str) -> String {
    let visible = String::from_iter(name.chars().filter(|&one| !is_invisible(one)).nfc());
    let words = visible.split(is_blank).filter(|word| !word.is_empty());
    Vec::from_iter(words).join(" ")
}

/// With the empty Braille pattern and the null notehead, which are drawn as spaces.
fn is_blank(one: char) -> bool {
    one.is_whitespace() || matches!(one, '\u{2800}' | '\u{1d159}')
}

/// Unicode's `Default_Ignorable_Code_Point`, and the marks of annotations and objects.
fn is_invisible(one: char) -> bool {
    let is_ignorable = matches!(
        u32::from(one),
        0xad | 0x34f
            | 0x61c
            | 0x115f..=0x1160
            | 0x17b4..=0x17b5
            | 0x180b..=0x180f
            | 0x200b..=0x200f
            | 0x202a..=0x202e
            | 0x2060..=0x206f
            | 0x3164
            | 0xfe00..=0xfe0f
            | 0xfeff
            | 0xffa0
            | 0xfff0..=0xfffc
            | 0x1_bca0..=0x1_bca3
            | 0x1_d173..=0x1_d17a
            | 0xe_0000..=0xe_0fff
    );
    is_ignorable || (one.is_control() && !one.is_whitespace())
}

pub(super) fn check_length(name: &str) -> Result<&str, TokenError> {
    let is_valid = (1..=64).contains(&name.len()) && !name.contains(char::is_control);
    is_valid.then_some(name).ok_or(TokenError::Name)
}

/// Insert it on a server whose storage may hold players with names that are not [plain](plain_name).
/// They are admitted under exactly those names, and no new player gets a name that looks the same.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredNames {
    odd: BTreeSet<String>,
    /// The plain forms of those, where no player has them.
    taken: BTreeSet<String>,
}

impl StoredNames {
    /// From the names of all stored players. It keeps only the few that matter.
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        let (plain, odd): (BTreeSet<_>, _) = names.partition(|name| plain_name(name) == *name);
        let looks = odd.iter().map(|name| plain_name(name));
        Self {
            taken: looks.filter(|look| !plain.contains(look)).collect(),
            odd,
        }
    }

    /// Whether a player could be admitted under this name.
    pub fn check(&self, name: &str) -> Result<(), TokenError> {
        check_length(name)?;
        if self.taken.contains(name) {
            Err(TokenError::NameTaken)
        } else if self.odd.contains(name) || plain_name(name) == name {
            Ok(())
        } else {
            Err(TokenError::HiddenCharacters)
        }
    }
}
