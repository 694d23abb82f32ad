file Archive {
    magic "A"
    directory[u8] {
        kind u8
        flags u8
        offset u32
        size u32
        flag packed = 0
        flag cold = 1 groups
    }
}
table names of string
record Item { name: ref names }
section names = 1 { names: list[u8] of cstring }
section items = 2 { items: stream of Item }
section places = 3 {
    index[span] of items.items by name { offset u8 absent 0xff }
}
layout plain { directory names, items, places, places(cold) }
