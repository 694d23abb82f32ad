//! Recursive records, several forms of a type, and blocks.

file Tree {
    magic "T"
    root: Node
}

record Node {
    weight: uleb64
    children: list[u8] of Child
}

record Child as Node {
    label: cstring
    weight: u8
    children: list[u8] of Child
}

file Parts {
    magic "B"
    parts: stream of Part
}

record Part {
    id: u8
    blocks[u8] tag uleb32 size uleb32 {
        place = 1 {
            x: u8
            y: u8
        }
        title = 200 { title: string[end] }
        marks = 3 { marks: list[u8] of u8 }
    }
    check: u8
}
