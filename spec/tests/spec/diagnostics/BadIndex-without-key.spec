option named
table names of string
record Item {
    name: ref names if named
    id: u8
}
file Items {
    names: list[u8] of cstring
    sized[u8] { items: stream of Item }
    if not named {
        index[u8] of items by name {
            key u8
            offset u8
        }
    }
}
