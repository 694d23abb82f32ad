//! Tables that the header and several sections store, so that a later one shadows an earlier one.

versions {
    1
    2
}

hook zlib: packing

table names of string
table pairs of Pair sorted

record Pair {
    name: ref names
    weight: uleb16
}

record Row {
    name: ref names
    pair: ref pairs if dictionary.paired
    blocks[u8] tag u8 size u8 {
        noted = 1 { note: cstring since 2 }
    }
}

file Ledger {
    magic "L"
    version u8
    names: list[u8] of cstring
    pairs: list[u8] of Pair
    directory[u16] {
        size u16
        kind u8
        offset u16be
        flags u8
        flag zipped = 0
        flag left = 1 groups
        flag right = 2 groups
        packing zlib if zipped {
            unpacked u16
            packed uleb32
        }
    }
}

section dictionary = 1 {
    flag paired = 4
    flag renamed = 5
    names: list[u8] of string[uleb8] if renamed
    pairs: list[u8] of Pair if paired
}

section rows = 2 {
    rows: stream of Row
}

section lookup = 3 {
    index[u8] of rows.rows by name sorted {
        key u8
        offset u16
    }
}

section bundle = 4 until 1 {
    owner: ref names
    sized[u16] { rows: stream of Row }
    index[uleb32] of rows by name {
        key uleb32
        offset uleb32 after name
    }
}

section glossary = 5 since 2 {
    names: list[end] of cstring
}

layout plain {
    directory dictionary, lookup, rows, rows(left, right), lookup(left, right)
    bytes rows(left, right), rows, dictionary, lookup(left, right), lookup
}
