//! Names that collide with the generated code, the standard library and Rust keywords.

versions {
    1
}

option type

table owned of Option sorted

file Owned {
    magic "O"
    version u8
    skipped: u8
    options: Options
    owned: list[u8] of Option
    read: list[u8] of Result
    value: list[u8] of u16
    if type {
        writer: Text
    }
}

record Options {
    self: u8
}

record Option {
    match: String
}

record String {
    fn: cstring
}

record Result {
    reader: ref owned u8
    box: list[u8] of Result
    blocks[u8] tag u8 size u8 {
        vec = 1 {
            vec: Vec
        }
    }
}

record Vec {
    len: u8
}

record Text {
    entry: Entry
    int: Int
}

record Entry {
    item: u8
}

record Int {
    content: u8
}
