record Item { id: u8 }
file Items {
    sized[u8] { items: stream of Item }
    index[u8] of items by id {
        key u8
        offset u8
    }
}
