//! LLVM's binary sample profiles, as AutoFDO and CSSPGO use them.
//!
//! A profile stores a sample count for each line of each function. A function contains its inlined
//! callees, to any depth. Three file formats share the same records: extensible binary (LLVM's
//! default), raw binary and the legacy compact binary.

import "llvm/functions.spec"
import "llvm/extensible.spec"
import "llvm/composite.spec"
import "llvm/raw.spec"
import "llvm/legacy.spec"

versions {
    /// Names are stored inline.
    100
    /// Adds the name table.
    101
    /// Moves the head count to the start of a function, and removes it from inlinees.
    102
    /// Adds the summary. LLVM 5 to 22 read only this version.
    103 default
    /// The same encoding as 103. LLVM 23 reads it.
    104
    /// Allows composite sections.
    105
}

/// One zlib stream.
hook zlib: packing
/// The first eight bytes of the string's MD5, as a little-endian integer.
hook md5: digest
/// An implicit binary search tree: the children of index `i` are `2i + 1` and `2i + 2`.
hook eytzinger: order

/// The names of functions, inlinees, call targets and vtables. Strings sort lexicographically as
/// unsigned bytes, and hashes by value.
table names of string sorted since 103

/// The calling contexts that key the functions of a context-sensitive profile. They sort
/// lexicographically by frame.
table contexts of Context sorted

/// The functions of the profiled binary. A listed function without samples is cold rather than new.
table symbols of string sorted
