//! Indexes that are parallel to the spans of a table, for each location and order of that table.

hook md5: digest
hook eytzinger: order

table keys of string sorted

record Item {
    key: ref keys
}

group HotFirst {
    keys: spans[u8] of hash md5 u64 ordered by eytzinger {
        hot: keys
        cold: keys(cold)
        other: rest
    }
}

group ColdFirst {
    keys: spans[u8] of hash md5 u64 ordered by eytzinger {
        cold: keys(cold)
        hot: keys
        other: rest
    }
}

file Store {
    order: u8
    if order == 0 {
        ..HotFirst
    } else {
        ..ColdFirst
    }
    directory[u8] {
        kind u8
        flags u8
        offset u8
        size u8

        flag cold = 0 groups
    }
}

section items = 1 {
    items: stream of Item
}

section places = 2 {
    index[span] of items.items by key { offset u8 absent 0xff }
}

section names = 3 {
    flag turned = 4
    if turned {
        ..ColdFirst
    } else {
        ..HotFirst
    }
}

section both = 4 {
    ..ColdFirst
    index[span] of items.items by key { offset u8 absent 0xff }
}

section perhaps = 5 {
    flag stored = 4
    if stored {
        ..HotFirst
    }
    favorite: ref keys
}

layout plain {
    directory items, places, items(cold), places(cold)
}
