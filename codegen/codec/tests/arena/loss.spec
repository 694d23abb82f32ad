versions {
    1
    2
}

file Log {
    magic "L"
    version u8
    owner: u8 since 2
    first: Item
    items: stream of Item
}

record Item {
    count: u8
    cycles: u8 since 2
    children: list[u8] of Item
}

file Shape {
    magic "S"
    kind: u8
    radius: u8 if kind == 1
    item: Brief
}

record Brief as Item {
    count: u8
}

option metric

file Parts {
    magic "P"
    first: Part
    parts: stream of Part
}

record Part {
    blocks[u8] tag u8 size u8 {
        title = 1 { title: cstring }
        weight = 2 { grams: u8 if metric }
    }
}
