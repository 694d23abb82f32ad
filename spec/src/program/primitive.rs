//! The operations that a runtime implements.

macro_rules! define_primitives {
    ($($(#[$doc:meta])* $variant:ident $can_fail:literal,)*) => {
        /// A method of the runtime's reader or writer.
        ///
        /// Each variant documents its parameters. Parameters without a type are numbers, except
        /// that `label`, `int`, `switch`, `table`, `hook`, `function` and `stream` are the
        /// [`Expr`](super::Expr) of that name. An error has the current section, the current path
        /// followed by `label` and, in a reader, the offset of the value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Primitive {
            $($(#[$doc])* $variant,)*
        }

        impl Primitive {
            /// Returns whether the primitive can fail.
            pub fn can_fail(self) -> bool {
                match self {
                    $(Self::$variant => $can_fail,)*
                }
            }
        }
    };
}

define_primitives! {
    // Readers and writers.

    /// `() -> number`: the position in the file, the unpacked section or the current buffer.
    GetOffset false,
    /// `(alignment)`: skips or writes padding, relative to the start of the window.
    AlignTo true,
    /// `(switch) -> bool`.
    IsEnabled false,
    /// `(switch, enabled: bool)`.
    SetSwitch false,
    /// `() -> bool`.
    IsBigEndian false,
    /// `(versions: numbers) -> bool`: whether the file's version is one of `versions`.
    VersionIn false,
    /// `()`: increments the depth, or fails with `too_deep` at the limit.
    EnterRecord true,
    /// `()`: decrements the depth.
    LeaveRecord false,
    /// `(label, index)`: appends `label[index]` to the path.
    EnterElement false,
    /// `()`: undoes `EnterElement`.
    LeaveElement false,
    /// `(label, count)`: fails with `too_large` if `count` exceeds the limit for lists. In a
    /// reader, a count above the number of remaining bytes passes, and fails later as truncation.
    CheckCount true,
    /// `() -> number`: the maximum number of directory entries.
    GetSectionLimit false,
    /// `() -> number`: the maximum total size of the unpacked sections.
    GetUnpackedLimit false,
    /// `(name: text, index, group, ordinal)`, and in a reader also `(offset, size)`: makes a
    /// section current. A reader enters a window of the file, or fails with `truncated`; `offset`
    /// is ignored if `size` is 0. A writer starts an empty buffer, and for each table activates the
    /// latest occurrence in the file's fields or in a section before `index`.
    EnterSection true,
    /// `()`: restores the switches, and the window or buffer, from before `EnterSection`. A reader
    /// first fails with `left_over` unless the section is consumed. A writer keeps the section's
    /// buffer for `AppendSection`.
    LeaveSection true,
    /// `() -> number`: the group of the current section, or 0.
    GetGroup false,
    /// `(table, group) -> number`: the index of the first entry of that span of the active table.
    GetSpanStart false,
    /// `(table, group) -> number`: the length of that span, or 0 if there is none.
    GetSpanLength false,

    // Readers.

    /// `(label, kind, message: text, offset)`: fails.
    FailAt true,
    /// `() -> number`: the number of unread bytes in the window.
    GetRemaining false,
    /// `() -> bool`: whether streams are decoded on demand.
    IsLazy false,
    /// `(magic: bytes, swapped: bytes)`: reads `magic` or, if the input differs from `magic` and
    /// `swapped` is not empty, reads `swapped` and selects big endian.
    ReadMagic true,
    /// `(int, accepted: numbers)`: reads and sets the version.
    ReadVersion true,
    /// `(label, int, expected)`.
    ReadConstant true,
    /// `(label, int) -> number`.
    ReadUint true,
    /// `(label, int, minimum, maximum) -> number`.
    ReadUintInRange true,
    /// `(int, offset, size) -> number`: the integer at the start of that range of the file, or 0
    /// if it is invalid. The range is in bounds.
    PeekUint false,
    /// `(label) -> string`: reads a NUL-terminated string.
    ReadCstring true,
    /// `(label, size) -> string`.
    ReadString true,
    /// `(label, size) -> bytes`.
    ReadBytes true,
    /// `(label, int) -> entry`: reads a hash.
    ReadHash true,
    /// `(label, table, int) -> entry`: reads an index into the active table.
    ReadRef true,
    /// `(label, table, int) -> number`: like `ReadRef`, but returns the index.
    ReadKey true,
    /// `(label, function) -> record`.
    ReadRecord true,
    /// `(label, function, count) -> list`: checks `count` as `CheckCount` does, and reads elements.
    ReadList true,
    /// `(label, function, alignment) -> list`: reads elements until fewer than `alignment` bytes
    /// remain, and skips those bytes.
    ReadListToEnd true,
    /// `(label, function, stream) -> list`: reads records to the end of the window. A lazy reader
    /// saves its state under `stream`, the group and the ordinal, skips the records, and returns an
    /// empty list.
    ReadStream true,
    /// `(size)`: limits reading to the next `size` bytes.
    EnterWindow true,
    /// `()`: undoes `EnterWindow`, or fails with `left_over` unless the window is consumed.
    LeaveWindow true,
    /// `()`: skips the rest of the window.
    SkipRest false,
    /// `()`: skips the rest of the window, and counts one unknown block.
    SkipBlock false,
    /// `(hook, packed_size, unpacked_size)`: reads the rest of the section, which must have
    /// `packed_size` bytes, and continues in the unpacked bytes at offset 0.
    UnpackSection true,
    /// `(table, digest: hook, entries: list)`: makes `entries` the active table, with no spans.
    RegisterTable false,
    /// `(table, group, start, length)`: defines a span of the active table.
    RegisterSpan false,
    /// `(stream, key: text, table, from_file: bool, keys: vector, offsets: vector)`: gives a lazy
    /// reader the index of the stream with the current group and ordinal.
    RegisterIndex false,

    // Writers.

    /// `(label, kind, message: text)`: fails.
    Fail true,
    /// `(label, kind, message: text)`: records an error that is reported only if this pass is the
    /// last.
    DeferError false,
    /// `(label, type_name: text, message: text, count)`: fails with `data_loss` or, if loss is
    /// allowed, adds `count` to the loss of the field `label` of that type.
    ReportLoss true,
    /// `(magic: bytes, swapped: bytes)`: writes `swapped` if it is not empty and the file is big
    /// endian. Otherwise writes `magic` and selects little endian.
    WriteMagic false,
    /// `(int, accepted: numbers)`.
    WriteVersion true,
    /// `(label, int, value)`.
    WriteUint true,
    /// `(label, int, minimum, maximum, value)`.
    WriteUintInRange true,
    /// `(label, int, distance, value)`: inserts an integer before the last `distance` bytes.
    InsertUint true,
    /// `(label, int, offset, value)`: overwrites a fixed-width integer.
    PatchUint true,
    /// `(label, value: string)`: fails with `malformed` for a hash or a NUL byte, and with
    /// `too_large` above the limit for strings.
    WriteCstring true,
    /// `(label, value: string) -> number`: returns the size. Fails with `malformed` for a hash.
    WriteString true,
    /// `(label, value: bytes) -> number`: returns the size.
    WriteBytes true,
    /// `(label, digest: hook, int, value: entry)`.
    WriteHash true,
    /// `(label, table, int, value: entry)`: writes the index of the first equal entry of the active
    /// table. Collects a missing entry and writes 0. Fails with `bad_reference` if no table is
    /// active, or if `value` is an unset reference to a record.
    WriteRef true,
    /// `(label, function, value: record)`.
    WriteRecord true,
    /// `(label, function, value: list)`: checks the length as `CheckCount` does, and writes the
    /// elements.
    WriteList true,
    /// `()`: starts a window.
    BeginWindow false,
    /// `() -> number`: ends the window and returns its size.
    EndWindow false,
    /// `()`: starts a dry run, whose bytes, losses and deferred errors are discarded. Dry runs can
    /// nest.
    BeginDryRun false,
    /// `() -> number`: removes the bytes since `BeginDryRun`, and returns their count.
    EndDryRun false,
    /// `(hook) -> number`: replaces the section's buffer by its packed bytes. Returns their count.
    PackSection true,
    /// `(index)`: appends the buffer of that section.
    AppendSection false,
    /// `(table) -> bool`: whether the active table was prepared with hashes.
    HasHashes false,
    /// `(table, digest: hook, order: hook, sorted: bool, refers_to_hashes: bool, groups: numbers,
    /// entries: list) -> number`: creates and arranges the current container's table unless an
    /// earlier pass did, and returns its length. The table has hashes if an entry is a hash or if
    /// `refers_to_hashes` is true. `docs/language.md` defines the arrangement.
    PrepareTable true,
    /// `(label, function, table)`: like `WriteList`, for the entries of the prepared table.
    WriteEntries true,
    /// `(table)`: resolves later references against the prepared table.
    ActivateTable false,
    /// `(table, value: entry) -> number`: saves a possibly unset reference, and returns a handle.
    SaveKey false,
    /// `(label, table, handle) -> number`: looks up a saved key as `WriteRef` does, and assigns it
    /// to the span of the current group, if the table has that span.
    ResolveKey true,
    /// `(id, values: vector)`: saves `values` under `id`, the current group and the ordinal.
    SaveVector false,
    /// `(id) -> vector`: returns the values of the matching `SaveVector`, or an empty vector.
    LoadVector false,
    /// `(values: vector) -> vector`: the indexes of `values`, stably sorted by value.
    SortIndexes false,
    /// `(id) -> number`: predicts the offset that the current position has after all `InsertUint`
    /// calls at or before that position. The prediction is the larger of the current offset and, if
    /// no table has changed since, the final offset in the previous pass.
    PredictOffset false,
}

impl Primitive {
    /// Returns the name of the method, such as `read_uint`.
    pub fn name(self) -> String {
        heck::AsSnakeCase(format!("{self:?}")).to_string()
    }
}
