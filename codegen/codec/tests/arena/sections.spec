hook zlib: packing

table keys of string sorted

file Archive {
    directory[u8] {
        kind u8
        flags u8
        offset u8
        size u8

        flag zipped = 0

        packing zlib if zipped {
            unpacked uleb64
            packed uleb64
        }
    }
}

section keys = 1 {
    keys: list[u8] of cstring
}

section items = 2 {
    items: stream of Item
}

section offsets = 3 {
    index[u8] of items.items by key {
        key u8
        offset u8
    }
}

section header = 4 {
    flag weighted = 4
    title: cstring
}

record Item {
    key: ref keys u8
    weight: u8 if header.weighted
}

layout plain {
    directory keys, offsets, items
}
