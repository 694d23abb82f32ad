//! Typed indexes into the lists of the IR.

use serde::{Deserialize, Serialize};

macro_rules! define_ids {
    ($($(#[$doc:meta])* $id:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub usize);
    )*};
}

define_ids! {
    /// An index into [`Spec::switches`](crate::ir::Spec::switches).
    SwitchId,
    /// An index into [`Spec::hooks`](crate::ir::Spec::hooks).
    HookId,
    /// An index into [`Spec::tables`](crate::ir::Spec::tables).
    TableId,
    /// An index into [`Spec::types`](crate::ir::Spec::types).
    TypeId,
    /// An index into [`Spec::forms`](crate::ir::Spec::forms).
    FormId,
    /// An index into [`Spec::sections`](crate::ir::Spec::sections).
    SectionId,
    /// An index into the fields of the type or container that owns a plan.
    FieldId,
}
