//! The methods of the generated `LazyFile`, which decodes streams on demand.

use sampleprof_spec::ir::{FieldId, Shape, TableId, TypeId};

use super::context::TargetContext;
use super::names::Scope;

/// A method that iterates over the records of `streams` or, if it has a `key`, looks one up.
pub(crate) struct LazyMethod {
    pub name: String,
    pub record: TypeId,
    pub key: Option<(FieldId, TableId)>,
    pub streams: Vec<String>,
}

impl TargetContext<'_> {
    /// Returns the iteration methods, followed by a lookup method for each index key.
    ///
    /// Streams that are fields of a file or have an index contain the primary records, and share
    /// one method per record type. Any other stream may only annotate those records, so its method
    /// is named after its form.
    pub fn lazy_methods(&self) -> Vec<LazyMethod> {
        let indexes = self.indexes();
        let is_indexed = |stream: &str| {
            (indexes.iter()).any(|(index, class)| class.stream_id(index.stream) == stream)
        };
        let mut methods = Vec::new();
        let files = self.files().map(|file| (file, true));
        for (named, is_file) in files.chain(self.sections().map(|section| (section, false))) {
            for (id, field) in named.container.fields.iter().enumerate() {
                let Shape::Stream(form) = field.shape else {
                    continue;
                };
                let (form, stream) = (&self.spec[form], named.names.class.stream_id(FieldId(id)));
                let name = if is_file || is_indexed(&stream) {
                    &self.spec[form.of].name
                } else {
                    &form.name
                };
                find_or_insert_method(&mut methods, format!("each_{name}"), form.of)
                    .streams
                    .push(stream);
            }
        }
        for (index, _) in &indexes {
            let record = self.spec[index.form].of;
            let ty = &self.spec[record];
            let streams = find_or_insert_method(&mut methods, format!("each_{}", ty.name), record)
                .streams
                .clone();
            let name = format!("{}_by_{}", ty.name, self.spec.index_key_field(index).name);
            let lookup = find_or_insert_method(&mut methods, name, record);
            (lookup.key, lookup.streams) = (Some((index.key, index.table)), streams);
        }
        let mut names = Scope::default();
        for method in &mut methods {
            method.name = names.declare_member(&method.name);
        }
        methods
    }
}

/// Returns the method called `name`, appending it to `methods` if it is missing.
fn find_or_insert_method(
    methods: &mut Vec<LazyMethod>,
    name: String,
    record: TypeId,
) -> &mut LazyMethod {
    let existing = methods.iter().position(|method| method.name == name);
    let index = existing.unwrap_or_else(|| {
        methods.push(LazyMethod { name, record, key: None, streams: Vec::new() });
        methods.len() - 1
    });
    &mut methods[index]
}
