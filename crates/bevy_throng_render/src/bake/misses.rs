//! Names that a game has typed and that a character's files do not have.

use bevy_throng::{NameKind, UnknownNames};

/// One such name, with those that it could have meant.
pub(crate) struct Miss {
    what: &'static str,
    name: String,
    known: Vec<String>,
}

impl Miss {
    pub(crate) fn new<'a>(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let (name, known) = (name.into(), known.into_iter().map(Into::into).collect());
        Self { what, name, known }
    }

    pub(crate) fn report(&self, file: &str, names: &mut UnknownNames) {
        let kind = NameKind::new(self.what).within(file.to_owned());
        names.set_known(&kind, self.known.iter().map(String::as_str));
        names.mention(&kind, &self.name);
    }
}
