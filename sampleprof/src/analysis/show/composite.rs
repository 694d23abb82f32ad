//! The blocks of composite sections. The generated codec does not expose block tags and sizes, so
//! they are read with the spec interpreter.

use std::collections::HashMap;
use std::io::{self, Write};
use std::rc::Rc;

use sampleprof_codegen::interpret::{self, Event, Interpreter, Value};
use sampleprof_runtime::codec::{Content as _, Name, Section as _};
use serde::Serialize;

use crate::codecs::llvm::{Function, Section, section};
use crate::display::Label;
use crate::error::{Error, Result};
use crate::load::ProfileFile;

/// Expands to the name of `$field`, as it appears in the interpreter's event paths. Compiles only
/// if the generated type has that field.
macro_rules! field_name {
    ($record:ty, $field:ident) => {{
        let _ = std::mem::offset_of!($record, $field);
        stringify!($field)
    }};
}

const FUNCTIONS_FIELD: &str = field_name!(section::Composite, functions);
const INLINEES_FIELD: &str = field_name!(Function, inlinees);
const NAME_FIELD: &str = field_name!(Function, name);
const CONTEXT_FIELD: &str = field_name!(Function, context);

/// One label for each distinct name, which all references to that name share.
type LabelCache = HashMap<Rc<[u8]>, Label>;

/// The blocks of every function and inlinee in the composite sections of a file, in file order.
///
/// ```
/// use sampleprof::{Profile, ProfileFile, WriteOptions, show::BlockTable};
///
/// let (mut bytes, mut options) = (Vec::new(), WriteOptions::default());
/// Profile::from_bytes("main:30:1\n 1: 30\n")?.write_to(&mut bytes, options.set_composite(true))?;
/// let table = BlockTable::new(&ProfileFile::from_bytes("app.afdo", bytes)?)?;
/// assert_eq!(table.functions[0].blocks[0].size, 7);
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize)]
pub struct BlockTable {
    /// The functions; empty if the file has no composite section.
    pub functions: Vec<FunctionBlocks>,
}

/// The blocks of one function or inlinee.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionBlocks {
    /// The function, or the last frame of its context.
    #[serde(flatten)]
    pub label: Label,
    /// Whether it is an inlinee.
    pub nested: bool,
    /// Its blocks.
    pub blocks: Vec<Block>,
}

/// A block, which stores one type of profile data for one function.
#[derive(Clone, Debug, Serialize)]
pub struct Block {
    /// The type tag.
    pub tag: u64,
    /// LLVM's name for the type, or `unknown`.
    pub kind: String,
    /// The size of the payload in bytes.
    pub size: u64,
}

impl BlockTable {
    /// Lists the blocks of `file`. Fails if `file` is corrupt.
    pub fn new(file: &ProfileFile) -> Result<Self> {
        let mut table = Self::default();
        // Read the whole file first, so that a corrupt file produces the same error as in other
        // commands.
        file.read()?;
        if file.extensible().is_none() {
            return Ok(table);
        }
        let spec = sampleprof_spec::compile_shipped("llvm").expect("the shipped spec is valid");
        let mut interpreter = Interpreter::new(&spec.spec);
        interpreter.limits = file.limits();
        let section_name = Section::name(section::Composite::KIND).expect("the kind is declared");
        let mut labels = LabelCache::new();
        let bytes = file.bytes()?;
        let result = interpreter.set_section(section_name).and_then(|()| {
            interpreter.events(bytes, |event| {
                table.record_event(event, &mut labels);
                Ok(())
            })
        });
        match result {
            Ok(()) | Err(interpret::Error::NothingSelected) => Ok(table),
            Err(error) => Err(Error::Interpreter(error).in_file(file.path())),
        }
    }

    /// Writes the table as `llvm-profdata show --show-composite-info-only` does. Fails if writing
    /// to `out` fails.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for function in &self.functions {
            let title = if function.nested { "Nested function" } else { "Function" };
            write!(out, "{title}: ")?;
            out.write_all(&function.label.to_bytes())?;
            writeln!(out, "\n  Profile blocks: {}", function.blocks.len())?;
            for Block { tag, kind, size } in &function.blocks {
                writeln!(out, "  Type: {tag} ({kind}), Payload size: {size}")?;
            }
        }
        Ok(())
    }

    fn record_event(&mut self, event: &Event, labels: &mut LabelCache) {
        let (record, field) = event.path.rsplit_once('.').unwrap_or_default();
        let element = record.rsplit('.').next().unwrap_or_default();
        let (list, _index) = element.split_once('[').unwrap_or_default();
        let nested = list == INLINEES_FIELD;
        if !nested && list != FUNCTIONS_FIELD {
            return;
        }
        let blocks = self.functions.last_mut().map(|function| &mut function.blocks);
        match (field, event.value, blocks) {
            (NAME_FIELD | CONTEXT_FIELD, value, _) => self.functions.push(FunctionBlocks {
                label: find_leaf_label(value, labels).unwrap_or_else(|| Name::Text(b"").into()),
                nested,
                blocks: Vec::new(),
            }),
            ("#tag", &Value::Number(tag), Some(blocks)) => blocks.push(Block {
                tag,
                kind: match event.note {
                    "unknown" => event.note.into(),
                    block_name => block_name.to_uppercase(),
                },
                size: 0,
            }),
            ("#size", &Value::Number(size), Some(blocks)) => {
                blocks.last_mut().expect("a size follows a tag").size = size;
            }
            _ => {}
        }
    }
}

/// The label for a name, or for the last frame of a context.
fn find_leaf_label(value: &Value, labels: &mut LabelCache) -> Option<Label> {
    match value {
        Value::Text(text) => {
            let label = labels.entry(text.clone());
            Some(label.or_insert_with(|| Name::Text(text).into()).clone())
        }
        Value::Hash(hash) => Some(Name::Hash(*hash).into()),
        Value::List(elements) => find_leaf_label(elements.last()?, labels),
        Value::Record(fields) => {
            (fields.iter()).find_map(|(_, field)| find_leaf_label(field, labels))
        }
        _ => None,
    }
}
