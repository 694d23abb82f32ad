//! Sections, tables and groups that no layout lists.

versions {
    1
    2
}

hook zlib: packing

table names of string sorted

file Archive {
    magic u16 = 0xfeff either order
    version u8
    directory[u8] {
        kind u8
        flags u16
        offset u16
        size u16

        flag zipped = 0
        flag spare = 1 groups

        packing zlib if zipped {
            unpacked uleb64
            packed uleb64
        }
    }
}

section head = 1 {
    flag first = 4
    flag second = 5
    flag third = 6
    title: cstring
    all: u8 if first and second and third and legacy.marked and big_endian
}

section names = 2 {
    names: list[u8] of cstring
}

section items = 3 since 2 {
    items: stream of Item
}

section offsets = 4 since 2 {
    index[u8] of items.items by name {
        key u8
        offset u16
    }
}

section legacy = 5 until 1 {
    flag marked = 4
    value: u8
}

record Item {
    name: ref names
    kind: u8
    other: ref names if kind == 77 and head.third
}

layout minimal {
    directory head
}
