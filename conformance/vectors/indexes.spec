//! Indexes whose offsets depend on sizes around their stream, or on one table among several.

hook md5: digest
hook eytzinger: order

table aliases of string sorted
table keys of string sorted

record Item {
    key: ref keys
}

group Offsets {
    index[u8] of items by key {
        key u8
        offset u8 from file
    }
}

file Fixed {
    magic "F"
    keys: list[u8] of cstring
    sized[u16] {
        sized[u8] { items: stream of Item }
        ..Offsets
    }
}

file Varying {
    magic "V"
    keys: list[u8] of cstring
    sized[uleb32] {
        sized[uleb32] { items: stream of Item }
    }
    ..Offsets
}

file Enclosed {
    magic "E"
    keys: list[u8] of cstring
    sized[uleb32] {
        sized[uleb32] {
            filler: bytes[u8]
            sized[u8] { items: stream of Item }
            index[u8] of items by key {
                key u8
                offset uleb32 from file
            }
        }
    }
}

file Spanned {
    magic "S"
    directory[u8] {
        kind u8
        offset u8
        size u8
    }
}

section tables = 1 {
    aliases: spans[u8] of hash md5 u64 ordered by eytzinger { all: rest }
    keys: spans[u8] of hash md5 u64 ordered by eytzinger {
        listed: keys
        other: rest
    }
}

section items = 2 {
    items: stream of Item
}

section places = 3 {
    index[span] of items.items by key { offset u8 absent 0xff }
}

layout plain {
    directory tables, items, places
}
