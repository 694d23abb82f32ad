//! A directory, with flags, packing, layouts, spans and indexes.

versions {
    1
    2
}

hook zlib: packing
hook md5: digest
hook eytzinger: order

table keys of string sorted

file Archive {
    magic "A"
    version u8
    directory[u8] {
        kind u8
        flags u8
        offset u8
        size u8
        flag zipped = 0
        flag cold = 1 groups
        packing zlib if zipped {
            unpacked uleb64
            packed u8
        }
    }
}

section head = 1 {
    flag wide = 4
    title: cstring
}

section keys = 2 {
    flag searched = 4
    if searched {
        keys: spans[u8] of hash md5 u64 ordered by eytzinger {
            warm: keys
            chilled: keys(cold)
            other: rest
        }
    } else {
        keys: list[u8] of cstring
    }
}

section items = 3 {
    flag linked = 4
    items: stream of Item
}

section places = 4 {
    flag parallel = 4
    if parallel {
        index[span] of items.items by key { offset u8 absent 0xff }
    } else {
        index[u8] of items.items by key {
            key u8
            offset uleb32
        }
    }
}

section remarks = 5 since 2 {
    remarks: list[end] of u8
}

record Item {
    key: ref keys
    if head.wide {
        value: u16
    } else {
        value: u8
    }
    link: list[1] of ref keys if items.linked
}

layout plain {
    directory head, keys, places, items
    bytes head, keys, items, places
}

layout grouped {
    directory head, keys, places, items, places(cold), items(cold)
    bytes head, keys, items, places, items(cold), places(cold)
}
