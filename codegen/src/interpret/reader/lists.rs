//! The reader's primitives for records, lists and streams, with the record filter.

use sampleprof_codec_runtime::hooks::md5;
use sampleprof_spec::ir::{Field, Shape};
use sampleprof_spec::program::{FunctionId, Primitive};

use super::{Reader, Result};
use crate::interpret::machine::{Arguments, Runtime};
use crate::interpret::value::Value;

impl<'a> Reader<'a, '_, '_> {
    pub(super) fn read_record(&mut self, arguments: &Arguments<'a, '_>) -> Result<Value<'a>> {
        self.state.path.push(&arguments.label(0).dump_name);
        let record = self.call_function(arguments.function(1), Value::Empty)?;
        self.state.path.pop();
        Ok(record)
    }

    pub(super) fn read_list(
        &mut self,
        primitive: Primitive,
        arguments: &Arguments<'a, '_>,
    ) -> Result<Value<'a>> {
        let (function, mut elements) = (arguments.function(1), Vec::new());
        let (built_values, emitted_events) = (self.builds_values, self.emits_events);
        self.builds_values |= self.is_referenced_table(arguments);
        self.state.path.push(&arguments.label(0).dump_name);
        let mut index = 0;
        while self.has_element(primitive, arguments.numbers[2], index)? {
            self.state.path.push_element("", index);
            if primitive == Primitive::ReadStream {
                self.emits_events |= self.is_record_selected(function, index);
            }
            let element = self.call_function(function, Value::Empty)?;
            if self.builds_values {
                elements.push(element);
            }
            self.emits_events = emitted_events;
            self.state.path.pop();
            index += 1;
        }
        self.state.path.pop();
        let list = if self.builds_values { Value::List(elements.into()) } else { Value::Empty };
        self.builds_values = built_values;
        Ok(list)
    }

    /// Returns whether the list has the element `index`, given its count or alignment in `bound`.
    /// Checks the length limit, and skips the padding after the last element.
    fn has_element(&mut self, primitive: Primitive, bound: u64, index: u64) -> Result<bool> {
        if primitive == Primitive::ReadList {
            if index == 0 {
                self.with_cursor(|input| input.check_list_length(0, bound))?;
            }
            return Ok(index < bound);
        }
        if self.input.remaining() < bound.max(1) {
            return self.skip_bytes("#padding", self.input.remaining()).map(|()| false);
        }
        self.with_cursor(|input| input.check_list_length(index, 1)).map(|()| true)
    }

    /// Whether the list is a table whose entries are needed to resolve references.
    fn is_referenced_table(&self, arguments: &Arguments<'a, '_>) -> bool {
        let (spec, owner) = (self.config.spec, arguments.frame.id);
        let is_table = |field: &Field| {
            matches!(field.shape, Shape::Table(table) if spec[table].referenced)
                && field.name == arguments.label(0).name
        };
        !matches!(owner, FunctionId::Form(_)) && owner.fields(spec).iter().any(is_table)
    }

    /// Whether the next record matches the record filter. Decodes it without emitting events.
    fn is_record_selected(&mut self, function: FunctionId, index: u64) -> bool {
        let Some(filter) = self.config.record.as_ref().filter(|_| self.is_selected) else {
            return false;
        };
        let number = filter.parse().ok();
        let hashes: Vec<u64> = number.into_iter().chain([md5::digest(filter.as_bytes())]).collect();
        let saved = (self.state.clone(), self.input.window, self.skipped_blocks);
        let window_count = self.outer_windows.len();
        // A record that fails to decode might be the requested one, so it is shown.
        let is_match = self.run_function(function).map_or(true, |record| {
            record.stored.iter().any(|(_, value)| value.contains_name(filter.as_bytes(), &hashes))
        });
        (self.state, self.input.window, self.skipped_blocks) = saved;
        self.outer_windows.truncate(window_count);
        number == Some(index) || is_match
    }
}
