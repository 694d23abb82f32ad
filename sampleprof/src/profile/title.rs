//! The title of a top-level function: its name, or its context as in `main:3 @ parse:1.2 @ scan`.

use super::model::Profile;
use crate::display::Label;
use crate::display::primitives::{print_context, print_name};
use crate::storage::Entry;

impl Profile {
    /// Appends the name of `entry` to `output`, or its context as in `main:3 @ parse:1.2 @ scan`.
    /// May panic if `entry` belongs to another profile.
    pub fn print_title(&self, entry: &Entry, output: &mut Vec<u8>) {
        match self.frames(entry) {
            [] => print_name(self.name(entry.name), output),
            frames => print_context(frames, |id| self.name(id), output),
        }
    }

    /// The name or context of `entry`. May panic if `entry` belongs to another profile.
    pub fn label(&self, entry: &Entry) -> Label {
        if self.flags().contexts {
            Label::from_context_id(self.store(), entry.context)
        } else {
            Label::from_name_id(self.store(), entry.name)
        }
    }
}
