//! Windows whose size random values almost never have.

file Windows {
    magic "W"
    slots: list[3] of Slot
    sized[u8] unit 64 plus 1 {
        words: list[end] of uleb32
    }
    sized[300] {
        text: string[uleb32]
    }
    sized[1000] {
        title: cstring
        numbers: list[u16] of u32
    }
}

record Slot {
    sized[40] {
        kind: u8
        name: cstring
        alias: string[u8] if kind == 9
    }
    sized[3] { count: uleb64 }
    sized[u8] unit 16 {
        sized[uleb32] { data: bytes[end] }
    }
}

table labels of string

file Labeled {
    magic "L"
    labels: list[2] of string[4]
    uses: list[200] of ref labels u8
}
